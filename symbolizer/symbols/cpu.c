#include "symbols/cpu.h"

#include "base/array.h"

const struct cpu *cpu_of(unsigned machine)
{
    static const struct cpu *const cpus[] = {&cpu_x86_64, &cpu_aarch64};
    for (size_t i = 0; i < COUNT_OF(cpus); i++)
        if (cpus[i]->machine == machine)
            return cpus[i];
    return NULL;
}
