// A library that allocates before the program's constructors and the agent's.
#include <stdlib.h>

void *table;

__attribute__((constructor)) static void make_table(void)
{
    table = malloc(30 << 20);
}
