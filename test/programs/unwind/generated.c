// Generates a function that calls another, both without frame pointers. With an argument, their
// frames have a computed size, so that reading them tells nothing.
#include "host.h"
#include FOR_CPU(code.h)

#include <time.h>

#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

MACHINE_CODE(readable, NESTED_CODE(""));
MACHINE_CODE(unreadable, NESTED_CODE(MOVE_STACK_CODE));

FRAME static void call_generated(void (*outer)(long, long))
{
    while (clock() < 300000)
        outer(1000000, 0);
}

int main(int argc, char **argv)
{
    char *page = map_stack(4096);
    if (argc > 1)
        PLACE_CODE(page + 64, unreadable);
    else
        PLACE_CODE(page + 64, readable);
    MUST(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
    call_generated((void (*)(long, long))(page + 64));
    return 0;
}
