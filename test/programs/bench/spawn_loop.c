// Usage: spawn_loop COUNT [NAME=VALUE...]. Runs /bin/true that many times with those variables
// added, and prints the milliseconds of one run.
#include "bench.h"

int main(int argc, char **argv)
{
    const int count = atoi(argv[1]);
    for (int i = 2; i < argc; i++)
        MUST(putenv(argv[i]) == 0);
    const double start = now_ns();
    for (int i = 0; i < count; i++) {
        pid_t child;
        MUST(posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, environ) == 0);
        expect_exit(child, 0);
    }
    printf("%f\n", (now_ns() - start) / 1e6 / count);
    return 0;
}
