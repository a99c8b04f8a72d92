// Daemonizes (double fork, setsid, chdir /, close every descriptor) and works
// in the daemon. It must exit cleanly and its log must hold only its own bytes.
#include "burn.h"
#include "host.h"
#include <sys/prctl.h>

static void run_daemon(const char *log_path)
{
    MUST(setsid() > 0);
    pid_t child = fork();
    MUST(child >= 0);
    if (child > 0)
        _exit(0);
    MUST(chdir("/") == 0);
    closefrom(0);
    for (int fd = 0; fd < 3; fd++)
        MUST(open("/dev/null", O_RDWR) == fd);
    int log = open(log_path, O_WRONLY | O_APPEND);
    write_text(log, "started\n");
    burn(350 * MS);
    write_text(log, "stopped\n");
    exit(0);
}

int main(void)
{
    const char *log_path = make_temp_file();
    // Adopt the orphaned daemon, as a service manager would, to learn its status.
    MUST(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    pid_t child = fork();
    MUST(child >= 0);
    if (child == 0)
        run_daemon(log_path);
    expect_exit(child, 0);
    int status;
    MUST(wait(&status) > 0);
    check_status(status, 0);
    consume_file(log_path, "started\nstopped\n");
    puts("daemon ran and its log is intact");
}
