// Works only after main has returned: in an atexit handler, and in a destructor that starts a
// thread.
#include "burn.h"
#include "host.h"

static void *work(void *unused)
{
    burn(85 * MS);
    return NULL;
}

static void at_exit(void)
{
    work(NULL);
    puts("atexit handler ran");
}

__attribute__((destructor)) static void destruct(void)
{
    work(NULL);
    run_threads(1, work);
    puts("destructor ran");
}

int main(void)
{
    return atexit(at_exit);
}
