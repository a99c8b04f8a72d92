// Pages of another size than this machine's.
#include "os/page.h"
#include "os/peek.h"
#include "os/readable.h"
#include "store/process.h"
#include "store/thread.h"
#include "unit.h"

#include <unistd.h>

enum {
    LARGE_PAGE = 64 * 1024
};

// A wrapper that runs before the agent has started knows no page size, and must need none.
TEST(checked_reads_do_not_depend_on_the_page_size)
{
    size_t real = (size_t)getpagesize();
    char *start = sys_map(3 * real), *hole = start + real, byte;
    memset(start, 'x', real);
    sys(mprotect, hole, real, PROT_NONE);
    page_init(LARGE_PAGE);
    ck_assert(peek_lasting((uintptr_t)hole - 1, &byte, 1));
    ck_assert(!peek_lasting((uintptr_t)hole, &byte, 1));
    ck_assert(peek_lasting((uintptr_t)hole + real, &byte, 1));
    ck_assert(!is_readable_text(&(struct readable_pages){0}, start));
    hole[-1] = '\0';
    ck_assert(is_readable_text(&(struct readable_pages){0}, start));
}

TEST(a_whole_page_guards_the_signal_stack)
{
    char byte;
    page_init(LARGE_PAGE);
    process.config.depth = 64;
    process.config.buffer_size = LARGE_PAGE;
    uintptr_t bottom = (uintptr_t)thread_create()->signal_stack.ss_sp;
    ck_assert(peek(bottom, &byte, 1));
    for (size_t below = ARCH_MIN_PAGE_SIZE; below <= LARGE_PAGE; below += ARCH_MIN_PAGE_SIZE)
        ck_assert(!peek(bottom - below, &byte, 1));
}
