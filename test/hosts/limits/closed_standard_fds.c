// Starts again with descriptors 0 to 2 closed, and a setting that a profiler would complain of.
// Its first three files must get those numbers and hold only its own bytes.
#include "burn.h"
#include "host.h"

int main(int argc, char **argv)
{
    if (argc > 1) {
        for (int fd = 0; fd < 3; fd++)
            MUST(open(argv[1], O_WRONLY | O_APPEND) == fd);
        burn(250 * MS);
        write_text(STDERR_FILENO, "only this\n");
        return 0;
    }
    const char *path = make_temp_file();
    pid_t child = must_fork();
    if (child == 0) {
        MUST(setenv("SAMPLER_DEPTH", "deep", 1) == 0);
        closefrom(0);
        execl(self_path(), argv[0], path, NULL);
        _exit(127);
    }
    expect_exit(child, 0);
    consume_file(path, "only this\n");
    puts("the file is intact");
}
