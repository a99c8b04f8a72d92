// Execs what cannot be run: wild pointers, a FIFO, a device, damaged programs, a script that is its
// own interpreter. Each call must come back at once, with the kernel's error.
#include "burn.h"
#include "host.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static char *arguments[] = {"name", NULL};

static void report(const char *what, const char *path, char **environment)
{
    pid_t child;
    MUST(syscall(SYS_execve, path, arguments, environment) == -1);
    int error = errno;
    int spawn_error = path ? posix_spawn(&child, path, NULL, NULL, arguments, environment) : 0;
    printf("%s: %d %d\n", what, error, spawn_error);
}

static void report_contents(const char *what, const char *path, const void *data, size_t size)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0700);
    MUST(fd >= 0 && write(fd, data, size) == (ssize_t)size && close(fd) == 0);
    report(what, path, environ);
}

static void try_wild_pointers(const char *program)
{
    char *end = map_stack(2 * (size_t)getpagesize()) + getpagesize();
    MUST(mprotect(end, 4096, PROT_NONE) == 0);
    memset(end - 16, 'x', 16);
    report("no path", NULL, environ);
    report("wild path", end, environ);
    report("endless path", end - 16, environ);
    report("wild environment", program, (char **)end);
    report("wild variable", program, (char *[]){"A=1", end, NULL});
    report("endless variable", program, (char *[]){end - 16, NULL});
}

static void try_fifo(const char *path)
{
    char event[4096];
    int watcher = inotify_init1(IN_NONBLOCK);
    MUST(unlink(path) == 0 && mkfifo(path, 0700) == 0);
    inotify_add_watch(watcher, path, IN_OPEN);
    report("FIFO", path, environ);
    CHECK(read(watcher, event, sizeof event) < 0, "the FIFO was opened");
    MUST(unlink(path) == 0);
}

int main(void)
{
    char start[200], script[PATH_MAX + 8];
    const char *program = sibling_path("support/musl_child"), *path = make_temp_file();
    try_wild_pointers(program);
    report("device", "/dev/zero", environ);
    report("directory", "/", environ);
    report("not executable", path, environ);
    try_fifo(path);

    int fd = open(program, O_RDONLY);
    MUST(read(fd, start, sizeof start) == sizeof start && close(fd) == 0);
    report_contents("empty", path, "", 0);
    report_contents("cut header", path, start, 30);
    report_contents("cut segments", path, start, sizeof start);
    memset(start + 24, 0xff, sizeof start - 24);
    report_contents("wild offsets", path, start, sizeof start);
    report_contents("no interpreter", path, "#!  \n", 5);
    report_contents("loop", path, script, snprintf(script, sizeof script, "#!%s\n", path));
    MUST(unlink(path) == 0);
    burn(200 * MS);
}
