#include "attach/script.h"

#include "attach/cpu.h"
#include "attach/procfs.h"
#include "attach/stub.h"
#include "base/clock.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <wchar.h>

#define LOCK_PATIENCE_NS (2 * NS_PER_MS)
#define INT_MASK 0xffffffffULL
#define SIGN_MASK (1ULL << 63)
#define NOT_CALLED (SIGN_MASK | INT_MASK)

enum {
    DATA_SIZE = 32 * 1024,
    STACK_SIZE = 512 * 1024,
    MAX_CALLS = 24,
    PATH_SIZE = 64,
    // New libraries find the agent's __gmon_start__ only in the global scope.
    LOAD_MODE = RTLD_NOW | RTLD_GLOBAL,
};

// Values that are passed around here are the addresses of words in the other process.
struct script {
    const struct target *target;
    uint64_t base; // where `calls` will lie, and `data` behind them
    struct stub_call calls[MAX_CALLS];
    struct buffer data;
    size_t call_count;
    bool has_failed;
    const struct stub_call *locking, *attaching;
    uint64_t attach_point, complaint;
};

static uint64_t address_of(const struct script *s, const void *within_calls)
{
    return s->base + (uint64_t)((const char *)within_calls - (const char *)s->calls);
}

static uint64_t add_data(struct script *s, const void *data, size_t size)
{
    uint64_t address = s->base + sizeof s->calls + s->data.size;
    buffer_append(&s->data, data, size);
    buffer_append(&s->data, &(uint64_t){0}, -size % sizeof(uint64_t));
    return address;
}

static uint64_t word(struct script *s, uint64_t value)
{
    return add_data(s, &value, sizeof value);
}

static uint64_t text(struct script *s, const char *value)
{
    return word(s, add_data(s, value, strlen(value) + 1));
}

static uint64_t result_of(const struct script *s, const struct stub_call *call)
{
    return address_of(s, &call->result);
}

static uint64_t next_call(const struct script *s)
{
    return address_of(s, &s->calls[s->call_count]);
}

static uint64_t in_libc(struct script *s, const char *name)
{
    uint64_t address = library_find(s->target->libc, name).start;
    s->has_failed |= !address;
    return word(s, address);
}

// Unless it is told otherwise, each call is followed by the next.
static struct stub_call *add_call(struct script *s, uint64_t function, const uint64_t arguments[6])
{
    struct stub_call *call = &s->calls[s->call_count++];
    *call = (struct stub_call){.function = function,
                               .result = NOT_CALLED,
                               .if_expected = next_call(s),
                               .otherwise = next_call(s)};
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
        call->arguments[i] = arguments[i] ? arguments[i] : function;
    return call;
}

#define CALL(s, name, ...) add_call(s, in_libc(s, name), (const uint64_t[6]){__VA_ARGS__})

// Returns the place for the call that follows if the result is, or is not, the expected one.
static uint64_t *branch(struct stub_call *call, uint64_t mask, uint64_t expected, bool if_equal)
{
    call->mask = mask;
    call->expected = expected;
    return if_equal ? &call->if_expected : &call->otherwise;
}

// memcpy's symbol is a resolver's.
static struct stub_call *copy(struct script *s, uint64_t to, uint64_t from, size_t size)
{
    return CALL(s, "wmemmove", word(s, to), word(s, from), word(s, size / sizeof(wchar_t)));
}

static uint64_t libc_variable(struct script *s, uint64_t thread_pointer, const char *name)
{
    const struct library *libc = s->target->libc;
    struct relocation_list offsets = library_relocations(libc, cpu_facts.thread_local_type);
    struct span variable = library_find(libc, name);
    uint64_t address = 0;
    for (size_t i = 0; i < offsets.count && !address && variable.end; i++) {
        const Elf64_Rela *offset = &offsets.items[i];
        if (!ELF64_R_SYM(offset->r_info))
            address = thread_pointer + remote_word(libc->tid, libc->bias + offset->r_offset) -
                      (uint64_t)offset->r_addend + variable.start;
    }
    array_free(&offsets);
    s->has_failed |= !address;
    return address;
}

// Returns the place for the call that follows if no such file can be made.
static uint64_t *load_from_memory(struct script *s, uint64_t content, size_t size, uint64_t handle)
{
    uint64_t path = word(s, add_data(s, (const char[PATH_SIZE]){""}, PATH_SIZE));
    struct stub_call *file = CALL(s, "syscall", word(s, SYS_memfd_create), text(s, "libsampler.so"),
                                  word(s, MFD_CLOEXEC));
    uint64_t fd = result_of(s, file);
    struct stub_call *filling =
        CALL(s, "syscall", word(s, SYS_write), fd, word(s, content), word(s, size));
    CALL(s, "snprintf", path, word(s, PATH_SIZE),
         text(s, "/proc/thread-self" ATTACH_PATH_MARK "fd/%d"), fd);
    struct stub_call *loading = CALL(s, "dlopen", path, word(s, LOAD_MODE));
    copy(s, handle, result_of(s, loading), sizeof handle);
    *branch(filling, UINT64_MAX, size, false) = next_call(s);
    CALL(s, "syscall", word(s, SYS_close), fd);
    return branch(file, SIGN_MASK, 0, false);
}

// Returns the word that will hold ATTACH_FUNCTION. `skip` receives the place for the call that
// follows if it cannot be loaded.
static uint64_t load(struct script *s, const struct agent_file *file, uint64_t **skip)
{
    uint64_t handle = word(s, 0), *without_file = NULL, *with_path = NULL;
    if (file->path) {
        struct stub_call *loading = CALL(s, "dlopen", text(s, file->path), word(s, LOAD_MODE));
        handle = result_of(s, loading);
        with_path = branch(loading, UINT64_MAX, 0, false);
    }
    if (file->content.size)
        without_file = load_from_memory(s, s->base + DATA_SIZE, file->content.size, handle);
    if (without_file)
        *without_file = next_call(s);
    struct stub_call *asking = CALL(s, "dlerror", 0);
    s->complaint = add_data(s, (const char[COMPLAINT_SIZE]){""}, COMPLAINT_SIZE);
    CALL(s, "snprintf", word(s, s->complaint), word(s, COMPLAINT_SIZE), text(s, "%s"),
         result_of(s, asking));
    *branch(asking, UINT64_MAX, 0, true) = next_call(s);
    // Only a call can be branched on.
    struct stub_call *checking = CALL(s, "labs", handle);
    skip[0] = branch(checking, UINT64_MAX, 0, true);
    if (with_path)
        *with_path = next_call(s);
    s->attach_point = result_of(s, CALL(s, "dlsym", handle, text(s, ATTACH_POINT)));
    struct stub_call *finding = CALL(s, "dlsym", handle, text(s, ATTACH_FUNCTION));
    skip[1] = branch(finding, UINT64_MAX, 0, true);
    return result_of(s, finding);
}

// The loader's lock is taken first and with a deadline: its holder may be waiting for this thread.
static void compose(struct script *s, const struct script_plan *plan)
{
    const struct target *target = s->target;
    uint64_t error = libc_variable(s, plan->thread_pointer, "errno");
    uint64_t message = libc_variable(s, plan->thread_pointer, "__libc_dlerror_result");
    uint64_t saved_error = word(s, 0), saved_message = word(s, 0), *skips[2] = {0};
    uint64_t until = realtime_now_ns() + LOCK_PATIENCE_NS, lock = word(s, target->load_lock);
    struct timespec deadline = {(time_t)(until / NS_PER_SECOND), (long)(until % NS_PER_SECOND)};
    copy(s, saved_error, error, sizeof(int));
    copy(s, saved_message, message, sizeof message);
    copy(s, message, word(s, 0), sizeof message);
    struct stub_call *locking =
        CALL(s, "pthread_mutex_timedlock", lock, word(s, add_data(s, &deadline, sizeof deadline)));
    s->attach_point = word(s, target->attach_point);
    uint64_t function =
        target->has_agent ? word(s, target->attach_function) : load(s, plan->file, skips);
    s->attaching =
        add_call(s, function,
                 (const uint64_t[6]){word(s, add_data(s, plan->request, sizeof *plan->request))});
    for (size_t i = 0; i < COUNT_OF(skips) && skips[i]; i++)
        *skips[i] = next_call(s);
    CALL(s, "dlerror", 0); // frees the text that the first call gave
    CALL(s, "pthread_mutex_unlock", lock);
    *branch(locking, INT_MASK, 0, false) = next_call(s);
    copy(s, message, saved_message, sizeof message);
    struct stub_call *last = copy(s, error, saved_error, sizeof(int));
    last->if_expected = last->otherwise = 0;
    s->locking = locking;
}

uint64_t script_memory_size(const struct agent_file *file)
{
    return (STUB_RESERVED + DATA_SIZE + file->content.size + STACK_SIZE) / 16 * 16;
}

struct script *script_write(const struct script_plan *plan, uint64_t memory)
{
    struct script *s = mem_alloc(1, sizeof *s);
    const struct buffer *content = &plan->file->content;
    pid_t tid = plan->target->tid;
    *s = (struct script){.target = plan->target, .base = memory + STUB_RESERVED};
    compose(s, plan);
    if (!s->has_failed && sizeof s->calls + s->data.size <= DATA_SIZE &&
        remote_write(tid, s->base, s->calls, sizeof s->calls) &&
        remote_write(tid, s->base + sizeof s->calls, s->data.data, s->data.size) &&
        remote_write(tid, s->base + DATA_SIZE, buffer_text(content), content->size) &&
        remote_write(tid, memory + STUB_FIRST_CALL, &s->base, sizeof s->base))
        return s;
    script_destroy(s);
    return NULL;
}

struct script_outcome script_read_outcome(const struct script *s)
{
    pid_t tid = s->target->tid;
    struct script_outcome outcome = {
        .had_lock = (remote_word(tid, result_of(s, s->locking)) & INT_MASK) == 0,
        .answer = (long)remote_word(tid, result_of(s, s->attaching)),
        .attach_point = remote_word(tid, s->attach_point),
    };
    outcome.has_called = (uint64_t)outcome.answer != NOT_CALLED;
    if (s->complaint)
        remote_text(tid, s->complaint, outcome.complaint, sizeof outcome.complaint);
    return outcome;
}

void script_destroy(struct script *script)
{
    if (script)
        buffer_free(&script->data);
    free(script);
}
