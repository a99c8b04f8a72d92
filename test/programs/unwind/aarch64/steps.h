// The twin of ../x86_64/steps.h. No flag lets a thread step itself here, so a tracer does that for
// the main thread, each time that a handler returns.
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    AGENTS_SIGNAL = 33
};

static volatile struct {
    bool is_traced, takes_step;
} * stepping;

// The agent's ticks are dropped, or the return from one would be taken for the program's.
static inline void trace(pid_t pid)
{
    struct __ptrace_syscall_info call;
    bool is_returning = false, is_stepping = false;
    int status;
    if (ptrace(PTRACE_SEIZE, pid, 0, PTRACE_O_TRACESYSGOOD) != 0)
        kill(pid, SIGKILL);
    stepping->is_traced = true;
    while (waitpid(pid, &status, __WALL) == pid && WIFSTOPPED(status)) {
        long signo = WSTOPSIG(status) == AGENTS_SIGNAL ? 0 : WSTOPSIG(status);
        if (signo == (SIGTRAP | 0x80)) {
            ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof call, &call);
            is_stepping = is_returning && stepping->takes_step;
            is_returning =
                call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr == SYS_rt_sigreturn;
            signo = 0;
        }
        is_stepping &= !signo;
        ptrace(is_stepping ? PTRACE_SINGLESTEP : PTRACE_SYSCALL, pid, 0, signo);
    }
}

// The tracer is no child for wait(), and the agent does not follow it.
static inline void steps_prepare(void)
{
    pid_t pid = getpid();
    stepping =
        mmap(NULL, sizeof *stepping, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (inline_syscall(SYS_clone, 0, 0, 0, 0) == 0) {
        trace(pid);
        inline_syscall(SYS_exit, 0, 0, 0, 0);
    }
    while (!stepping->is_traced)
        usleep(1000);
}

static inline void steps_take_next(ucontext_t *context, bool takes)
{
    (void)context;
    stepping->takes_step = takes;
}

static inline void *return_address_of(const uint8_t *last, const ucontext_t *context)
{
    uint32_t word = *(const uint32_t *)last;
    (void)context;
    return word >> 26 == 0x25 || (word & 0xfeff0000) == 0xd63f0000 ? (void *)(last + 4) : NULL;
}

static inline bool is_return(const uint8_t *code)
{
    return *(const uint32_t *)code >> 16 == 0xd65f;
}

static inline bool is_system_call(const uint8_t *code)
{
    return *(const uint32_t *)code == 0xd4000001;
}
