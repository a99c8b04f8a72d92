// A subject runs for ever and checks itself as it goes. Its first argument names what it does. It
// counts its rounds in the file `progress`, so that a test can see that it has not hung.
#ifndef SUBJECT_H
#define SUBJECT_H

#include "burn.h"
#include "kernel.h"

#define NOT_INLINED __attribute__((noinline, noclone))

struct scenario {
    const char *name;
    void (*run)(const char *argument);
};

static volatile uint64_t *progress;

static inline void ready(void)
{
    MUST(write(STDOUT_FILENO, "ready\n", 6) == 6);
}

static inline int run_scenario(const struct scenario *scenario, char **argv)
{
    int fd = open("progress", O_RDWR | O_CREAT, 0666);
    MUST(fd >= 0 && ftruncate(fd, sizeof *progress) == 0);
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    MUST(progress != MAP_FAILED && close(fd) == 0);
    // Under Yama, only an ancestor could attach otherwise.
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    while (scenario->name && strcmp(scenario->name, argv[1]) != 0)
        scenario++;
    CHECK(scenario->name, "no scenario %s", argv[1]);
    scenario->run(argv[2]);
    return 0;
}

#endif
