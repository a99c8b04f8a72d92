/* sampler.h: lets a program take samples and tell the profiler what it is doing. C99 and C++11.
 *
 * There is nothing to link. Without the agent (LD_PRELOAD=libsampler.so) every call does nothing
 * and returns 0 or NULL. Every function keeps errno, may be called from any thread and is safe in
 * a signal handler. Null arguments, stale handles and unbalanced calls do no harm. Names are
 * copied, up to 255 bytes.
 */
#ifndef SAMPLER_H
#define SAMPLER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SAMPLER_API_VERSION 1
#define SAMPLER_MAX_FRAMES 255

enum sampler_state {
    SAMPLER_STATE_RUNNING,
    SAMPLER_STATE_SYSTEM_CALL,
    SAMPLER_STATE_BLOCKED,
    SAMPLER_STATE_JIT,
    SAMPLER_STATE_EXTERNAL
};

#define SAMPLER_SAMPLE_FIELDS_                                                          \
    uint64_t timestamp; /* CLOCK_MONOTONIC, in nanoseconds */                           \
    void *pc;                                                                           \
    __extension__ union {                                                               \
        void *tos;                     /* the top stack word, if it points into code */ \
        void *external_callback_entry; /* instead, if has_external_callback */          \
    };                                                                                  \
    const char *vm_tag, *user_tag; /* NULL for none */                                  \
    uint32_t state;                /* enum sampler_state */                             \
    uint8_t has_external_callback;                                                      \
    uint8_t update_stats;    /* 0 while sampling is paused */                           \
    uint8_t truncated_trace; /* the stack has more frames than there was room for */    \
    uint8_t broken_trace;    /* the unwinder gave up before the thread's entry */       \
    uint64_t reserved[8];                                                               \
    uint32_t reserved_word;                                                             \
    uint32_t frames_count;

/* A sample without its stack. */
struct sampler_sample_info {
    SAMPLER_SAMPLE_FIELDS_
};

struct sampler_sample {
    SAMPLER_SAMPLE_FIELDS_
    void *stack[SAMPLER_MAX_FRAMES]; /* innermost first, as from backtrace() */
};

/* The address is module_base + offset. Outside any module, as in JIT code, module_base is NULL. */
struct sampler_frame {
    void *module_base;
    uintptr_t offset;
};

/* Whether a stack shows where the thread left for an external callback, as that callback's entry,
 * even if the callback has no frame of its own to show. */
enum sampler_entry_frame {
    SAMPLER_SKIP_ENTRY_FRAME,
    SAMPLER_INCLUDE_ENTRY_FRAME
};

/* A captured stack; 0 is none. */
typedef uint64_t sampler_async_t;

/* The agent's side of the functions below. Later versions only append to it. */
struct sampler_api {
    uint32_t version, size;
    int (*get_sample)(struct sampler_sample *);
    size_t (*get_stack_sample)(const void *, enum sampler_entry_frame, void **, size_t,
                               struct sampler_sample_info *);
    size_t (*count_frames)(size_t, void *);
    size_t (*collect_frames)(struct sampler_frame *, size_t, size_t, size_t);
    sampler_async_t (*async_capture)(void *);
    void (*async_enter)(sampler_async_t);
    void (*async_leave)(void);
    void (*async_release)(sampler_async_t);
    size_t (*async_extract)(void **, size_t, void **);
    const char *(*set_tag)(const char *);
    const char *(*set_vm_tag)(const char *);
    void (*external_enter)(void *);
    void (*external_leave)(void);
    void (*mark)(const char *);
    uint32_t (*register_class)(const char *);
    void (*record_allocation)(void *, size_t, uint32_t);
    void (*record_free)(void *);
    void (*pause)(void);
    void (*resume)(void);
    void (*flush)(void);
};

#ifndef SAMPLER_AGENT_

#ifdef __cplusplus
#define SAMPLER_NULL_ nullptr
#define SAMPLER_CAST_(type, value) reinterpret_cast<type>(value)
#else
#define SAMPLER_NULL_ NULL
#define SAMPLER_CAST_(type, value) (__extension__(type)(value))
#endif

/* A function's address as a `void *`, which ISO C has no cast for. */
#define SAMPLER_FUNCTION(function) SAMPLER_CAST_(void *, function)

/* One for each program or library, however many of its files include this header. */
struct sampler_link_ {
    const struct sampler_api *api;
    uintptr_t was_tried;
};
extern struct sampler_link_ sampler_link_1_ __attribute__((weak, visibility("hidden")));
struct sampler_link_ sampler_link_1_; /* NOLINT(misc-definitions-in-headers): it is weak */

/* Weak, so that a program that lacks them still links. */
static void *sampler_dlsym_(void *, const char *) __attribute__((weakref("dlsym")));
static char *sampler_dlerror_(void) __attribute__((weakref("dlerror")));

/* Runs ahead of the program's own constructors. A weak reference to the agent would not do: the
 * linker settles that as null in a program that is not position-independent. */
__attribute__((constructor(101))) static void sampler_connect_(void)
{
    typedef const struct sampler_api *(*getter)(uint32_t version);
    void *found;
    if (sampler_link_1_.was_tried || !sampler_dlsym_ || !sampler_dlerror_)
        return;
    sampler_link_1_.was_tried = 1;
    found = sampler_dlsym_(SAMPLER_NULL_, "sampler_get_api");
    if (found)
        sampler_link_1_.api = SAMPLER_CAST_(getter, found)(SAMPLER_API_VERSION);
    /* The first call takes the message, and the second frees it. */
    else if (sampler_dlerror_())
        sampler_dlerror_();
}

/* Always inlined and never a tail call, so that the agent sees the real caller. */
#define SAMPLER_INLINE_ static inline __attribute__((always_inline, unused))
#define SAMPLER_DO_(call)                                                \
    do {                                                                 \
        if (__builtin_expect(sampler_link_1_.api != SAMPLER_NULL_, 0)) { \
            sampler_link_1_.api->call;                                   \
            __asm__ __volatile__("");                                    \
        }                                                                \
    } while (0)
#define SAMPLER_RETURN_(type, none, call)                                \
    do {                                                                 \
        if (__builtin_expect(sampler_link_1_.api != SAMPLER_NULL_, 0)) { \
            type result_ = sampler_link_1_.api->call;                    \
            __asm__ __volatile__("");                                    \
            return result_;                                              \
        }                                                                \
        return none;                                                     \
    } while (0)

/* ---- Samples on demand. They work while sampling is paused, and are not written to the dump. */

/* Describes the calling thread, now. Returns 1, or 0 with no frames in the sample. */
SAMPLER_INLINE_ int sampler_get_sample(struct sampler_sample *sample)
{
    if (sample)
        sample->frames_count = 0;
    SAMPLER_RETURN_(int, 0, get_sample(sample));
}

/* The same from a ucontext_t of the calling thread, such as a signal handler's third argument.
 * Writes up to `limit` frames and returns how many. `info` may be NULL. */
SAMPLER_INLINE_ size_t sampler_get_stack_sample(const void *ucontext,
                                                enum sampler_entry_frame entry_frame, void **frames,
                                                size_t limit, struct sampler_sample_info *info)
{
    if (info)
        info->frames_count = 0;
    SAMPLER_RETURN_(size_t, 0, get_stack_sample(ucontext, entry_frame, frames, limit, info));
}

/* Counts the caller's frame and those above it, after skipping `skip`. Stops short of the first
 * frame in `stop_function`, which may be NULL. */
SAMPLER_INLINE_ size_t sampler_count_frames(size_t skip, void *stop_function)
{
    SAMPLER_RETURN_(size_t, 0, count_frames(skip, stop_function));
}

/* Writes up to `count` frames, after skipping `skip`, from frames[array_offset] on. Returns how
 * many. */
SAMPLER_INLINE_ size_t sampler_collect_frames(struct sampler_frame *frames, size_t array_offset,
                                              size_t count, size_t skip)
{
    SAMPLER_RETURN_(size_t, 0, collect_frames(frames, array_offset, count, skip));
}

/* ---- Async stacks: work shows under the stack that queued it. */

/* Call where work is queued. `function` is what will run, or NULL. Release the result once. */
SAMPLER_INLINE_ sampler_async_t sampler_async_capture(void *function)
{
    SAMPLER_RETURN_(sampler_async_t, 0, async_capture(function));
}

/* Bracket the work, on the thread that runs it. The handle may be released once it is entered. */
SAMPLER_INLINE_ void sampler_async_enter(sampler_async_t stack)
{
    SAMPLER_DO_(async_enter(stack));
}

SAMPLER_INLINE_ void sampler_async_leave(void)
{
    SAMPLER_DO_(async_leave());
}

SAMPLER_INLINE_ void sampler_async_release(sampler_async_t stack)
{
    SAMPLER_DO_(async_release(stack));
}

/* Writes up to `limit` frames of the stack that queued the thread's present work, with a NULL
 * between hops, and its function. Returns how many frames; 0 if there is no such work. */
SAMPLER_INLINE_ size_t sampler_async_extract(void **frames, size_t limit, void **function)
{
    if (function)
        *function = SAMPLER_NULL_;
    SAMPLER_RETURN_(size_t, 0, async_extract(frames, limit, function));
}

/* ---- Tags, per thread. NULL clears one. The result is the tag before, and is valid for good. */

/* Names the work at hand: a request type, a tenant, a query. */
SAMPLER_INLINE_ const char *sampler_set_tag(const char *name)
{
    SAMPLER_RETURN_(const char *, SAMPLER_NULL_, set_tag(name));
}

/* Says what the runtime is doing: collecting, compiling, interpreting. */
SAMPLER_INLINE_ const char *sampler_set_vm_tag(const char *name)
{
    SAMPLER_RETURN_(const char *, SAMPLER_NULL_, set_vm_tag(name));
}

/* ---- External callbacks. Samples between these two show `entry` exactly once, under the caller,
 * even where its code cannot be unwound. Scopes nest. One that longjmp() or an exception passes
 * must still be left. */

SAMPLER_INLINE_ void sampler_external_enter(void *entry)
{
    SAMPLER_DO_(external_enter(entry));
}

SAMPLER_INLINE_ void sampler_external_leave(void)
{
    SAMPLER_DO_(external_leave());
}

/* ---- Records a moment for the timeline. It counts in no total. */
SAMPLER_INLINE_ void sampler_mark(const char *name)
{
    SAMPLER_DO_(mark(name));
}

/* ---- Pools, arenas and collectors. Report every allocation and free: the agent samples them as
 * it does malloc(), when the alloc event is on. */

/* The id for a class of objects. The same name gives the same id. */
SAMPLER_INLINE_ uint32_t sampler_register_class(const char *name)
{
    SAMPLER_RETURN_(uint32_t, 0, register_class(name));
}

/* With a class id of 0, the object goes by its size. */
SAMPLER_INLINE_ void sampler_record_allocation(void *address, size_t size, uint32_t class_id)
{
    SAMPLER_DO_(record_allocation(address, size, class_id));
}

/* Call before the address is handed out again. */
SAMPLER_INLINE_ void sampler_record_free(void *address)
{
    SAMPLER_DO_(record_free(address));
}

/* ---- Control of this process. */

SAMPLER_INLINE_ void sampler_pause(void)
{
    SAMPLER_DO_(pause());
}

SAMPLER_INLINE_ void sampler_resume(void)
{
    SAMPLER_DO_(resume());
}

/* Writes out what every thread has recorded. */
SAMPLER_INLINE_ void sampler_flush(void)
{
    SAMPLER_DO_(flush());
}

#endif

#ifdef __cplusplus
}
#endif

#endif
