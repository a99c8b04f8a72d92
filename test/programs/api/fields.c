// Produces every field and bit of the sample, each under a tag of its own. Prints its pid, the
// monotonic time before and after, and its lock's address.
#include "api.h"

work_fn ruins_frame_pointer;
OPAQUE(ruins_frame_pointer, COUNT_DOWN_CODE);

MACHINE_CODE(frameless_code, HIDDEN_LEAF_CODE(COUNT_DOWN_CODE));
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

FRAME static void recurse(long depth)
{
    depth ? recurse(depth - 1) : spin(ROUNDS);
}

FRAME static void call_out(long rounds)
{
    sampler_external_enter(SAMPLER_FUNCTION(spin));
    spin(rounds);
    sampler_external_leave();
}

FRAME static void collect(long rounds)
{
    const char *before = sampler_set_vm_tag("GC");
    spin(rounds);
    sampler_set_vm_tag(before);
}

FRAME static void keep_agent_busy(long rounds)
{
    while (rounds--)
        sampler_count_frames(0, NULL);
}

FRAME static void work(const char *tag, work_fn *function, long argument)
{
    FOR_CPU_TIME(2 * SLICE)
    {
        sampler_set_tag(tag);
        function(argument);
        sampler_set_tag(NULL);
    }
}

FRAME static void allocate(void)
{
    uint32_t pair = sampler_register_class("pair"), string = sampler_register_class("string");
    MUST(pair >= 256 && string != pair && sampler_register_class("pair") == pair);
    // The first object has the pool's own address.
    char *pool = malloc(100000), *next = pool;
    for (int i = 0; i < 100; i++, next += 16)
        sampler_record_allocation(next, 16, pair);
    for (int i = 0; i < 10; i++, next += 1000)
        sampler_record_allocation(next, 1000, string);
    sampler_record_allocation(next, 5000, 0);
    for (int i = 0; i < 75; i++)
        sampler_record_free(pool + 16 * i);
}

FRAME static void *wait_at_gate(void *tag)
{
    MUST(!sampler_set_tag(tag));
    pthread_mutex_lock(&gate);
    pthread_mutex_unlock(&gate);
    return NULL;
}

int main(void)
{
    long long began = now();
    pthread_mutex_lock(&gate);
    sampler_set_tag("start");
    pthread_t waiter = start_thread(wait_at_gate, "waiter");
    sampler_mark("began");
    work("plain", spin, ROUNDS);
    work("collecting", collect, ROUNDS);
    work("external", call_out, ROUNDS);
    work("truncated", recurse, 300);
    work("broken", ruins_frame_pointer, ROUNDS);
    work("repaired", generate(frameless_code, (size_t)(frameless_code_end - frameless_code)),
         ROUNDS);
    work("overhead", keep_agent_busy, 1000);
    pthread_mutex_unlock(&gate);
    join_thread(waiter);
    sampler_set_tag("allocating");
    allocate();
    sampler_mark("ended");
    printf("%d %lld %lld %p\n", getpid(), began, now(), (void *)&gate);
    return 0;
}
