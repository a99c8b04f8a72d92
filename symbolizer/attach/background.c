#include "attach/background.h"

#include "base/file.h"
#include "dump/append.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// An empty message says that all is well. From then on the parent has the terminal.
static void tell_parent(void *fd)
{
    file_write_all(*(int *)fd, &(struct error){""}, sizeof(struct error));
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
}

static void remove_files(const char *path)
{
    char *directory = path_directory(path);
    dump_remove(path);
    rmdir(directory);
    free(directory);
}

// Once the processes have ended, the view may still be open.
static _Noreturn void run_child(const struct background *background, pid_t parent, int fd)
{
    struct error err;
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigprocmask(SIG_BLOCK, &ending, NULL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    if (getppid() == parent && !session_run(background->session, &err))
        file_write_all(fd, &err, sizeof err);
    close(fd);
    if (getppid() == parent && !session_was_interrupted(background->session))
        sigwaitinfo(&ending, NULL);
    remove_files(background->path);
    _exit(0);
}

bool background_start(struct background *ret, struct session_order order, struct error *err)
{
    const char *place = getenv("TMPDIR");
    char *directory = mem_printf("%s/sampler-XXXXXX", place && *place ? place : "/tmp");
    int ends[2];
    *ret = (struct background){.path = mkdtemp(directory) ? mem_printf("%s/sampler.data", directory)
                                                          : NULL};
    if (!ret->path)
        error_set_errno(err, "cannot make %s", directory);
    free(directory);
    order.output = ret->path;
    order.on_begun = tell_parent;
    order.context = &ends[1];
    if (!ret->path || !(ret->session = session_open(&order, err)))
        return false;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set_errno(err, "cannot start the recording");
    pid_t parent = getpid();
    if ((ret->child = fork()) == 0)
        run_child(ret, parent, ends[1]);
    close(ends[1]);
    error_set(err, "the recording ended before it could be shown");
    while (read(ends[0], err, sizeof *err) < 0 && errno == EINTR)
        continue;
    close(ends[0]);
    return !*err->message;
}

void background_end(struct background *background)
{
    if (background->child > 0) {
        kill(background->child, SIGTERM);
        waitpid(background->child, NULL, 0);
    } else if (background->path) {
        remove_files(background->path);
    }
    if (background->session)
        session_close(background->session);
    free(background->path);
}
