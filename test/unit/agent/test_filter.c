#include "arch/arch.h"
#include "os/syscall.h"
#include "seccomp/filter.h"
#include "unit.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define OWN_AUDIT_ARCH (ARCH_MACHINE | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define LOAD(field) BPF_STMT(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)
#define KILL BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS)
#define PROGRAM(instructions) (&(struct sock_fprog){COUNT(instructions), instructions})

static const struct call any_write = {"write", SYS_write, ANY_ARGUMENTS, 0, 0};

static enum filter_verdict judge(const struct sock_fprog *program, struct call call)
{
    ck_assert(filter_is_sound(program));
    return filter_judge(program, &call);
}

TEST(each_action_has_its_verdict)
{
    const unsigned cases[][2] = {
        {SECCOMP_RET_ALLOW, FILTER_ALLOWS},         {SECCOMP_RET_LOG, FILTER_ALLOWS},
        {SECCOMP_RET_ERRNO | ENOSYS, FILTER_LACKS}, {SECCOMP_RET_ERRNO | EPERM, FILTER_REFUSES},
        {SECCOMP_RET_ERRNO, FILTER_HARMS},          {SECCOMP_RET_TRAP, FILTER_HARMS},
        {SECCOMP_RET_TRACE, FILTER_HARMS},          {SECCOMP_RET_USER_NOTIF, FILTER_HARMS},
        {SECCOMP_RET_KILL_THREAD, FILTER_HARMS},    {0x12340000, FILTER_HARMS},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct sock_filter program[] = {BPF_STMT(BPF_RET, cases[i][0])};
        ck_assert_uint_eq(judge(PROGRAM(program), any_write), cases[i][1]);
    }
}

TEST(unknown_argument_takes_both_branches_and_a_known_one_only_its_own)
{
    struct sock_filter program[] = {
        LOAD(arch),    BPF_JUMP(BPF_JMP | BPF_JEQ, OWN_AUDIT_ARCH, 0, 3),
        LOAD(args[0]), BPF_JUMP(BPF_JMP | BPF_JGT, 2, 1, 0),
        ALLOW,         KILL,
    };
    ck_assert_uint_eq(judge(PROGRAM(program), any_write), FILTER_HARMS);
    ck_assert_uint_eq(judge(PROGRAM(program), (struct call){"", SYS_write, 0, 0, 2}),
                      FILTER_ALLOWS);
    ck_assert_uint_eq(judge(PROGRAM(program), (struct call){"", SYS_write, 0, 0, 3}), FILTER_HARMS);
    ck_assert_uint_eq(judge(PROGRAM(program), (struct call){"", SYS_write, 1, 0, 2}), FILTER_HARMS);
}

TEST(filter_with_too_many_paths_is_taken_to_harm)
{
    struct sock_filter program[40] = {LOAD(args[0])};
    for (size_t i = 1; i < COUNT(program); i++)
        program[i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JSET, 1, 0, 0);
    program[COUNT(program) - 1] = (struct sock_filter)ALLOW;
    ck_assert_uint_eq(judge(PROGRAM(program), any_write), FILTER_HARMS);
}

enum kernel_answer {
    KERNEL_ALLOWS,
    KERNEL_REFUSES,
    KERNEL_REJECTS_FILTER,
    KERNEL_KILLS,
};

static enum kernel_answer ask_kernel(const struct sock_fprog *program, long argument)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program) < 0)
            _exit(KERNEL_REJECTS_FILTER);
        _exit(sys(getppid, argument) < 0 ? KERNEL_REFUSES : KERNEL_ALLOWS);
    }
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? (enum kernel_answer)WEXITSTATUS(status) : KERNEL_KILLS;
}

// Every opcode stands between a known start and a test of the result.
TEST(kernel_agrees_on_every_instruction)
{
    const long argument = 0x500000026;
    const struct call call = {"getppid", SYS_getppid, 0, 0, argument};
    for (unsigned code = 0; code <= UINT8_MAX; code++) {
        bool loads_field = code == (BPF_LD | BPF_ABS);
        struct sock_filter program[] = {
            LOAD(nr),
            BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getppid, 1, 0),
            ALLOW,
            BPF_STMT(BPF_ST, 1),
            BPF_STMT(BPF_LDX, 3),
            LOAD(args[0]),
            BPF_JUMP((uint16_t)code, loads_field ? offsetof(struct seccomp_data, args) + 4 : 1, 0,
                     1),
            BPF_STMT(BPF_ALU | BPF_ADD | BPF_X, 0),
            BPF_STMT(BPF_ALU | BPF_MUL, 0x9e3779b1),
            BPF_JUMP(BPF_JMP | BPF_JSET, 1U << 31, 0, 1),
            BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
            ALLOW,
        };
        enum kernel_answer expected = KERNEL_REJECTS_FILTER;
        if (filter_is_sound(PROGRAM(program))) {
            enum filter_verdict verdict = filter_judge(PROGRAM(program), &call);
            expected = verdict == FILTER_ALLOWS  ? KERNEL_ALLOWS
                       : verdict == FILTER_HARMS ? KERNEL_KILLS
                                                 : KERNEL_REFUSES;
        }
        ck_assert_msg(ask_kernel(PROGRAM(program), argument) == expected, "opcode %#x", code);
    }
}

TEST(barred_call_fails_without_being_made_and_its_siblings_go_on)
{
    struct call_set set = {0};
    char name[16];
    for (size_t row = 0; row < call_count; row++)
        if (calls[row].number == SYS_prctl && calls[row].value == PR_GET_TIMERSLACK)
            call_set_add(&set, row);
    calls_bar(&set);
    ck_assert_int_eq(sys(prctl, PR_GET_TIMERSLACK), -EPERM);
    ck_assert_int_eq(sys(prctl, PR_GET_NAME, name), 0);
    ck_assert(!agent_has_stepped_aside());
}

TEST(thread_is_barred_only_while_its_selector_says_so)
{
    volatile char selector = 1;
    calls_bar_thread(&selector);
    ck_assert(agent_has_stepped_aside());
    ck_assert_int_eq(sys(getpid), -EPERM);
    selector = 0;
    ck_assert(!agent_has_stepped_aside());
    ck_assert_int_eq(sys(getpid), getpid());
    calls_bar_thread(NULL);
}
