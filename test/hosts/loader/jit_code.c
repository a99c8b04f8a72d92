// Generates code with no unwind information, which spins and then calls
// burn, and unmaps it after each use. It must return the value compiled in.
#include "burn.h"
#include "host.h"
#include FOR_CPU(assembly.h)

enum {
    ROUNDS = 60,
    SPINS = 4000000,
    PAGE = 4096
};
typedef int compiled_fn(long usec, void (*callback)(long), long spins);

MACHINE_CODE(code, SPIN_AND_CALL_CODE);

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        MUST(page != MAP_FAILED);
        PLACE_CODE(page, code);
        memcpy(page + (code_end - code), &round, sizeof round);
        MUST(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
        int result = ((compiled_fn *)page)(5 * MS, burn, SPINS);
        CHECK(result == round, "generated code returned %d", result);
        MUST(munmap(page, PAGE) == 0);
    }
    printf("%d generated functions ran\n", ROUNDS);
}
