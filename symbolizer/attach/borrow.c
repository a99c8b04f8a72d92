#include "attach/borrow.h"

#include "attach/procfs.h"
#include "attach/stub.h"
#include "attach/stub_install.h"
#include "base/clock.h"

#include <errno.h>
#include <signal.h>

// For so long a thread that has finished waits to be fetched back.
#define PARKING_NS (100 * NS_PER_MS)
#define LONGEST_RUN_NS (2 * NS_PER_SECOND)
#define GLANCE_NS (20 * NS_PER_US)
#define SETUID_SIGNAL 33

// Were a fault raised while it is blocked, the kernel would pass over the host's handler. And
// setuid() waits for every thread to take its signal, while it holds a lock that dlopen() needs.
static uint64_t open_signals(void)
{
    const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SETUID_SIGNAL};
    uint64_t mask = 0;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        mask |= 1ULL << (signals[i] - 1);
    return mask;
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
    struct span parked = {stub_label(stub, stub_park), stub_label(stub, stub_unmap) + 1};
    return tracee_interrupt(tracee) && span_holds(parked, cpu_pc(&tracee->registers))
               ? BORROWING_DONE
               : BORROWING_DISTURBED;
}

static bool unmap(struct tracee *tracee, uint64_t stub)
{
    struct cpu_registers registers = tracee->registers;
    cpu_jump(&registers, stub_label(stub, stub_unmap));
    return tracee_set_registers(tracee, &registers) && tracee_pass_call(tracee);
}

static void give_back(struct tracee *tracee, struct cpu_registers *original, uint64_t mask,
                      uint64_t stub)
{
    struct cpu_registers registers = tracee->registers;
    if (cpu_plan_idle_call(&registers, original, stub) &&
        !(tracee_set_registers(tracee, &registers) && tracee_run_to_end_of_call(tracee)))
        return;
    if (tracee_set_mask(tracee, mask))
        tracee_set_registers(tracee, original);
}

// After each step here, the thread would come out right if it were left alone.
enum borrowing borrow_thread(struct tracee *tracee, struct script_plan plan,
                             struct script_outcome *outcome, struct error *why)
{
    struct cpu_registers original = tracee->registers;
    struct cpu_registers entering = original;
    uint64_t stub = plan.target->spare_code, mask;
    if (!tracee_get_mask(tracee, &mask))
        return BORROWING_DISTURBED;
    if (!stub_install(tracee, stub)) {
        error_set_errno(why, "the kernel does not let its code be written to");
        return errno == ESRCH ? BORROWING_DISTURBED : BORROWING_IMPOSSIBLE;
    }
    struct cpu_frame frame = cpu_plan_frame(&original, mask, PARKING_NS);
    cpu_enter_stub(&entering, stub, &frame, script_memory_size(plan.file));
    if (!remote_write(tracee->tid, frame.address, frame.words, frame.size) ||
        !tracee_set_registers(tracee, &entering) ||
        !tracee_set_mask(tracee, mask | ~open_signals()) || !tracee_pass_call(tracee))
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
    // Whoever it waits for may be waiting for it to take a signal, as a collector does.
    if (result == BORROWING_SLOW && tracee->is_held)
        tracee_set_mask(tracee, mask);
    if (result == BORROWING_DONE) {
        *outcome = script_read_outcome(script);
        uint64_t with_tables =
            outcome->has_called
                ? remote_word(tracee->tid, outcome->attach_point +
                                               offsetof(struct attach_point, finish_transfer))
                : 0;
        if (with_tables && cpu_pc(&original) == stub_label(stub, stub_transfer))
            cpu_jump(&original, with_tables);
        if (unmap(tracee, stub))
            give_back(tracee, &original, mask, stub);
    }
    script_destroy(script);
    return result;
}
