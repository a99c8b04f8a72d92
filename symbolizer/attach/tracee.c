#include "attach/tracee.h"

#include "base/clock.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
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

static bool transfer_registers(struct tracee *tracee, long what, struct cpu_registers *registers)
{
    struct iovec set = {&registers->set, sizeof registers->set};
    return request(tracee, what, NT_PRSTATUS, (uintptr_t)&set) == 0 &&
           set.iov_len == sizeof registers->set;
}

// Some waits fail at a mere stop. close() has done its work even then.
static bool take_stock(struct tracee *tracee)
{
    struct cpu_registers *registers = &tracee->registers;
    if (!transfer_registers(tracee, PTRACE_GETREGSET, registers))
        return false;
    long call = cpu_call_number(registers);
    if (call < 0 || call == SYS_close || cpu_call_result(registers) != -EINTR)
        return true;
    cpu_restart_call(registers);
    return transfer_registers(tracee, PTRACE_SETREGSET, registers);
}

static bool accept_stop(struct tracee *tracee, int stop, int wanted)
{
    if (stop != GONE && take_stock(tracee) && stop == wanted)
        return true;
    bool is_signal = stop > 0 && stop < NSIG;
    request(tracee, PTRACE_DETACH, 0, is_signal ? (uint64_t)stop : 0);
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
    if (tracee->is_held && request(tracee, PTRACE_DETACH, 0, 0) != 0)
        await(tracee, GONE);
    tracee->is_held = false;
}

bool tracee_set_registers(struct tracee *tracee, const struct cpu_registers *registers)
{
    tracee->registers = *registers;
    return transfer_registers(tracee, PTRACE_SETREGSET, &tracee->registers);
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

// Only at an interruption does the kernel go on to restart a call by the registers that it finds.
bool tracee_pass_call(struct tracee *tracee)
{
    request(tracee, PTRACE_SYSCALL, 0, 0);
    if (!await(tracee, AT_SYSTEM_CALL))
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
