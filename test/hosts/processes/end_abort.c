// Ends with abort(). It must die of SIGABRT.
#include "burn.h"
#include "host.h"

int main(void)
{
    set_limit(RLIMIT_CORE, 0);
    burn(350 * MS);
    write_text(STDOUT_FILENO, "aborting\n");
    abort();
}
