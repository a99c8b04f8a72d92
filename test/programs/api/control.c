// Pauses, resumes and flushes from inside, forks, and is then killed.
#include "api.h"

static void work(const char *tag)
{
    sampler_set_tag(tag);
    sampler_mark(tag);
    burn(SLICE);
    sampler_set_tag(NULL);
}

int main(void)
{
    work("before");
    sampler_pause();
    work("paused");
    sampler_resume();
    work("after");

    sampler_set_vm_tag("inherited");
    pid_t child = must_fork();
    if (child == 0) {
        work("child");
        exit(0);
    }
    expect_exit(child, 0);
    sampler_mark("last");
    sampler_flush();
    return raise(SIGKILL);
}
