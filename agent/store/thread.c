#include "store/thread.h"

#include "os/clock.h"
#include "store/process.h"
#include "unwind/modules.h"

#include <sys/prctl.h>

enum {
    // Beside a tick. Large, since Go runs its own handlers on whatever alternate stack it finds.
    HANDLERS_ROOM = 56 * 1024,
    WORK_STACK_SIZE = 80 * 1024,
    // The encoder's, and two each for the thread itself and for its wall samples.
    FRAME_BUFFERS = 5,
    // Mapping and first touching the memory is most of what a short thread costs.
    POOL_SIZE = 4,
};

THREAD_LOCAL struct thread *current_thread;

static struct thread *_Atomic first;
static atomic_uint count;
static struct thread *spare;
static struct thread *_Atomic pool[POOL_SIZE];

uint32_t thread_max_frames(void)
{
    return (uint32_t)process.config.depth + SAMPLE_MAX_EXTRA_FRAMES;
}

static size_t signal_stack_size(void)
{
    return page_ceiling(HANDLERS_ROOM + arch_room_for_tick() + WORK_STACK_SIZE) - WORK_STACK_SIZE;
}

static size_t stacks_size(void)
{
    return page_size + signal_stack_size() + WORK_STACK_SIZE;
}

static size_t ring_size(void)
{
    return ring_memory_size(process.config.buffer_size, thread_max_frames());
}

static size_t frame_buffers_size(void)
{
    return (size_t)FRAME_BUFFERS * thread_max_frames() * sizeof(frame_t);
}

static size_t ring_offset(void)
{
    return page_ceiling(sizeof(struct thread) + frame_buffers_size());
}

// A flight recorder has none, since two rings would forget at different speeds.
static size_t lane_size(void)
{
    size_t frames_size = 3 * (size_t)thread_max_frames() * sizeof(frame_t);
    return process_records(EVENT_ALLOC) && !process.config.overwrite
               ? sizeof(struct lane) + frames_size + ring_size()
               : 0;
}

static size_t lane_offset(void)
{
    return page_ceiling(ring_offset() + ring_size());
}

static struct lane *lay_out_lane(char *memory)
{
    struct lane *lane = (struct lane *)memory;
    size_t max_frames = thread_max_frames();
    frame_t *last_stack = (frame_t *)(lane + 1);
    lane->is_taken = false;
    lane->frames = last_stack + max_frames;
    ring_init(&lane->ring, lane->frames + 2 * max_frames, ring_size(), last_stack, max_frames,
              modules_use);
    return lane;
}

// From low to high: a guard page, the signal stack, the work stack, the struct, frames, the ring
// and the lane.
static size_t mapping_size(void)
{
    return stacks_size() +
           (process.is_attached ? sizeof(struct thread) : lane_offset() + lane_size());
}

static struct thread *allocate(void)
{
    for (size_t i = 0; i < POOL_SIZE; i++) {
        struct thread *pooled = atomic_exchange(&pool[i], NULL);
        if (pooled)
            return memset(pooled, 0, offsetof(struct thread, creation_stack));
    }
    char *mapping = sys_map(mapping_size());
    if (!mapping)
        return NULL;
    sys(mprotect, mapping, page_size, PROT_NONE);
    return (struct thread *)(mapping + stacks_size());
}

static void lay_out_buffers(struct thread *thread, frame_t *frames, char *ring_memory)
{
    size_t max_frames = thread_max_frames();
    thread->wall.frames = frames;
    // The encoder fills its buffer from the end, so that end and the next one's start share a page.
    frame_t *last_stack = frames + 2 * max_frames;
    thread->frames = last_stack + max_frames;
    ring_init(&thread->ring, ring_memory, ring_size(), last_stack, max_frames, modules_use);
    thread->ring.overwrites = process.config.overwrite;
}

struct thread *thread_create(void)
{
    struct thread *thread = allocate();
    if (!thread)
        return NULL;
    char *base = (char *)thread;
    thread->work_stack_top = base;
    thread->signal_stack = (stack_t){.ss_sp = base - WORK_STACK_SIZE - signal_stack_size(),
                                     .ss_size = signal_stack_size()};
    thread->timers.posix_id = -1;
    if (process.is_attached)
        return thread;
    lay_out_buffers(thread, (frame_t *)(thread + 1), base + ring_offset());
    thread->lane = lane_size() ? lay_out_lane(base + lane_offset()) : NULL;
    return thread;
}

// It gets no lane, whose use outside the shelter nobody could wait out.
bool thread_add_buffers(struct thread *thread)
{
    size_t frames_size = page_ceiling(frame_buffers_size()), size = frames_size + ring_size();
    char *memory = sys_map(size);
    if (!memory)
        return false;
    thread_drop_buffers(thread);
    thread->finding.buffers = memory;
    thread->finding.buffers_size = size;
    lay_out_buffers(thread, (frame_t *)memory, memory + frames_size);
    return true;
}

// Forgotten before it is unmapped, since fork() may copy the thread at any moment.
void thread_drop_buffers(struct thread *thread)
{
    char *memory = __atomic_exchange_n(&thread->finding.buffers, NULL, __ATOMIC_SEQ_CST);
    if (memory)
        sys(munmap, memory, thread->finding.buffers_size);
}

void thread_destroy(struct thread *thread)
{
    thread_drop_buffers(thread);
    for (size_t i = 0; i < POOL_SIZE; i++) {
        struct thread *vacant = NULL;
        if (atomic_compare_exchange_strong(&pool[i], &vacant, thread))
            return;
    }
    sys(munmap, (char *)thread - stacks_size(), mapping_size());
}

// A reader that comes between the words is made to read again.
static void store_name(struct thread *thread, _Atomic uint64_t *words, const char *name,
                       size_t size)
{
    bool has_changed = false;
    for (size_t i = 0; i < size / sizeof *words; i++) {
        uint64_t word = load_word((uintptr_t)name + i * sizeof word);
        if (words[i] != word) {
            words[i] = word;
            has_changed = true;
        }
    }
    if (has_changed)
        atomic_store(&thread->is_announced, false);
}

void thread_set_name(struct thread *thread, const char name[THREAD_NAME_SIZE])
{
    store_name(thread, thread->name, name, THREAD_NAME_SIZE);
}

void thread_give_name(struct thread *thread, const char name[THREAD_GIVEN_NAME_SIZE])
{
    store_name(thread, thread->interpreted.name, name, THREAD_GIVEN_NAME_SIZE);
}

void thread_get_name(struct thread *thread, char ret[THREAD_GIVEN_NAME_SIZE])
{
    bool is_given = thread->interpreted.name[0];
    const _Atomic uint64_t *words = is_given ? thread->interpreted.name : thread->name;
    size_t size = is_given ? THREAD_GIVEN_NAME_SIZE : THREAD_NAME_SIZE;
    for (size_t i = 0; i < size / sizeof *words; i++)
        memcpy(ret + i * sizeof *words, &(uint64_t){words[i]}, sizeof *words);
    ret[size - 1] = '\0';
}

void thread_read_own_name(struct thread *thread)
{
    char name[THREAD_NAME_SIZE] = "";
    if (sys(prctl, PR_GET_NAME, name) == 0)
        thread_set_name(thread, name);
}

uint64_t thread_cpu_time(const struct thread *thread)
{
    return clock_read(thread == current_thread ? CLOCK_THREAD_CPUTIME_ID
                                               : thread_cpu_clock(thread->tid));
}

bool thread_rings_are_empty(struct thread *thread)
{
    FOR_EACH_RING (ring, thread)
        if (!ring_is_empty(ring))
            return false;
    return true;
}

unsigned threads_count(void)
{
    return count;
}

struct thread *threads_first(void)
{
    return first;
}

// The forward links are whole after every store, since fork() may copy them at any moment.
void threads_add(struct thread *thread)
{
    thread->previous = NULL;
    thread->next = first;
    if (first)
        first->previous = thread;
    first = thread;
    count++;
}

void threads_remove(struct thread *thread)
{
    if (thread->previous)
        thread->previous->next = thread->next;
    else
        first = thread->next;
    if (thread->next)
        thread->next->previous = thread->previous;
    count--;
}

struct thread *threads_spare(bool create)
{
    if (spare || !create)
        return spare;
    spare = thread_create();
    if (spare && process.is_attached && !thread_add_buffers(spare))
        threads_drop_spare();
    return spare;
}

void threads_drop_spare(void)
{
    struct thread *dropped = __atomic_exchange_n(&spare, NULL, __ATOMIC_SEQ_CST);
    if (dropped)
        thread_destroy(dropped);
}

struct thread *threads_take_all(void)
{
    count = 0;
    return atomic_exchange(&first, NULL);
}

void threads_after_fork(void)
{
    for (struct thread *thread = threads_take_all(), *next; thread; thread = next) {
        next = thread->next;
        if (thread != current_thread)
            thread_destroy(thread);
    }
    if (spare)
        ring_clear(&spare->ring);
    if (!current_thread)
        return;
    ring_clear(&current_thread->ring);
    // A handler has forked, and what it interrupted will go on to write the parent's sample.
    if (current_thread->lane && current_thread->lane->is_taken)
        current_thread->lane = NULL;
    if (current_thread->lane)
        ring_clear(&current_thread->lane->ring);
}
