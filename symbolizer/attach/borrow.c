#include "attach/borrow.h"

#include "attach/procfs.h"
#include "attach/stub.h"
#include "base/clock.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

// For so long a thread that has finished waits to be fetched back.
#define PARKING_NS (100 * NS_PER_MS)
#define LONGEST_RUN_NS (5 * NS_PER_SECOND)
#define GLANCE_NS (20 * NS_PER_US)

// Were one of these raised while it is blocked, the kernel would pass over the host's handler.
static uint64_t fault_signals(void)
{
    const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    uint64_t mask = 0;
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        mask |= 1ULL << (faults[i] - 1);
    return mask;
}

// It stays there, since a thread that was left alone may still be in it.
static bool install_stub(struct tracee *tracee, uint64_t address)
{
    size_t size = (size_t)(stub_end - stub_start);
    uint8_t *present = mem_alloc(size, 1);
    bool is_there =
        remote_read(tracee->tid, address, present, size) && memcmp(present, stub_start, size) == 0;
    free(present);
    return is_there || tracee_patch(tracee, address, stub_start, size);
}

static enum borrowing run_until_parked(struct tracee *tracee, const struct cpu_frame *frame,
                                       uint64_t stub)
{
    uint64_t began = monotonic_now_ns();
    if (!tracee_resume(tracee))
        return BORROWING_DISTURBED;
    for (uint64_t spent = 0; !remote_word(tracee->tid, frame->address);
         spent = monotonic_now_ns() - began) {
        if (!tracee_is_undisturbed(tracee))
            return BORROWING_DISTURBED;
        if (spent > LONGEST_RUN_NS) {
            tracee_interrupt(tracee);
            return BORROWING_SLOW;
        }
        nanosleep(&(struct timespec){0, (long)(GLANCE_NS + spent / 32)}, NULL);
    }
    struct span parked = {stub + (uint64_t)(stub_park - stub_start),
                          stub + (uint64_t)(stub_unmap - stub_start) + 1};
    return tracee_interrupt(tracee) && span_holds(parked, cpu_pc(&tracee->registers))
               ? BORROWING_DONE
               : BORROWING_DISTURBED;
}

static bool unmap(struct tracee *tracee, uint64_t stub)
{
    struct cpu_registers registers = tracee->registers;
    cpu_jump(&registers, stub + (uint64_t)(stub_unmap - stub_start));
    return tracee_set_registers(tracee, &registers) && tracee_pass_call(tracee);
}

// After each step here, the thread would come out right if it were left alone.
enum borrowing borrow_thread(struct tracee *tracee, struct script_plan plan,
                             struct script_outcome *outcome, struct error *why)
{
    const struct cpu_registers original = tracee->registers;
    struct cpu_registers entering = original;
    uint64_t stub = plan.target->spare_code, mask;
    if (!tracee_get_mask(tracee, &mask))
        return BORROWING_DISTURBED;
    if (!install_stub(tracee, stub)) {
        error_set_errno(why, "the kernel does not let its code be written to");
        return errno == ESRCH ? BORROWING_DISTURBED : BORROWING_IMPOSSIBLE;
    }
    struct cpu_frame frame = cpu_plan_frame(&original, mask, PARKING_NS);
    cpu_enter_stub(&entering, stub, &frame, script_memory_size(plan.file));
    if (!remote_write(tracee->tid, frame.address, frame.words, frame.size) ||
        !tracee_set_registers(tracee, &entering) ||
        !tracee_set_mask(tracee, mask | ~fault_signals()) || !tracee_pass_call(tracee))
        return BORROWING_DISTURBED;

    long memory = cpu_call_result(&tracee->registers);
    plan.thread_pointer = cpu_thread_pointer(&original);
    struct script *script = memory < 0 ? NULL : script_write(&plan, (uint64_t)memory);
    if (!script) {
        error_set(
            why,
            memory < 0
                ? "it is out of memory, or at its limit of address space"
                : "its glibc is not understood; start it with 'sampler record COMMAND' instead");
        return BORROWING_IMPOSSIBLE;
    }
    enum borrowing result = run_until_parked(tracee, &frame, stub);
    if (result == BORROWING_DONE) {
        *outcome = script_read_outcome(script);
        if (unmap(tracee, stub) && tracee_set_mask(tracee, mask))
            tracee_set_registers(tracee, &original);
    }
    script_destroy(script);
    return result;
}
