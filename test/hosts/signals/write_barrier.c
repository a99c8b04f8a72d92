// Tracks writes by protecting pages and handling the faults, as garbage collectors do. There must
// be one fault per page, at the address written.
#include "burn.h"
#include "host.h"

enum {
    PAGES = 32
};
#define PAGE ((size_t)getpagesize())
static char *heap;
static volatile sig_atomic_t faults;

static void mark_dirty(int signo, siginfo_t *info, void *context)
{
    CHECK(info->si_addr == heap + faults * PAGE + 8, "a foreign fault at %p", info->si_addr);
    MUST(mprotect(heap + faults++ * PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
}

int main(void)
{
    heap = map_stack(PAGES * PAGE);
    install_altstack(32 * 1024);
    set_info_handler(SIGSEGV, mark_dirty, SA_ONSTACK);
    for (int round = 0; round < 125; round++) {
        faults = 0;
        MUST(mprotect(heap, PAGES * PAGE, PROT_NONE) == 0);
        for (int page = 0; page < PAGES; page++)
            ((volatile char *)heap)[page * PAGE + 8] = 1;
        MUST(faults == PAGES);
        burn(2 * MS);
    }
    puts("one fault per page");
}
