#include "attach/trap.h"

#include "attach/procfs.h"
#include "attach/stub.h"
#include "attach/stub_install.h"

static bool is_waiting(const struct trap *trap, uint64_t stub)
{
    return trap->tid && remote_word(trap->tid, trap->place) == stub_label(stub, stub_trap);
}

// The stub has room for one return address, and the last thread may not have read that yet. A
// function that has signed its own would not return to another.
void trap_set(struct trap *trap, struct tracee *tracee, uint64_t stub, uint64_t place)
{
    uint64_t return_address = remote_word(tracee->tid, place), entry = stub_label(stub, stub_trap);
    if (cpu_code_address(return_address) == return_address && !is_waiting(trap, stub) &&
        stub_install(tracee, stub) &&
        tracee_patch(tracee, stub_label(stub, stub_return_address),
                     (const uint8_t *)&return_address, sizeof return_address) &&
        remote_write(tracee->tid, place, &entry, sizeof entry))
        *trap = (struct trap){tracee->tid, place, return_address};
}

void trap_spring(struct trap *trap, struct tracee *tracee, uint64_t stub)
{
    struct cpu_registers registers = tracee->registers;
    uint64_t stack[CPU_TRAP_WORDS];
    if (cpu_pc(&registers) != stub_label(stub, stub_trap_wake) ||
        !remote_read(tracee->tid, cpu_sp(&registers), stack, sizeof stack))
        return;
    cpu_leave_trap(&registers, stack);
    tracee_set_registers(tracee, &registers);
    if (trap->tid == tracee->tid)
        *trap = (struct trap){0};
}

void trap_clear(struct trap *trap, uint64_t stub)
{
    struct tracee tracee;
    if (!is_waiting(trap, stub) || tracee_stop(&tracee, trap->tid) != 0)
        return;
    if (is_waiting(trap, stub) && cpu_sp(&tracee.registers) <= trap->place)
        remote_write(trap->tid, trap->place, &trap->return_address, sizeof trap->return_address);
    tracee_release(&tracee);
}
