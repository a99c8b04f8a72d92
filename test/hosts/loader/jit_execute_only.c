// Runs generated code that starts at the first byte of its mapping and, where the CPU has
// protection keys, cannot be read.
#include "burn.h"
#include "host.h"
#include FOR_CPU(assembly.h)

MACHINE_CODE(code, SPIN_FROM_FIRST_BYTE_CODE);

int main(void)
{
    char *page = map_stack(4096);
    PLACE_CODE(page, code);
    MUST(mprotect(page, 4096, PROT_EXEC) == 0);
    for (int round = 0; round < 10; round++)
        ((void (*)(long, void (*)(long), long))page)(10000000, burn, 25 * MS);
    puts("the generated code returned");
}
