// Does what its arguments say, in order, so that a test can script a host:
//   first MS, second MS   compute for that long, in the function of that name
//   deep FRAMES MS        compute that many frames down
//   threads COUNT MS      run that many threads, one after another
//   crowd COUNT MS        run that many threads at once, all alive until the last has computed
//   fork                  the child goes on; the parent waits for it and ends with its status
//   linger                from now on a child computes inside fork(), until it has another thread
//   exec COMMAND...       becomes that command
//   pause                 prints "paused" and waits for a line on stdin
//   cd DIRECTORY, umask MASK, name NAME, setuid ID, close-fds, forbid-perf
//   raise SIGNAL, _exit STATUS, sleep MS
//   twin                  forks, and both go on
//   spin                  prints "paused" too, but computes until stdin has a line or is closed
//   mark NAME COUNT       records that many marks
//   chatter THREADS COUNT that many threads at once record COUNT marks each, one a millisecond
//   stop, start, flush    call sampler_pause, sampler_resume and sampler_flush
//   blink COUNT           that often: first 1 and second 1 with sampling on, then 1 ms with it off
#include "burn.h"
#include "kernel.h"
#include <poll.h>
#include <sampler.h>
#include <sys/stat.h>

#define OWN_FRAME __attribute__((noipa))
#define KEEP_FRAME __asm__ volatile("")

static char **words;
static pthread_barrier_t crowded;

static long next_number(void)
{
    CHECK(*words != NULL, "a number is missing");
    return strtol(*words++, NULL, 0);
}

OWN_FRAME static void first(void)
{
    burn(next_number() * MS);
    KEEP_FRAME;
}

OWN_FRAME static void second(void)
{
    burn(next_number() * MS);
    KEEP_FRAME;
}

OWN_FRAME static void descend(long frames)
{
    if (frames > 1)
        descend(frames - 1);
    else
        first();
    KEEP_FRAME;
}

static void *in_thread(void *milliseconds)
{
    burn(*(long *)milliseconds * MS);
    return NULL;
}

static void *in_crowd(void *milliseconds)
{
    in_thread(milliseconds);
    pthread_barrier_wait(&crowded);
    return NULL;
}

static void threads(void)
{
    long count = next_number(), milliseconds = next_number();
    while (count--)
        join_thread(start_thread(in_thread, &milliseconds));
}

static void crowd(void)
{
    static pthread_t members[4096];
    long count = next_number(), milliseconds = next_number();
    MUST(count <= COUNT(members) && pthread_barrier_init(&crowded, NULL, count) == 0);
    for (long i = 0; i < count; i++)
        members[i] = start_thread(in_crowd, &milliseconds);
    for (long i = 0; i < count; i++)
        join_thread(members[i]);
}

static void continue_in_child(void)
{
    int status;
    pid_t child = must_fork();
    if (child == 0)
        return;
    MUST(waitpid(child, &status, 0) == child);
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static nlink_t thread_links(void)
{
    struct stat status;
    MUST(stat("/proc/self/task", &status) == 0);
    return status.st_nlink;
}

static void compute_until_thread_appears(void)
{
    nlink_t alone = thread_links();
    for (int round = 0; round < 5000 && thread_links() == alone; round++)
        burn(10);
}

static void wait_for_line(void)
{
    char byte;
    write_text(STDOUT_FILENO, "paused\n");
    MUST(read(STDIN_FILENO, &byte, 1) == 1);
}

OWN_FRAME static void spin(void)
{
    char byte;
    write_text(STDOUT_FILENO, "paused\n");
    while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0)
        burn(MS);
    MUST(read(STDIN_FILENO, &byte, 1) >= 0);
}

static void mark(void)
{
    const char *name = *words++;
    for (long count = next_number(); count > 0; count--)
        sampler_mark(name);
}

static long chatter_count;

static void *in_chatter(void *unused)
{
    for (long i = 0; i < chatter_count; i++) {
        sampler_mark("chatter");
        usleep(MS);
    }
    return NULL;
}

static void chatter(void)
{
    int count = (int)next_number();
    chatter_count = next_number();
    run_threads(count, in_chatter);
}

static void blink(void)
{
    long count = next_number();
    char **rest = words, *one_millisecond[] = {"1", "1"};
    while (count--) {
        sampler_resume();
        words = one_millisecond;
        first();
        second();
        sampler_pause();
        burn(MS);
    }
    words = rest;
}

static bool take(const char *word)
{
    if (strcmp(*words, word) != 0)
        return false;
    words++;
    return true;
}

int main(int argc, char **argv)
{
    set_limit(RLIMIT_CORE, 0);
    for (words = argv + 1; *words;) {
        if (take("first"))
            first();
        else if (take("second"))
            second();
        else if (take("deep"))
            descend(next_number());
        else if (take("threads"))
            threads();
        else if (take("crowd"))
            crowd();
        else if (take("fork"))
            continue_in_child();
        else if (take("linger"))
            MUST(pthread_atfork(NULL, NULL, compute_until_thread_appears) == 0);
        else if (take("exec"))
            MUST(execvp(*words, words) == 0);
        else if (take("pause"))
            wait_for_line();
        else if (take("cd"))
            MUST(chdir(*words++) == 0);
        else if (take("umask"))
            umask(next_number());
        else if (take("name"))
            MUST(prctl(PR_SET_NAME, *words++) == 0);
        else if (take("setuid"))
            MUST(setuid(next_number()) == 0);
        else if (take("close-fds"))
            closefrom(3);
        else if (take("forbid-perf"))
            forbid_syscall(SYS_perf_event_open, EPERM);
        else if (take("raise"))
            raise((int)next_number());
        else if (take("_exit"))
            _exit((int)next_number());
        else if (take("sleep"))
            usleep(next_number() * MS);
        else if (take("twin"))
            must_fork();
        else if (take("spin"))
            spin();
        else if (take("mark"))
            mark();
        else if (take("chatter"))
            chatter();
        else if (take("stop"))
            sampler_pause();
        else if (take("start"))
            sampler_resume();
        else if (take("flush"))
            sampler_flush();
        else if (take("blink"))
            blink();
        else
            CHECK(false, "unknown word: %s", *words);
    }
    return 0;
}
