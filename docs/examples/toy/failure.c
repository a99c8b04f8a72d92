// Shows samples on demand. Without the agent the reports are just shorter.
#include "failure.h"

#include <execinfo.h>
#include <sampler.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_FRAMES = 32
};

static void print_tags(void)
{
    struct sampler_sample sample;
    if (sampler_get_sample(&sample) && sample.user_tag && sample.vm_tag)
        fprintf(stderr, "in %s, phase %s\n", sample.user_tag, sample.vm_tag);
}

// An offset means the same in every run, so `sampler symbolize` can name it later.
static void print_stack(void)
{
    struct sampler_frame frames[MAX_FRAMES];
    size_t count = sampler_collect_frames(frames, 0, MAX_FRAMES, 0);
    size_t depth = sampler_count_frames(0, NULL);
    for (size_t i = 0; i < count; i++)
        fprintf(stderr, "  %p + %#zx\n", frames[i].module_base, (size_t)frames[i].offset);
    if (depth > count)
        fprintf(stderr, "  and %zu more\n", depth - count);
}

static void print_origin(void)
{
    void *frames[MAX_FRAMES];
    size_t count = sampler_async_extract(frames, MAX_FRAMES, NULL);
    if (count)
        fputs("queued from\n", stderr);
    backtrace_symbols_fd(frames, (int)count, STDERR_FILENO);
}

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("toy: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    print_tags();
    print_stack();
    print_origin();
    exit(EXIT_FAILURE);
}

void *allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        fail("out of memory");
    return memory;
}

static void on_crash(int signo, siginfo_t *info, void *context)
{
    (void)info;
    void *frames[MAX_FRAMES];
    size_t count =
        sampler_get_stack_sample(context, SAMPLER_INCLUDE_ENTRY_FRAME, frames, MAX_FRAMES, NULL);
    backtrace_symbols_fd(frames, (int)count, STDERR_FILENO);
    // The last moments are what a crash's profile is read for.
    sampler_mark("crash");
    sampler_flush();
    raise(signo);
}

void report_crashes(void)
{
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_RESETHAND};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGFPE, &action, NULL);
}
