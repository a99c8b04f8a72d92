// Subjects that are always in the middle of something that attaching could break.
#include "subject.h"
#include FOR_CPU(assembly.h)

#include <dlfcn.h>
#include <link.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/single_threaded.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <ucontext.h>

enum {
    BLOCK_COUNT = 64
};

static NOT_INLINED void *churn(void *is_alone)
{
    unsigned char *blocks[BLOCK_COUNT] = {0};
    for (uint32_t random = 1;; ++*progress) {
        random = random * 1664525 + 1013904223;
        unsigned index = random >> 26;
        CHECK(!blocks[index] || *blocks[index] == index, "a block was overwritten");
        free(blocks[index]);
        MUST(blocks[index] = malloc(1 + (random >> 8) % 4000));
        *blocks[index] = (unsigned char)index;
        CHECK(!is_alone || __libc_single_threaded, "libc has been made to take locks");
    }
}

static void allocate(const char *threads)
{
    for (int i = 1; i < atoi(threads); i++)
        start_thread(churn, NULL);
    ready();
    churn(atoi(threads) == 1 ? (void *)threads : NULL);
}

static void *load_again_and_again(void *library)
{
    for (;; ++*progress) {
        void *handle = dlopen(library, RTLD_LAZY);
        CHECK(handle, "%s", dlerror());
        int (*square)(int) = dlsym(handle, "plugin_square");
        MUST(square(3) == 9 && dlclose(handle) == 0 && !dlopen("/no/such/library", RTLD_NOW));
        const char *message = dlerror();
        CHECK(message && strstr(message, "/no/such/library"), "dlerror() says %s", message);
    }
}

static void reload(const char *library)
{
    ready();
    for (;; ++*progress)
        MUST(dlclose(dlopen(library, RTLD_NOW)) == 0);
}

static void load(const char *library)
{
    ready();
    load_again_and_again((void *)library);
}

static void load_in_thread(const char *library)
{
    start_thread(load_again_and_again, (void *)library);
    ready();
    for (;;)
        pause();
}

typedef uint64_t vector __attribute__((vector_size(64)));

// The sums stay in registers throughout, and are rounded in an unusual way.
static NOT_INLINED uint64_t mix(void)
{
    vector a = {1, 2, 3, 4, 5, 6, 7, 8}, b = a * 3, c = a * 5, d = a * 7;
    uint64_t r = 1, s = 2, t = 3, u = 4, v = 5, w = 6;
    long double wide = 1;
    double narrow = 1;
    for (int i = 0; i < 200000; i++) {
        a += b >> 3, b ^= c << 5, c += d >> 7, d ^= a + 1;
        r += s >> 1, s ^= t << 3, t += u, u ^= v >> 2, v += w, w ^= r + (r < s);
        wide = wide / 3 + 1, narrow = narrow / 3 + (double)(w & 1);
        __asm__ volatile("" : "+r"(r));
    }
    for (int i = 0; i < 8; i++)
        r = r * 31 + (a[i] ^ b[i] ^ c[i] ^ d[i]);
    return r + s + t + u + v + w + (uint64_t)(wide * 0x1p62L) + (uint64_t)(narrow * 0x1p60);
}

static void compute(const char *unused)
{
    const uint64_t mask = SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(40);
    (void)unused;
    inline_set_mask(mask);
    round_towards_zero();
    const unsigned rounding = get_rounding();
    const uint64_t expected = mix();
    ready();
    for (;; ++*progress) {
        uint64_t now = 0;
        errno = EDOM;
        CHECK(mix() == expected, "a register has changed");
        CHECK(*(volatile int *)&errno == EDOM, "errno has changed");
        CHECK(get_rounding() == rounding, "the rounding has changed");
        inline_syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)&now, sizeof now);
        CHECK(now == mask, "the signal mask has changed");
    }
}

static volatile sig_atomic_t received;

static void count_signal(int signo)
{
    (void)signo;
    received++;
}

// Each signal is sent once the one before has been answered, so a lost one stops all progress.
static void answer_signals(const char *unused)
{
    int answers[2];
    char byte;
    sigset_t none;
    (void)unused;
    sigemptyset(&none);
    block_all_signals();
    set_handler(SIGRTMIN, count_signal, 0);
    MUST(pipe(answers) == 0);
    if (must_fork() == 0) {
        close(answers[1]);
        do
            usleep(200);
        while (kill(getppid(), SIGRTMIN) == 0 && read(answers[0], &byte, 1) == 1);
        _exit(0);
    }
    ready();
    for (;; ++*progress) {
        received = 0;
        sigsuspend(&none);
        CHECK(received == 1, "woken by %d signals", received);
        MUST(write(answers[1], "", 1) == 1);
    }
}

static void work_in_handler(int signo)
{
    (void)signo;
    ready();
    for (;; ++*progress)
        burn(1 * MS);
}

static void stay_in_handler(const char *unused)
{
    (void)unused;
    set_handler(SIGUSR1, work_in_handler, 0);
    raise(SIGUSR1);
}

static void copy_memory(const char *unused)
{
    static char from[16 << 20], to[sizeof from];
    (void)unused;
    ready();
    for (;; ++*progress) {
        memcpy(to, from, sizeof from);
        __asm__ volatile("" : : "r"(to), "r"(from) : "memory");
    }
}

static unsigned char sent[4 << 20], arrived[sizeof sent];

// Returns a socket to a child, which checks that it gets `sent` again and again.
static int start_receiver(void)
{
    int ends[2];
    for (size_t i = 0; i < sizeof sent; i++)
        sent[i] = (unsigned char)(i % 251);
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    if (must_fork() == 0) {
        close(ends[0]);
        while (recv(ends[1], arrived, sizeof sent, MSG_WAITALL) == sizeof sent)
            CHECK(memcmp(sent, arrived, sizeof sent) == 0, "other bytes were written");
        _exit(0);
    }
    close(ends[1]);
    return ends[0];
}

// It is in the kernel all the time, which cuts such calls short for any stop.
static void transfer(const char *unused)
{
    int zero = open("/dev/zero", O_RDONLY), receiver = start_receiver();
    (void)unused;
    ready();
    for (;; ++*progress) {
        CHECK(read(zero, arrived, sizeof sent) == sizeof sent, "read was cut short");
        CHECK(getrandom(arrived, 1 << 18, 0) == 1 << 18, "getrandom was cut short");
        CHECK(write(receiver, sent, sizeof sent) == sizeof sent, "write was cut short");
    }
}

static void transfer_in_parts(const char *unused)
{
    struct iovec parts[8];
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 8};
    int receiver = start_receiver();
    (void)unused;
    for (size_t i = 0; i < 8; i++)
        parts[i] = (struct iovec){sent + i * sizeof sent / 8, sizeof sent / 8};
    ready();
    for (;; ++*progress) {
        CHECK(writev(receiver, parts, 8) == sizeof sent, "writev was cut short");
        CHECK(sendmsg(receiver, &message, 0) == sizeof sent, "sendmsg was cut short");
    }
}

static void receive_datagrams(const char *unused)
{
    static char message[30000], room[3 * sizeof message];
    int ends[2];
    (void)unused;
    MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    ready();
    for (;; ++*progress) {
        for (int i = 0; i < 2; i++)
            MUST(send(ends[0], message, sizeof message, 0) == sizeof message);
        for (int i = 0; i < 2; i++)
            CHECK(recv(ends[1], room, sizeof room, MSG_WAITALL) == sizeof message,
                  "two were merged");
    }
}

static void *sleep_for_good(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static int count_library(struct dl_phdr_info *library, size_t size, void *count)
{
    (void)library, (void)size;
    return ++*(int *)count == 0;
}

// The sleeper is the thread that gets borrowed. The forks begin once the agent is in, since its
// loading is like any dlopen().
static void fork_and_list_libraries(const char *unused)
{
    pthread_t sleeper;
    (void)unused;
    MUST(pthread_create(&sleeper, NULL, sleep_for_good, NULL) == 0);
    ready();
    while (access("loaded", F_OK) != 0)
        usleep(1000);
    for (int status, count = 0;; ++*progress) {
        if (must_fork() == 0) {
            alarm(5);
            _exit(dl_iterate_phdr(count_library, &count));
        }
        usleep(200);
        while (waitpid(-1, &status, WNOHANG) > 0)
            CHECK(status == 0, "a child hung on the loader's lock");
    }
}

// exit() takes the loader's lock, which only fork() would have reset.
static void fork_bare_and_exit(const char *unused)
{
    (void)unused;
    ready();
    for (int status;; ++*progress) {
        pid_t child = _Fork();
        if (child == 0) {
            alarm(10);
            exit(0);
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0, "a child hung in exit()");
    }
}

static ucontext_t scheduler, coroutine;

static void run_coroutine(void)
{
    for (;; swapcontext(&coroutine, &scheduler))
        for (int i = 0; i < 100000; i++)
            ++*progress;
}

// Its stack has no room for a signal frame.
static void switch_stacks(const char *unused)
{
    (void)unused;
    getcontext(&coroutine);
    size_t size = MIN((size_t)sysconf(_SC_MINSIGSTKSZ) / 2, 2048);
    coroutine.uc_stack = (stack_t){.ss_sp = map_stack(4096), .ss_size = size};
    makecontext(&coroutine, run_coroutine, 0);
    ready();
    for (;;)
        swapcontext(&scheduler, &coroutine);
}

void call_on_stack(long unused, void (*function)(long), char *top, char *frame_pointer);
__asm__(".text\ncall_on_stack:\n" CALL_ON_STACK_CODE);

static void count_for_ever(long unused)
{
    (void)unused;
    for (;;)
        ++*progress;
}

static nlink_t thread_links(void)
{
    struct stat status;
    MUST(stat("/proc/self/task", &status) == 0);
    return status.st_nlink;
}

// It is on its own stack for as long as it has no other thread, and so while it is borrowed.
static void switch_stacks_late(const char *unused)
{
    (void)unused;
    char *stack = map_stack(4096);
    nlink_t alone = thread_links();
    ready();
    while (thread_links() == alone)
        ++*progress;
    call_on_stack(0, count_for_ever, stack + 512, NULL);
}

static void fill_stack(const char *unused)
{
    (void)unused;
    char *stack = map_stack(4096);
    ready();
    call_on_stack(0, count_for_ever, stack + 32, NULL);
}

static void have_no_signal_stack(const char *unused)
{
    (void)unused;
    ready();
    for (stack_t stack;; ++*progress) {
        burn(100);
        MUST(sigaltstack(NULL, &stack) == 0);
        CHECK(stack.ss_flags == SS_DISABLE, "an alternate stack has appeared");
    }
}

static void *churn_briefly(void *unused)
{
    void *volatile block = malloc(100000);
    free(block);
    return unused;
}

static void come_and_go(const char *unused)
{
    (void)unused;
    ready();
    for (;; ++*progress) {
        run_threads(4, churn_briefly);
        run_in_child(churn_briefly);
    }
}

static struct sigaction earlier_action;
static volatile sig_atomic_t first_calls, depth;

static void first_handler(int signo, siginfo_t *info, void *context)
{
    (void)signo, (void)info, (void)context;
    first_calls++;
}

static void chaining_handler(int signo, siginfo_t *info, void *context)
{
    CHECK(++depth == 1, "the earlier handler leads back to this one");
    earlier_action.sa_sigaction(signo, info, context);
    depth--;
}

static void signal_from_coroutine(void)
{
    struct sigaction later = {.sa_sigaction = chaining_handler,
                              .sa_flags = SA_ONSTACK | SA_SIGINFO};
    for (;; swapcontext(&coroutine, &scheduler)) {
        sig_atomic_t before = first_calls;
        if (unlink("chain") == 0)
            MUST(sigaction(SIGUSR1, &later, &earlier_action) == 0);
        MUST(raise(SIGUSR1) == 0);
        CHECK(first_calls == before + 1, "the first handler was not called");
        ++*progress;
        usleep(2000);
    }
}

// It sleeps only in a coroutine, over the stale frames of signals.
static void chain_handlers(const char *unused)
{
    static char stack[1 << 18];
    struct sigaction first = {.sa_sigaction = first_handler, .sa_flags = SA_ONSTACK | SA_SIGINFO};
    (void)unused;
    MUST(sigaction(SIGUSR1, &first, NULL) == 0 && getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&coroutine, signal_from_coroutine, 0);
    ready();
    for (;;)
        swapcontext(&scheduler, &coroutine);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"allocate", allocate},
        {"load", load},
        {"reload", reload},
        {"transfer", transfer},
        {"transfer-in-parts", transfer_in_parts},
        {"datagrams", receive_datagrams},
        {"fork", fork_and_list_libraries},
        {"bare-fork", fork_bare_and_exit},
        {"chain", chain_handlers},
        {"load-in-thread", load_in_thread},
        {"compute", compute},
        {"signals", answer_signals},
        {"handler", stay_in_handler},
        {"copy", copy_memory},
        {"coroutine", switch_stacks},
        {"late-coroutine", switch_stacks_late},
        {"full-stack", fill_stack},
        {"no-signal-stack", have_no_signal_stack},
        {"come-and-go", come_and_go},
        {0},
    };
    (void)argc;
    return run_scenario(scenarios, argv);
}
