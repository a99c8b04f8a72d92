#include "symbols/machine.h"

#include "symbols/cpu.h"

bool machine_has_link_register(unsigned machine)
{
    const struct cpu *cpu = cpu_of(machine);
    return cpu && cpu->has_link_register;
}

struct call_instruction machine_call_before(struct code code)
{
    const struct cpu *cpu = cpu_of(code.machine);
    return cpu ? cpu->call_before(code) : (struct call_instruction){CALL_NONE, 0};
}

bool machine_sets_frame(struct code code)
{
    const struct cpu *cpu = cpu_of(code.machine);
    return cpu && cpu->sets_frame(code);
}

bool machine_takes_call_number(struct code code)
{
    const struct cpu *cpu = cpu_of(code.machine);
    return cpu && cpu->takes_call_number(code);
}

uint64_t machine_jump_target(struct code code)
{
    const struct cpu *cpu = cpu_of(code.machine);
    return cpu ? cpu->jump_target(code) : 0;
}

bool machine_plt_stub(struct code code, struct plt_stub *ret)
{
    const struct cpu *cpu = cpu_of(code.machine);
    return cpu && cpu->plt_stub(code, ret);
}

size_t machine_plt_alignment(struct code code)
{
    const struct cpu *cpu = cpu_of(code.machine);
    return cpu ? cpu->plt_alignment : code.bytes.size;
}
