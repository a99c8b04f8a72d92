#include "attach/tracee.h"

#include "attach/procfs.h"
#include "base/clock.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_WAIT_NS (2 * NS_PER_SECOND)

enum {
    INTERRUPTED = SIGTRAP | PTRACE_EVENT_STOP << 8,
    AT_SYSTEM_CALL = SIGTRAP | 0x80,
    RUNNING = 0,
    GONE = -1,
    // Missing from older headers.
    GET_SEQUENCE_CONFIGURATION = 0x420f,
    GET_DISPATCH_CONFIGURATION = 0x4211,
};

static long request(const struct tracee *tracee, long what, uint64_t address, uint64_t data)
{
    return syscall(SYS_ptrace, what, (long)tracee->tid, address, data);
}

// The stop is only looked at. Were it collected and the tracer killed, its signal would be lost.
static int look(const struct tracee *tracee)
{
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)tracee->tid, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL))
        return GONE;
    if (!info.si_pid || info.si_code == CLD_TRAPPED)
        return info.si_pid ? info.si_status : RUNNING;
    waitid(P_PID, (id_t)tracee->tid, &info, WEXITED | WNOHANG | __WALL);
    return GONE;
}

// Some waits fail at a mere stop. close() has done its work even then.
static bool take_stock(struct tracee *tracee)
{
    struct cpu_registers *registers = &tracee->registers;
    if (!cpu_read_registers(tracee->tid, registers))
        return false;
    long call = cpu_call_number(registers);
    if (call < 0 || call == SYS_close || cpu_call_result(registers) != -EINTR)
        return true;
    cpu_restart_call(registers);
    return cpu_write_registers(tracee->tid, registers);
}

// `signo`, unless 0, is the signal at which it has stopped.
static long detach(struct tracee *tracee, int signo)
{
    struct cpu_registers registers = tracee->registers;
    if (cpu_yield_to_handler(&registers)) {
        struct task_status status = procfs_status(tracee->tid);
        uint64_t due =
            status.due_signals | status.shared_signals | (signo ? 1ULL << (signo - 1) : 0);
        if (due & status.caught_signals)
            tracee_set_registers(tracee, &registers);
    }
    return request(tracee, PTRACE_DETACH, 0, (uint64_t)signo);
}

static bool accept_stop(struct tracee *tracee, int stop, int wanted)
{
    if (stop != GONE && take_stock(tracee) && stop == wanted)
        return true;
    bool is_signal = stop > 0 && stop < NSIG;
    detach(tracee, is_signal ? stop : 0);
    return tracee->is_held = false;
}

static bool await(struct tracee *tracee, int wanted)
{
    const struct timespec glance = {0, 10 * NS_PER_MS};
    uint64_t deadline = monotonic_now_ns() + LONGEST_WAIT_NS;
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    int stop;
    while ((stop = look(tracee)) == RUNNING && monotonic_now_ns() < deadline)
        sigtimedwait(&children, NULL, &glance);
    if (stop != RUNNING)
        return accept_stop(tracee, stop, wanted);
    tracee->is_stuck = true;
    return tracee->is_held = false;
}

bool tracee_interrupt(struct tracee *tracee)
{
    request(tracee, PTRACE_INTERRUPT, 0, 0);
    return await(tracee, INTERRUPTED);
}

int tracee_stop(struct tracee *ret, pid_t tid)
{
    *ret = (struct tracee){.tid = tid};
    if (request(ret, PTRACE_SEIZE, 0, PTRACE_O_TRACESYSGOOD) != 0)
        return errno;
    ret->is_held = true;
    return tracee_interrupt(ret) ? 0 : EAGAIN;
}

void tracee_release(struct tracee *tracee)
{
    if (tracee->is_held && detach(tracee, 0) != 0)
        await(tracee, GONE);
    tracee->is_held = false;
}

bool tracee_set_registers(struct tracee *tracee, const struct cpu_registers *registers)
{
    tracee->registers = *registers;
    return cpu_write_registers(tracee->tid, registers);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes to *ret.
bool tracee_get_mask(struct tracee *tracee, uint64_t *ret)
{
    return request(tracee, PTRACE_GETSIGMASK, sizeof *ret, (uintptr_t)ret) == 0;
}

bool tracee_set_mask(struct tracee *tracee, uint64_t mask)
{
    return request(tracee, PTRACE_SETSIGMASK, sizeof mask, (uintptr_t)&mask) == 0;
}

static bool run_to_call(struct tracee *tracee)
{
    request(tracee, PTRACE_SYSCALL, 0, 0);
    return await(tracee, AT_SYSTEM_CALL);
}

bool tracee_run_to_end_of_call(struct tracee *tracee)
{
    bool has_entered = run_to_call(tracee);
    return has_entered && run_to_call(tracee);
}

void tracee_begin_call_anew(struct tracee *tracee)
{
    struct cpu_registers registers = tracee->registers;
    if (!cpu_facts.prepares_restarts) {
        cpu_restart_call(&registers);
        tracee_set_registers(tracee, &registers);
    } else if (run_to_call(tracee)) {
        cpu_replace_call(tracee->tid, cpu_call_number(&registers));
    }
}

// Only at an interruption does the kernel go on to restart a call by the registers that it finds.
bool tracee_pass_call(struct tracee *tracee)
{
    if (!run_to_call(tracee))
        return false;
    request(tracee, PTRACE_INTERRUPT, 0, 0);
    return tracee_resume(tracee) && await(tracee, INTERRUPTED);
}

bool tracee_resume(struct tracee *tracee)
{
    return request(tracee, PTRACE_CONT, 0, 0) == 0;
}

bool tracee_is_undisturbed(struct tracee *tracee)
{
    int stop = look(tracee);
    return stop == RUNNING || accept_stop(tracee, stop, RUNNING);
}

bool tracee_patch(struct tracee *tracee, uint64_t address, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, size - at < sizeof word ? size - at : sizeof word);
        if (request(tracee, PTRACE_POKETEXT, address + at, word) != 0)
            return false;
    }
    return true;
}

uint64_t tracee_sequence_area(struct tracee *tracee)
{
    uint64_t configuration[3] = {0};
    request(tracee, GET_SEQUENCE_CONFIGURATION, sizeof configuration, (uintptr_t)configuration);
    return configuration[0];
}

bool tracee_dispatches_calls(struct tracee *tracee)
{
    uint64_t configuration[4] = {0};
    request(tracee, GET_DISPATCH_CONFIGURATION, sizeof configuration, (uintptr_t)configuration);
    return configuration[0];
}

long tracee_get_filter(struct tracee *tracee, unsigned index, struct sock_filter ret[BPF_MAXINSNS])
{
    long length = request(tracee, PTRACE_SECCOMP_GET_FILTER, index, (uintptr_t)ret);
    return length < 0 ? -errno : length;
}
