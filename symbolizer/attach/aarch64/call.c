#include "attach/aarch64/call.h"

#include "arch/aarch64/encoding.h"
#include "arch/aarch64/signal_frame.h"
#include "attach/procfs.h"
#include "attach/register_sets.h"
#include "attach/stub.h"

#include <elf.h>
#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>

enum {
    LARGEST_FRAME = 16 * 1024,
    FRAME_ALIGNMENT = 16,
    FRAME_RECORD_SIZE = 16,
};

static bool is_call_at(pid_t tid, uint64_t address)
{
    uint32_t word;
    return remote_read(tid, address, &word, sizeof word) && word == ARM_SYSTEM_CALL;
}

bool cpu_replace_call(pid_t tid, long number)
{
    return register_set_write(tid, NT_ARM_SYSTEM_CALL, &(int){(int)number}, sizeof(int));
}

// The kernel still has it, and /proc shows it while the thread is said to be in a call.
static bool read_first_argument(pid_t tid, long number, uint64_t *ret)
{
    struct buffer text = {0};
    char *rest;
    bool is_read = cpu_replace_call(tid, number) && procfs_read(tid, "syscall", &text);
    cpu_replace_call(tid, -1);
    is_read &= strtol(buffer_text(&text), &rest, 10) == number && *rest == ' ';
    *ret = strtoull(rest, NULL, 16);
    buffer_free(&text);
    return is_read;
}

// Then the call is long over, and the argument that the kernel has is rt_sigreturn's.
static bool may_have_left_handler(pid_t tid, const struct user_regs_struct *r)
{
    uint64_t top = r->sp - r->sp % FRAME_ALIGNMENT - FRAME_RECORD_SIZE, words[LARGEST_FRAME / 8];
    size_t size = sizeof words;
    if (!remote_read(tid, top - size, words, size) &&
        (size = SIGNAL_FRAME_USUAL_SIZE, !remote_read(tid, top - size, words, size)))
        return false;
    for (size_t at = 0; at + SIGNAL_FRAME_USUAL_SIZE <= size; at += FRAME_ALIGNMENT)
        if (memcmp((const char *)words + at + SIGNAL_FRAME_X(0), r, offsetof(typeof(*r), pstate)) ==
            0)
            return true;
    return false;
}

// What the call itself answered, as the kernel's sources have it.
static long kind_of_restart(long number, const unsigned long long *arguments)
{
    int operation = (int)arguments[1] & FUTEX_CMD_MASK;
    switch (number) {
    case SYS_nanosleep:
    case SYS_restart_syscall:
        return RESTART_FROM_NOTE;
    case SYS_clock_nanosleep:
        return arguments[1] & TIMER_ABSTIME ? RESTART_WITHOUT_HANDLER : RESTART_FROM_NOTE;
    case SYS_futex:
        if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
            return RESTART_ALWAYS;
        return arguments[3] ? RESTART_FROM_NOTE : RESTART_BY_FLAGS;
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_rt_sigsuspend:
    case SYS_msgrcv:
    case SYS_msgsnd:
    case SYS_io_pgetevents:
        return RESTART_WITHOUT_HANDLER;
    case SYS_clone:
    case SYS_clone3:
    case SYS_execve:
    case SYS_execveat:
        return RESTART_ALWAYS;
    default:
        return RESTART_BY_FLAGS;
    }
}

// Any other may not have begun yet, and must not fail for a signal.
static bool can_wait(long number)
{
    // clang-format off
    static const short numbers[] = {
        SYS_read, SYS_readv, SYS_write, SYS_writev, SYS_ioctl, SYS_fcntl, SYS_flock, SYS_openat,
        SYS_accept, SYS_accept4, SYS_connect, SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_sendto,
        SYS_sendmsg, SYS_sendmmsg, SYS_sendfile, SYS_splice, SYS_tee, SYS_vmsplice, SYS_wait4,
        SYS_waitid, SYS_futex, SYS_mq_timedreceive, SYS_mq_timedsend, SYS_getrandom,
        SYS_io_uring_enter,
    };
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i] == number)
            return true;
    return false;
}

void call_find(pid_t tid, struct cpu_registers *registers)
{
    const struct user_regs_struct *r = &registers->set;
    long number = (long)r->regs[ARM_CALL_NUMBER], restart = kind_of_restart(number, r->regs);
    int present = -1;
    uint64_t first;
    registers->call = (typeof(registers->call)){.number = -1, .result = (long)r->regs[0]};
    // It only has one at the stops that come as a call is entered and ended.
    register_set_read(tid, NT_ARM_SYSTEM_CALL, &present, sizeof present);
    if (present >= 0 || (unsigned long)number >= ARM_CALL_NUMBER_LIMIT)
        return;
    bool is_before = is_call_at(tid, r->pc) && (restart != RESTART_BY_FLAGS || can_wait(number));
    bool is_after = is_call_at(tid, r->pc - ARM_INSTRUCTION_SIZE) && !may_have_left_handler(tid, r);
    if (!(is_before || is_after) || !read_first_argument(tid, number, &first))
        return;
    is_before &= first == r->regs[0];
    registers->call.number = is_before || is_after ? number : -1;
    registers->call.result = is_before ? restart : registers->call.result;
    registers->call.first_argument = first;
}

long cpu_call_number(const struct cpu_registers *registers)
{
    return registers->call.number;
}

uint64_t cpu_call_argument(const struct cpu_registers *registers, unsigned index)
{
    return index ? registers->set.regs[index] : registers->call.first_argument;
}

long cpu_call_result(const struct cpu_registers *registers)
{
    return registers->call.result;
}

void cpu_restart_call(struct cpu_registers *registers)
{
    registers->set.pc -= ARM_INSTRUCTION_SIZE;
    registers->set.regs[0] = registers->call.first_argument;
    registers->call.result = RESTART_WITHOUT_HANDLER;
    registers->call.is_restarted_by_us = true;
}

// Leaves the registers as they were when the call returned this.
static void end_call(struct cpu_registers *registers, long result)
{
    registers->set.regs[0] = (uint64_t)result;
    cpu_jump(registers, cpu_pc(registers));
}

bool cpu_yield_to_handler(struct cpu_registers *registers)
{
    bool yields = registers->call.is_restarted_by_us;
    if (yields)
        end_call(registers, -EINTR);
    return yields;
}

// The idle call gives the kernel the first argument to put back. Its stops also keep x7 as it was.
bool cpu_plan_idle_call(struct cpu_registers *registers, struct cpu_registers *original,
                        uint64_t stub)
{
    extern const uint8_t stub_idle_call[];
    if (!cpu_call_restarts(original))
        return false;
    registers->set.regs[0] = original->call.first_argument;
    registers->set.regs[7] = original->set.regs[7];
    registers->set.regs[ARM_CALL_NUMBER] = SYS_gettid;
    cpu_jump(registers, stub_label(stub, stub_idle_call));
    end_call(original, original->call.result);
    return true;
}
