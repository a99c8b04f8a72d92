// Ends by writing to an inaccessible page. It must die of SIGSEGV.
#include "burn.h"
#include "host.h"

int main(void)
{
    set_limit(RLIMIT_CORE, 0);
    volatile char *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(page != MAP_FAILED);
    burn(350 * MS);
    write_text(STDOUT_FILENO, "faulting\n");
    *page = 1;
    CHECK(false, "survived the fault");
}
