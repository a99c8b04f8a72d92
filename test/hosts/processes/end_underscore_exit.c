// Ends with _exit(42). The status must be 42, with no atexit handler run and no
// stdio buffer flushed.
#include "burn.h"
#include "host.h"

static void complain(void)
{
    CHECK(false, "atexit handler ran");
}

int main(void)
{
    MUST(atexit(complain) == 0);
    burn(350 * MS);
    write_text(STDOUT_FILENO, "calling _exit\n");
    printf("this must stay in the buffer");
    _exit(42);
}
