// Stops a child with threads over and over, while it keeps trying to run a file that is no program.
// A stop is reported only once every thread has stopped, so none may be in a wait that ignores it.
#include "burn.h"
#include "host.h"
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/stat.h>

static atomic_bool is_done;

static void *try_to_run(void *path)
{
    while (!is_done) {
        MUST(execl(path, path, NULL) < 0 && errno == ENOEXEC);
        usleep(50);
    }
    return NULL;
}

static void run_child(const char *path, int gate)
{
    char byte;
    MUST(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
    pthread_t thread = start_thread(try_to_run, (void *)path);
    MUST(read(gate, &byte, 1) == 1);
    is_done = true;
    join_thread(thread);
    exit(0);
}

int main(void)
{
    int status, gate[2];
    const char *path = make_temp_file();
    MUST(pipe(gate) == 0 && chmod(path, 0700) == 0);
    pid_t child = must_fork();
    if (child == 0)
        run_child(path, gate[0]);
    for (int round = 0; round < 300; round++) {
        usleep(300);
        MUST(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child);
        MUST(WIFSTOPPED(status) && kill(child, SIGCONT) == 0);
    }
    write_text(gate[1], "x");
    expect_exit(child, 0);
    consume_file(path, "");
    burn(250 * MS);
    puts("the child stopped every time");
}
