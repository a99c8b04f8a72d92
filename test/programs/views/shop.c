// Source lines for synthesised dumps to point at. It is never run.
#include "shop.h"

#define KEEP __attribute__((noinline, noclone, no_icf, used))

int stock_lock, till_lock;

static KEEP void helper(void)
{
    AT(in_first_helper);
}

KEEP void parse(void)
{
    AT(parse_cold);
    AT(parse_hot); // the slow line
    checksum();
    AT(parse_call);
}

KEEP void walk(void)
{
    AT(walk_own);
    AT(walk_call);
}

KEEP void render(void)
{
    AT(render_own);
    AT(render_call);
}

int main(void)
{
    AT(main_first);
    AT(main_second);
    return 0;
}
