#include "symbols/cpu.h"

const struct cpu *cpu_of(unsigned machine)
{
    static const struct cpu *const cpus[] = {&cpu_x86_64, &cpu_aarch64, NULL};
    const struct cpu *const *cpu = cpus;
    while (*cpu && (*cpu)->machine != machine)
        cpu++;
    return *cpu;
}
