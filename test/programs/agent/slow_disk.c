// Usage: slow_disk WRITE_MS OTHER_MS COMMAND...
// Runs a command for which ./disk is slow: a write there takes WRITE_MS, and any other access
// OTHER_MS. While ./stall exists, none is answered. Each access adds a line to ./accesses, with its
// kind and the name of its thread. A seccomp filter does it, which needs no privilege.
#include "burn.h"
#include "kernel.h"
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

static const unsigned by_descriptor[] = {SYS_write, SYS_pread64,   SYS_fstat,     SYS_close,
                                         SYS_fcntl, SYS_ftruncate, SYS_getdents64};
static const unsigned by_path[] = {SYS_openat, SYS_newfstatat, SYS_unlinkat, SYS_renameat};

static char disk[PATH_MAX];
static long write_ms, other_ms;
static int listener, accesses;

static bool is_on_disk(const struct seccomp_notif *request)
{
    char path[PATH_MAX] = "", link[64];
    for (int i = 0; i < COUNT(by_path); i++)
        if (request->data.nr == by_path[i]) {
            struct iovec here = {path, strlen(disk)};
            struct iovec there = {(void *)request->data.args[1], here.iov_len};
            process_vm_readv(request->pid, &here, 1, &there, 1, 0);
            return strcmp(path, disk) == 0;
        }
    snprintf(link, sizeof link, "/proc/%u/fd/%d", request->pid, (int)request->data.args[0]);
    return readlink(link, path, strlen(disk)) > 0 && strcmp(path, disk) == 0;
}

static void *answer(void *argument)
{
    struct seccomp_notif *request = argument;
    struct seccomp_notif_resp response = {request->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
    free(request);
    return NULL;
}

static void *answer_slowly(void *argument)
{
    struct seccomp_notif *request = argument;
    bool writes = request->data.nr == SYS_write;
    char path[64], name[32] = "";
    snprintf(path, sizeof path, "/proc/%u/comm", request->pid);
    int fd = open(path, O_RDONLY);
    if (read(fd, name, sizeof name - 1) > 0)
        dprintf(accesses, "%s %s", writes ? "write" : "other", name);
    close(fd);
    while (access("stall", F_OK) == 0)
        usleep(10 * MS);
    usleep((writes ? write_ms : other_ms) * MS);
    return answer(request);
}

static void *serve(void *unused)
{
    while (__atomic_load_n(&listener, __ATOMIC_SEQ_CST) == 0)
        usleep(100);
    for (;;) {
        struct seccomp_notif *request = calloc(1, sizeof *request);
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, request) < 0)
            free(request);
        else if (is_on_disk(request))
            pthread_detach(start_thread(answer_slowly, request));
        else
            answer(request);
    }
}

// For this thread and its children, but not for the thread that serves.
static int install_delaying_filter(void)
{
    struct sock_filter filter[32] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    int count = COUNT(by_descriptor) + COUNT(by_path), length = 1;
    for (int i = 0; i < count; i++) {
        unsigned call = i < COUNT(by_path) ? by_path[i] : by_descriptor[i - COUNT(by_path)];
        filter[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, call, count - i, 0);
    }
    filter[length++] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
    filter[length++] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF);
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &(struct sock_fprog){length, filter});
}

int main(int argc, char **argv)
{
    int status;
    MUST(argc > 3 && realpath("disk", disk));
    write_ms = strtol(argv[1], NULL, 10);
    other_ms = strtol(argv[2], NULL, 10);
    accesses = open("accesses", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    start_thread(serve, NULL);
    int fd = install_delaying_filter();
    MUST(fd > 0);
    __atomic_store_n(&listener, fd, __ATOMIC_SEQ_CST);
    pid_t child = must_fork();
    if (child == 0)
        MUST(execvp(argv[3], argv + 3) == 0);
    MUST(waitpid(child, &status, 0) == child);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}
