// Reads and deletes a key that it never created, as libraries do that clean up a part which was
// never started. That key is 0, which is harmless as long as nothing else has taken it.
#include "burn.h"
#include "host.h"

static pthread_key_t never_created;

static void *work(void *unused)
{
    CHECK(!pthread_getspecific(never_created), "a key that was never created has a value");
    burn(125 * MS);
    return NULL;
}

int main(void)
{
    work(NULL);
    run_threads(1, work);
    CHECK(pthread_key_delete(never_created) == EINVAL, "deleted a key that was never created");
    puts("the key was nobody's");
}
