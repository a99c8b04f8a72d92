#include "attach/safe_point.h"

#include "attach/backtrace.h"
#include "attach/procfs.h"
#include "base/map.h"

#include <linux/futex.h>
#include <sys/syscall.h>

enum {
    LARGE_TRANSFER = 4096,
    SCAN_STEP = 4096,
    MOST_SCANNED = 64 * 1024,
};

// None of these holds anything of libc's, wherever in it the thread is.
// clang-format off
static const char *const harmless_names[] = {
    "read", "write", "readv", "writev", "pread64", "pwrite64", "recv", "recvfrom", "recvmsg",
    "send", "sendto", "sendmsg", "sendfile", "accept", "accept4", "connect", "socket", "poll",
    "select", "epoll_wait", "epoll_pwait", "epoll_ctl", "open", "openat", "close", "stat", "lstat",
    "fstat", "fstatat", "statx", "lseek", "access", "unlink", "ioctl", "fsync", "mmap", "munmap",
    "mprotect", "madvise", "getpid", "getppid", "kill", "getrandom", "sched_yield", "clock_gettime",
    "clock_nanosleep", "pthread_mutex_lock", "pthread_spin_lock", "syscall",
};
// clang-format on
// These call the program back while they hold something, or while the process ends.
static const char *const ending_names[] = {"fork", "exit", "quick_exit", "abort"};
static const char *const loading_names[] = {"dlopen", "dlmopen", "dlclose"};
static const char *const allocator_names[] = {"malloc",        "calloc",       "realloc",
                                              "free",          "memalign",     "posix_memalign",
                                              "aligned_alloc", "malloc_stats", "malloc_info"};

struct span_list {
    struct span *items;
    size_t count, capacity;
};

struct judge {
    const struct target *target;
    struct unwinder *unwinder;
    struct span_list harmless, ending, loading, allocating;
    struct map string_functions; // where they start
};

static void add_functions(struct span_list *list, const struct library *library,
                          const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        array_push(list, library_find(library, names[i]));
}

static bool list_holds(const struct span_list *list, uint64_t address)
{
    for (size_t i = 0; i < list->count; i++)
        if (span_holds(list->items[i], address))
            return true;
    return false;
}

static void add_string_function(struct judge *judge, uint64_t function)
{
    uint64_t start = unwinder_function_at(judge->unwinder, function);
    if (start)
        map_at(&judge->string_functions, start, 0);
}

// memcpy and its kin have no names there, but they are all that libc picks by the CPU. Where it has
// not picked one for its own use, those who call it show which it is.
static void find_string_functions(struct judge *judge)
{
    static const char *const names[] = {"memcpy", "memmove", "memset"};
    const struct target *target = judge->target;
    const struct library *libc = target->libc;
    struct relocation_list chosen = library_relocations(libc, cpu_facts.indirect_type);
    for (size_t i = 0; i < chosen.count; i++)
        add_string_function(judge, remote_word(libc->tid, libc->bias + chosen.items[i].r_offset));
    for (size_t i = 0; cpu_facts.stub_type && i < COUNT_OF(names); i++) {
        uint64_t function = 0;
        for (const struct library *user = target->libraries.items; user < libc && !function; user++)
            function = library_binding(user, cpu_facts.stub_type, names[i], libc);
        add_string_function(judge, function);
    }
    array_free(&chosen);
}

struct judge *judge_create(const struct target *target)
{
    struct judge *judge = mem_alloc(1, sizeof *judge);
    judge->target = target;
    judge->unwinder = unwinder_create(target);
    add_functions(&judge->harmless, target->libc, harmless_names, COUNT_OF(harmless_names));
    add_functions(&judge->ending, target->libc, ending_names, COUNT_OF(ending_names));
    add_functions(&judge->loading, target->libc, loading_names, COUNT_OF(loading_names));
    for (size_t i = 0; i < target->libraries.count; i++) {
        const struct library *library = &target->libraries.items[i];
        if (library == target->libc || i == 0)
            add_functions(&judge->allocating, library, allocator_names, COUNT_OF(allocator_names));
        else if (library < target->libc && library_find(library, "malloc").start)
            array_push(&judge->allocating, library->extent);
    }
    find_string_functions(judge);
    return judge;
}

void judge_destroy(struct judge *judge)
{
    unwinder_destroy(judge->unwinder);
    array_free(&judge->harmless);
    array_free(&judge->ending);
    array_free(&judge->loading);
    array_free(&judge->allocating);
    map_free(&judge->string_functions);
    free(judge);
}

// Otherwise it has a thread pointer of the program's own making, or borrows another thread's.
static bool is_libcs_thread(const struct target *target, const struct tracee *tracee,
                            pid_t inner_id)
{
    uint64_t descriptor = cpu_thread_descriptor(&tracee->registers, target->descriptor_size);
    pid_t tid;
    return remote_read(target->tid, descriptor + target->tid_offset, &tid, sizeof tid) &&
           tid == inner_id;
}

// The kernel would no longer see that such a sequence was interrupted.
static bool is_in_sequence(const struct target *target, struct tracee *tracee)
{
    struct {
        uint64_t header, start, length;
    } sequence;
    uint64_t area = tracee_sequence_area(tracee);
    uint64_t current = area ? remote_word(target->tid, area + sizeof(uint64_t)) : 0;
    return current && remote_read(target->tid, current, &sequence, sizeof sequence) &&
           cpu_pc(&tracee->registers) - sequence.start < sequence.length;
}

static bool has_room_on_stack(const struct target *target, const struct cpu_registers *registers)
{
    struct cpu_frame frame = cpu_plan_frame(registers, 0, 0);
    return remote_read(target->tid, frame.address, frame.words, frame.size);
}

// libc's own locks wait on a plain futex, and no allocator sleeps in any other way with one held.
static bool is_idle(const struct cpu_registers *registers)
{
    uint64_t operation = cpu_call_argument(registers, 1) & (uint64_t)FUTEX_CMD_MASK;
    return cpu_call_restarts(registers) &&
           (cpu_call_number(registers) != SYS_futex || (uint32_t)operation != FUTEX_WAIT);
}

// No allocator reads or writes so much.
static bool has_moved_much(const struct cpu_registers *registers)
{
    long call = cpu_call_number(registers);
    return (call == SYS_read || call == SYS_write || call == SYS_sendto || call == SYS_recvfrom ||
            call == SYS_getrandom || call == SYS_writev || call == SYS_sendmsg ||
            call == SYS_recvmsg) &&
           cpu_call_result(registers) >= LARGE_TRANSFER;
}

static bool is_systems(const struct target *target, uint64_t address)
{
    const struct library *library = target_library_at(target, address);
    return library && (library == target->libc || library->extent.start == target->vdso);
}

// The frames of libc that are further out have called the program back, and hold nothing.
static bool is_harmless_in_libc(const struct judge *judge, const struct backtrace *backtrace)
{
    size_t count = 0;
    while (count < backtrace->addresses.count &&
           is_systems(judge->target, backtrace->addresses.items[count]))
        count++;
    if (count == 0 || count == backtrace->addresses.count)
        return count == 0;
    uint64_t entered = backtrace->addresses.items[count - 1];
    return !span_holds(judge->target->libc->extent, entered) ||
           list_holds(&judge->harmless, entered) ||
           map_find(&judge->string_functions, unwinder_function_at(judge->unwinder, entered), 0);
}

// A stale word only costs this chance.
static bool may_hold_signal_frame(const struct target *target, uint64_t sp)
{
    uint64_t words[SCAN_STEP / sizeof(uint64_t)];
    uint8_t code[CPU_SIGNAL_RETURN_SIZE];
    for (uint64_t page = sp - sp % SCAN_STEP;
         page < sp + MOST_SCANNED && remote_read(target->tid, page, words, sizeof words);
         page += SCAN_STEP)
        for (size_t i = page < sp ? (sp - page) / sizeof *words : 0; i < COUNT_OF(words); i++)
            if (is_systems(target, words[i]) &&
                remote_read(target->tid, words[i], code, sizeof code) && cpu_is_signal_return(code))
                return true;
    return false;
}

static enum hazard judge_stack(struct judge *judge, const struct cpu_registers *registers)
{
    const struct target *target = judge->target;
    const struct backtrace *backtrace = unwinder_walk(judge->unwinder, registers);
    for (size_t i = 0; i < backtrace->addresses.count; i++) {
        uint64_t address = backtrace->addresses.items[i];
        if (span_holds(target->loader->extent, address))
            return HAZARD_LOADER;
        if (list_holds(&judge->allocating, address))
            return HAZARD_ALLOCATOR;
        if (list_holds(&judge->ending, address))
            return HAZARD_ENDING;
    }
    if (backtrace->has_signal_frame ||
        (!backtrace->is_whole && may_hold_signal_frame(target, cpu_sp(registers))))
        return HAZARD_HANDLER;
    if (is_idle(registers) || has_moved_much(registers))
        return HAZARD_NONE;
    if (target->has_own_malloc)
        return HAZARD_OWN_MALLOC;
    return backtrace->addresses.count && is_harmless_in_libc(judge, backtrace) ? HAZARD_NONE
                                                                               : HAZARD_LIBC;
}

// Another thread that has the list's lock may be waiting for something that this one holds.
enum hazard judge_thread(struct judge *judge, struct tracee *tracee,
                         const struct task_status *status)
{
    const struct target *target = judge->target;
    pid_t inner_id = status->inner_id;
    // That of a fault must find the registers as they are.
    if (status->due_signals)
        return HAZARD_HANDLER;
    if (!is_libcs_thread(target, tracee, inner_id))
        return HAZARD_FOREIGN_THREAD;
    if (tracee->registers.is_in_odd_mode)
        return HAZARD_MODE;
    if (!has_room_on_stack(target, &tracee->registers))
        return HAZARD_FULL_STACK;
    if (target_read_lock(target, target->load_lock).__data.__owner == inner_id ||
        target_read_lock(target, target->list_lock).__data.__lock)
        return HAZARD_LOADER;
    return is_in_sequence(target, tracee) ? HAZARD_SEQUENCE
                                          : judge_stack(judge, &tracee->registers);
}

// With the lock, dlopen() has long since read its return address to learn who calls it.
uint64_t judge_find_way_out_of_loader(struct judge *judge, const struct tracee *tracee,
                                      pid_t inner_id)
{
    if (target_read_lock(judge->target, judge->target->load_lock).__data.__owner != inner_id)
        return 0;
    const struct backtrace *backtrace = unwinder_walk(judge->unwinder, &tracee->registers);
    size_t found = 0, count = 0;
    for (size_t i = 1; i < backtrace->addresses.count; i++)
        if (list_holds(&judge->loading, backtrace->addresses.items[i - 1]) && ++count)
            found = i;
    return count == 1 && backtrace->is_whole ? backtrace->places.items[found] : 0;
}

const char *hazard_text(enum hazard hazard)
{
    static const char *const texts[HAZARD_COUNT] = {
        [HAZARD_NONE] = "in system calls that a stop would cut short, such as a long writev",
        [HAZARD_FOREIGN_THREAD] = "not libc's own",
        [HAZARD_MODE] = "in the CPU's streaming mode, or on a shadow stack",
        [HAZARD_SEQUENCE] = "in a restartable sequence",
        [HAZARD_FULL_STACK] = "at the very end of their stacks",
        [HAZARD_LIBC] = "inside libc, which may hold its locks",
        [HAZARD_ALLOCATOR] = "inside the allocator",
        [HAZARD_OWN_MALLOC] = "never idle, and might have been in the program's own malloc",
        [HAZARD_HANDLER] = "in a signal handler, or may have been",
        [HAZARD_ENDING] = "inside fork, exit or abort",
        [HAZARD_LOADER] = "inside the loader, or kept out of it by another",
    };
    return texts[hazard];
}
