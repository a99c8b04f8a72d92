// Everything that the agent keeps for one thread, in one mapping, and the list of those threads.
// Signal-safe. A field belongs to the thread itself unless it says otherwise.
//
// Ordering: the list and the pool are sequentially consistent. `locks.ticket` is a sequence lock
// over `locks.wait`: see events/contention.h. A tag releases its name. A scope's subject releases
// its levels, and other threads trust those only while the thread has not run.
#ifndef STORE_THREAD_H
#define STORE_THREAD_H

#include "os/syscall.h"
#include "store/rhythm.h"
#include "store/ring.h"
#include "store/turns.h"
#include "unwind/stack.h"

enum {
    // Each takes two or three of the 65,530 mappings that a process may have by default.
    MAX_FOLLOWED_THREADS = 8192,
    THREAD_NAME_SIZE = 16,
    THREAD_GIVEN_NAME_SIZE = 128,
    THREAD_MAX_CREATION_FRAMES = 64,
    THREAD_KNOWN_STACKS = 8,
    MAX_EXTERNAL_SCOPES = 24,
    MAX_ASYNC_SCOPES = 8,
    SCOPE_LEVELS = 6,
    MAX_READ_LOCKS = 8,
    RECENT_LOCK_BITS = 3,
};

// Opened by an API call. The function that made the call may be a mere helper that returns before
// the scope ends, so its callers are noted as well.
struct scope {
    _Atomic uint64_t subject; // the callback's entry or an async handle; 0 while it is written
    unsigned level_count;
    struct registers levels[SCOPE_LEVELS];
};

// For lockstep.h and stint.h.
struct thread_step {
    uint64_t last_tick_time;
    struct switches switches;
    _Atomic uint64_t perf_until_ns; // on its CPU clock. Any thread may set this and the next
    _Atomic uint64_t owed_ns;       // passed without a tick, for perf's first samples to take
    _Atomic uint64_t charged_ns;    // by the ticks whose signals it has had
    uint64_t next_look;
    uint32_t ticks_awake;
    uint32_t waits; // since the last look
    struct rhythm rhythm;
};

// For spinners.h.
struct thread_spin {
    uint16_t clock_readings; // a bit for each recent tick
    uint32_t audit_signals, audit_surprises, audits_passed;
    uint32_t same_stack_ticks, other_stack_ticks;
    uint64_t stack_digest;
    uint64_t unjudged_ns; // sampled by ticks since the last verdict on its turns
    struct turns turns;
};

struct thread_timers {
    int posix_id; // -1 if there is none
    unsigned signal_credit;
    void *_Atomic perf_page; // the event lasts as long as this mapping; any thread may end it
    bool is_denied_perf, may_get_sigio;
    bool is_audited; // its perf signals take no samples
    bool is_perf_ahead;
    bool has_sampled;
    uint64_t perf_period_ns, last_perf_signal;
    uint64_t sample_count, sample_cost_ns;
    uint64_t rest_until, rested_ns;     // after a slow sample; the weight of the signals let pass
    uint64_t last_cpu_ns, last_user_ns; // at its last tick
    // How much of the thread's CPU clock has been recorded or written off. Any thread may settle
    // it.
    _Atomic uint64_t accounted_ns;
    struct thread_step step;
    struct thread_spin spin;
};

// Under the store lock, but for the atomics.
struct thread_wall {
    // Elapsed time that the thread's next tick will find a stack for.
    _Atomic uint64_t running_ns, runnable_ns, stopped_ns;
    uint32_t watch_index; // plus one; 0 while it is not watched
    bool is_blocked;
    uint64_t last_poll, last_cpu_ns, blocked_since;
    uint64_t last_delay_ns;  // the kernel's count of its waits for a CPU
    int64_t unpaid_delay_ns; // how far the runnable time so far falls short of that
    uint64_t known_stacks[THREAD_KNOWN_STACKS]; // digests of stacks that it was seen blocked in
    struct sample blocked;                      // its weight is the time not yet recorded
    frame_t *frames;
};

// A second ring, for samples that are taken with signals open: see record/record.c.
struct lane {
    atomic_bool is_taken;
    frame_t *frames;
    struct ring ring;
};

enum lock_kind {
    LOCK_KIND_MUTEX,
    LOCK_KIND_RWLOCK,
    LOCK_KIND_FUTEX_MUTEX,
    LOCK_KIND_FUTEX_RWLOCK,
    LOCK_KIND_GLOBAL, // an interpreter's
};

// Such a lock goes by the address of its condition variable, made odd as no other lock's is.
static inline uintptr_t global_lock_id(uintptr_t condition)
{
    return condition | 1;
}

static inline bool is_global_lock_id(uintptr_t lock)
{
    return lock & 1;
}

// For contention.h.
struct lock_wait {
    uintptr_t lock;
    enum lock_kind kind;
    bool has_deadline;
    struct registers caller;
    uint64_t start;           // even, and not 0
    struct lock_queue *queue; // or NULL
};

struct lock_taking {
    uintptr_t lock;
    struct registers caller;
};

// The agent's own thread looks at all but the first.
struct thread_locks {
    struct lock_taking recent[1 << RECENT_LOCK_BITS];
    // The start of `wait` while that goes on, plus one once the dump has heard of it. Else 0.
    _Atomic uint64_t ticket;
    struct lock_wait wait;
    uint64_t reported_at;                        // under the store lock
    _Atomic uintptr_t read_held[MAX_READ_LOCKS]; // or 0
};

// For interpreters/. Whoever captures the thread's stack may set the atomics.
struct thread_interpreted {
    uintptr_t handle;        // its pthread_t
    _Atomic uintptr_t state; // where the interpreter's was last found, or 0
    _Atomic uintptr_t owner; // of that state
    _Atomic uint32_t misses; // samples since then that may have called for a search
    _Atomic uint64_t named_at;
    _Atomic uint64_t name[THREAD_GIVEN_NAME_SIZE / sizeof(uint64_t)];
};

// For found_threads.h, under the store lock.
struct thread_finding {
    struct thread *next_alike;
    uint64_t last_roll_call;
    bool is_enlisted, has_ended;
    unsigned calls_without_timer;
    // The thread's own, for altstack.h.
    atomic_bool has_room_for_ticks;
    bool leaves_own_stack, has_switched;
    char *buffers; // NULL between two recordings
    size_t buffers_size;
};

struct thread {
    pid_t tid;
    _Atomic uint32_t vm_tag, user_tag;
    // Open scopes, which may be more than are kept.
    _Atomic unsigned external_depth, async_depth;
    atomic_bool has_samples;
    atomic_bool works_for_agent; // in libc, so that no frame of the agent's shows it
    atomic_bool has_inner_stack; // a coroutine's lies within its own
    uint64_t name_checked_at;
    frame_t *frames; // room for one stack, and as much again to work in
    struct stack_bounds stack;
    struct thread_timers timers;
    struct ring ring;
    struct lane *lane; // NULL unless allocations are recorded
    struct thread_locks locks;
    struct thread_interpreted interpreted;

    struct thread *_Atomic next, *previous; // under the store lock
    atomic_bool is_announced;               // the dump describes it as it is now
    _Atomic uint64_t name[THREAD_NAME_SIZE / sizeof(uint64_t)];
    uint64_t start_time;
    pid_t listed_tid; // in /proc, which may be another pid namespace's; set if the helper needs it
    frame_t routine;  // 0 for the main thread
    struct thread_wall wall;
    struct thread_finding finding;

    void *work_stack_top;
    stack_t signal_stack;      // the agent's, which the kernel knows
    stack_t host_signal_stack; // the host's, which it believes to be installed
    bool host_blocks_tick;     // likewise
    atomic_bool holds_tick;    // during a wait for io_uring; any thread may look

    // From its creator.
    union {
        void *(*posix)(void *);
        int (*c11)(void *);
    } start;
    void *start_argument;
    size_t stack_size;
    uint32_t creation_count;

    // Not cleared, so that they take no memory until they are used.
    frame_t creation_stack[THREAD_MAX_CREATION_FRAMES];
    struct scope externals[MAX_EXTERNAL_SCOPES], asyncs[MAX_ASYNC_SCOPES];
    struct trail trail;
};

// NULL in a thread that the agent does not follow.
extern THREAD_LOCAL struct thread *current_thread;

// NULL if there is no memory.
struct thread *thread_create(void);
void thread_destroy(struct thread *thread);
// In an attached process, a thread outlasts the settings that its ring and frames were sized for.
// So those are mapped apart: the first gives it new ones, and is false if there is no memory.
bool thread_add_buffers(struct thread *thread);
void thread_drop_buffers(struct thread *thread);
// The most frames that a sample can have at the configured depth.
uint32_t thread_max_frames(void);
// Any thread may call these three. A name that an interpreter gives goes before the kernel's.
void thread_set_name(struct thread *thread, const char name[THREAD_NAME_SIZE]);
void thread_give_name(struct thread *thread, const char name[THREAD_GIVEN_NAME_SIZE]);
void thread_get_name(struct thread *thread, char ret[THREAD_GIVEN_NAME_SIZE]);
void thread_read_own_name(struct thread *thread);

// NULL past the last.
static inline struct ring *thread_ring(struct thread *thread, unsigned index)
{
    return index == 0 ? &thread->ring : index == 1 && thread->lane ? &thread->lane->ring : NULL;
}

#define FOR_EACH_RING(ring, thread)                             \
    for (struct ring * (ring) = thread_ring(thread, 0); (ring); \
         (ring) = (ring) == thread_ring(thread, 0) ? thread_ring(thread, 1) : NULL)

// For the id of one of its clocks. Seccomp filters know the calling thread's by 0.
static inline pid_t thread_clock_owner(const struct thread *thread)
{
    return thread == current_thread ? 0 : thread->tid;
}

uint64_t thread_cpu_time(const struct thread *thread);
bool thread_rings_are_empty(struct thread *thread);

// How many are in the list.
unsigned threads_count(void);

// The rest is under the store lock.
struct thread *threads_first(void);
void threads_add(struct thread *thread);
void threads_remove(struct thread *thread);
// A ring and room for a stack, for samples that are not taken by a followed thread for itself.
// NULL if there is no memory, or if there is none yet and `create` is false.
struct thread *threads_spare(bool create);
void threads_drop_spare(void);
// Empties the list, and returns what was its first.
struct thread *threads_take_all(void);
// Destroys all threads but the calling one, and empties its rings and the list.
void threads_after_fork(void);

#define FOR_EACH_THREAD(each) \
    for (struct thread * (each) = threads_first(); (each); (each) = (each)->next)

#endif
