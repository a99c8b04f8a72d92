// Suspends its threads with a signal and scans their stacks, as conservative collectors do.
// Each handler must run on its thread's own stack, and interrupt code that runs there.
#include "burn.h"
#include "host.h"
#include <semaphore.h>
#include <stdatomic.h>

enum {
    THREADS = 2,
    STACK_SIZE = 256 * 1024
};
static stack_t stacks[THREADS];
static sem_t answered;
static atomic_int working = THREADS;
static atomic_bool done;

static bool is_on_a_thread_stack(void *address)
{
    return is_on_stack(&stacks[0], address) || is_on_stack(&stacks[1], address);
}

static void suspend(int signo, siginfo_t *info, void *opaque)
{
    const ucontext_t *context = opaque;
    sigset_t all_but_resume;
    CHECK(is_on_a_thread_stack(__builtin_frame_address(0)), "suspended on a foreign stack");
    CHECK(is_on_a_thread_stack((void *)CONTEXT_SP(context)), "foreign context");
    sigfillset(&all_but_resume);
    sigdelset(&all_but_resume, SIGUSR2);
    sem_post(&answered);
    sigsuspend(&all_but_resume);
    sem_post(&answered);
}

static void resume(int signo)
{
}

static void *work(void *unused)
{
    sem_post(&answered);
    burn(125 * MS);
    working--;
    while (!done)
        usleep(1000);
    return NULL;
}

static void signal_all(const pthread_t *threads, int signo)
{
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_kill(threads[i], signo) == 0);
    for (int i = 0; i < THREADS; i++)
        MUST(sem_wait(&answered) == 0);
}

int main(void)
{
    pthread_t threads[THREADS];
    struct sigaction action = {.sa_sigaction = suspend, .sa_flags = SA_SIGINFO};
    sigfillset(&action.sa_mask);
    MUST(sem_init(&answered, 0, 0) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
    set_handler(SIGUSR2, resume, 0);
    for (int i = 0; i < THREADS; i++) {
        stacks[i] = (stack_t){.ss_sp = map_stack(STACK_SIZE), .ss_size = STACK_SIZE};
        threads[i] = start_thread_on(stacks[i].ss_sp, STACK_SIZE, work);
        MUST(sem_wait(&answered) == 0);
    }
    while (working) {
        signal_all(threads, SIGUSR1);
        signal_all(threads, SIGUSR2);
        usleep(500);
    }
    done = true;
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    puts("the world stopped and resumed");
}
