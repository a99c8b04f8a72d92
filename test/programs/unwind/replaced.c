// Runs generated code that has a frame record, and then, at the same addresses, code that has none.
#include "host.h"

#include <time.h>

#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

typedef void code_fn(long turns);

FRAME static void call_generated(code_fn *code, clock_t until)
{
    while (clock() < until)
        code(1000000);
}

FRAME static void second_phase(code_fn *code)
{
    call_generated(code, 300000);
}

MACHINE_CODE(framed, FRAMED_CODE(COUNT_DOWN_CODE));
MACHINE_CODE(bare, UNFRAMED_CODE(COUNT_DOWN_CODE));

int main(void)
{
    char *page = map_stack(4096), *code = page + 256;
    MUST(mprotect(page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    call_generated((code_fn *)PLACE_CODE(code, framed), 150000);
    second_phase((code_fn *)PLACE_CODE(code, bare));
}
