#include "attach/permission.h"

#include "attach/procfs.h"
#include "seccomp/filter.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECCOMP_REMEDY                                                                         \
    "If you know that the filter allows the agent's calls, as Docker's default one does, add " \
    "--ignore-seccomp"

enum {
    NEEDED_USES = CALL_VITAL | CALL_TO_START | CALL_TO_OPEN | CALL_TO_FOLLOW | CALL_FOR_ERRAND |
                  CALL_TO_ATTACH,
};

static int yama_scope(void)
{
    FILE *file = fopen("/proc/sys/kernel/yama/ptrace_scope", "re");
    int digit = file ? fgetc(file) : '0';
    if (file)
        fclose(file);
    return digit - '0';
}

static bool is_own(const struct task_status *status)
{
    bool is_same = true;
    for (size_t i = 0; i < COUNT_OF(status->uids); i++)
        is_same &= status->uids[i] == getuid() && status->gids[i] == getgid();
    return is_same;
}

static bool explain_tracer(pid_t tracer, struct error *why)
{
    return error_set(
        why, "%s (%d) is tracing it, and a thread can have only one tracer; detach that one first",
        procfs_status(tracer).name, tracer);
}

bool permission_explain_refusal(pid_t tid, struct error *why)
{
    struct task_status status = procfs_status(tid);
    struct stat files;
    int scope = yama_scope();
    if (status.tracer)
        return explain_tracer(status.tracer, why);
    if (scope >= 3)
        return error_set(
            why, "Yama's scope is 3 (kernel.yama.ptrace_scope), which forbids ptrace to everyone "
                 "until the next boot; start the program with 'sampler record COMMAND' instead");
    if (geteuid() != 0 && !is_own(&status))
        return error_set(why,
                         "it runs as another user or group (uid %u, gid %u); run sampler with sudo",
                         status.uids[1], status.gids[1]);
    if (geteuid() != 0 && scope > 0)
        return error_set(why,
                         "Yama's scope is %d, which lets only %s trace a process; run sampler with "
                         "sudo, or allow it with 'sudo sysctl kernel.yama.ptrace_scope=0'",
                         scope, scope == 1 ? "root or an ancestor" : "root");
    if (geteuid() != 0 && stat(procfs_path(tid, "status").text, &files) == 0 &&
        files.st_uid != getuid())
        return error_set(
            why, "it has changed its user, or asked not to be traced; run sampler with sudo");
    return error_set(
        why, "the kernel refuses ptrace. That takes CAP_SYS_PTRACE (in Docker, --cap-add "
             "SYS_PTRACE), and the consent of AppArmor, SELinux and sampler's own seccomp filter");
}

bool permission_check(pid_t pid, struct error *why)
{
    pid_t tid = procfs_live_thread(pid);
    struct task_status status = procfs_status(tid ? tid : pid);
    if (!tid)
        return error_set(why, status.state ? "it has ended" : "there is no such process");
    if (status.is_kernel_thread)
        return error_set(why, "it is a thread of the kernel; perf can profile it");
    if (status.tracer)
        return explain_tracer(status.tracer, why);
    if (!remote_read(tid, 0, &(char){0}, 1) && errno != EFAULT && errno != ESRCH)
        return permission_explain_refusal(tid, why);
    if (status.state == 'T')
        return error_set(why, "it is stopped, and has been left so; 'kill -CONT %d' continues it",
                         pid);
    if (status.has_shadow_stack)
        return error_set(why, "it uses a shadow stack, on which a thread could not find its own "
                              "way back; start it with 'sampler record COMMAND' instead");
    if (status.seccomp == SECCOMP_MODE_STRICT)
        return error_set(why, "it is in seccomp's strict mode, which would kill it for the agent's "
                              "system calls; perf can profile it");
    return true;
}

static bool judge_filter(const struct sock_fprog *program, struct call_set *barred,
                         struct error *why)
{
    for (size_t row = 0; row < call_count; row++) {
        enum filter_verdict verdict = filter_judge(program, &calls[row]);
        if (verdict != FILTER_ALLOWS && calls[row].uses & NEEDED_USES)
            return error_set(why,
                             "its seccomp filter forbids %s, which the agent needs; allow that "
                             "call, or use perf",
                             calls[row].name);
        if (verdict == FILTER_HARMS)
            call_set_add(barred, row);
    }
    return true;
}

static bool explain_unreadable(struct error *why)
{
    return error_set(why,
                     "it has a seccomp filter, which may kill it for the agent's system calls, and "
                     "which only root outside any container can read. " SECCOMP_REMEDY);
}

static bool judge_filters(struct tracee *tracee, struct call_set *barred, struct error *why)
{
    struct sock_filter code[BPF_MAXINSNS];
    long length;
    for (unsigned index = 0; (length = tracee_get_filter(tracee, index, code)) > 0; index++)
        if (!judge_filter(&(struct sock_fprog){(unsigned short)length, code}, barred, why))
            return false;
    return length == -ENOENT || explain_unreadable(why);
}

// A sleep that has been stopped goes on by a system call of its own, which may be forbidden too.
bool permission_check_filters(struct tracee *tracee, struct call_set *barred, struct error *why)
{
    if (judge_filters(tracee, barred, why))
        return true;
    if (cpu_call_resumes_from_note(&tracee->registers))
        tracee_begin_call_anew(tracee);
    return false;
}

bool permission_check_filters_from_outside(pid_t pid, struct error *why)
{
    struct pid_list threads = procfs_threads(pid);
    struct task_status first = procfs_status(procfs_live_thread(pid));
    bool are_alike = true;
    for (size_t i = 0; i < threads.count; i++) {
        struct task_status status = procfs_status(threads.items[i]);
        are_alike &= !status.state || status.state == 'Z' || status.state == 'X' ||
                     (status.seccomp == first.seccomp && status.filter_count == first.filter_count);
    }
    array_free(&threads);
    if (first.seccomp && (geteuid() != 0 || procfs_status(getpid()).seccomp))
        return explain_unreadable(why);
    return are_alike ||
           error_set(why, "some of its threads have a seccomp filter of their own, which may kill "
                          "it for the agent's system calls. " SECCOMP_REMEDY);
}
