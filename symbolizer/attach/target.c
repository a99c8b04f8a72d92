#include "attach/target.h"

#include "attach/cpu.h"
#include "attach/procfs.h"
#include "attach/stub.h"
#include "config/attach.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#define RESTART_REMEDY "; perf can profile it"

enum {
    MAX_LIBRARIES = 1 << 14,
    LOCK_COUNT = 3,
    MAX_LOADER_STATE = 16384,
};

static uint64_t auxiliary_value(const struct buffer *vector, uint64_t type)
{
    for (size_t at = 0; at + sizeof(Elf64_auxv_t) <= vector->size; at += sizeof(Elf64_auxv_t)) {
        Elf64_auxv_t entry;
        memcpy(&entry, vector->data + at, sizeof entry);
        if (entry.a_type == type)
            return entry.a_un.a_val;
    }
    return 0;
}

static bool is_foreign_program(pid_t tid)
{
    Elf64_Ehdr header = {0};
    int fd = open(procfs_path(tid, "exe").text, O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && read(fd, &header, sizeof header) == sizeof header;
    if (fd >= 0)
        close(fd);
    return is_read &&
           (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != cpu_facts.machine);
}

static void read_libraries(struct target *target, uint64_t debug, uint64_t program)
{
    struct link_map map;
    uint64_t next = remote_word(target->tid, debug + offsetof(struct r_debug, r_map));
    for (unsigned steps = 0;
         steps < MAX_LIBRARIES && remote_read(target->tid, next, &map, sizeof map); steps++) {
        struct library library;
        if (library_read(&library, target->tid, map.l_addr ? map.l_addr : program) || !steps)
            array_push(&target->libraries, library);
        next = (uintptr_t)map.l_next;
    }
}

static void tell_libraries_apart(struct target *target, uint64_t loader)
{
    for (size_t i = 0; i < target->libraries.count; i++) {
        const struct library *library = &target->libraries.items[i];
        if (library->extent.start == loader)
            target->loader = library;
        if (!target->libc && library_find(library, "gnu_get_libc_version").start)
            target->libc = library;
        if (!target->has_agent && library_find(library, "sampler_get_api").start) {
            target->has_agent = true;
            target->attach_point = library_find(library, ATTACH_POINT).start;
            target->attach_function = library_find(library, ATTACH_FUNCTION).start;
        }
    }
}

// They are the first two of the only three recursive mutexes in a row in the loader's state.
static bool find_locks(struct target *target)
{
    struct span state = library_find(target->loader, "_rtld_global");
    uint8_t bytes[MAX_LOADER_STATE];
    pthread_mutex_t locks[LOCK_COUNT];
    size_t size = state.end - state.start;
    if (size > sizeof bytes || !remote_read(target->tid, state.start, bytes, size))
        return false;
    for (size_t at = 0; at + sizeof locks <= size; at += sizeof(uint64_t)) {
        memcpy(locks, bytes + at, sizeof locks);
        bool are_locks = true;
        for (size_t i = 0; i < LOCK_COUNT; i++)
            are_locks &= locks[i].__data.__kind == PTHREAD_MUTEX_RECURSIVE &&
                         !locks[i].__data.__list.__prev && !locks[i].__data.__list.__next;
        if (are_locks) {
            target->load_lock = state.start + at;
            target->list_lock = target->load_lock + sizeof(pthread_mutex_t);
            return true;
        }
    }
    return false;
}

// These are there for debuggers. The second is a field's width, its count and its offset.
static bool find_descriptor(struct target *target)
{
    uint64_t size = library_find(target->libc, "_thread_db_sizeof_pthread").start;
    uint64_t tid = library_find(target->libc, "_thread_db_pthread_tid").start;
    return remote_read(target->tid, size, &target->descriptor_size, sizeof(uint32_t)) &&
           remote_read(target->tid, tid + 2 * sizeof(uint32_t), &target->tid_offset,
                       sizeof(uint32_t));
}

// Only what was loaded before the loader's own place in the list is sure to stay.
static bool find_spare_code(struct target *target)
{
    for (const struct library *library = target->loader; !target->spare_code; library--) {
        target->spare_code = library_spare_code(library, (size_t)(stub_end - stub_start));
        if (library == target->libraries.items)
            break;
    }
    return target->spare_code;
}

static bool check_glibc(struct target *target, struct error *why)
{
    if (!library_find(target->libc, "_dl_find_object").start &&
        !library_find(target->loader, "_dl_find_object").start)
        return error_set(why, "its glibc is too old; the agent needs 2.35 or later" RESTART_REMEDY);
    if (!find_locks(target) || !find_descriptor(target) || !target->libraries.items->extent.end)
        return error_set(why, "its glibc or its loader is not understood; start it with 'sampler "
                              "record COMMAND' instead");
    if (!find_spare_code(target) || !cpu_can_run_stub())
        return error_set(why, "there is no place for the instructions that load the agent; start "
                              "it with 'sampler record COMMAND' instead");
    target->has_own_malloc = library_find(target->libraries.items, "malloc").start;
    return true;
}

static enum target_fit read_program(struct target *target, const struct buffer *vector,
                                    struct error *why)
{
    uint64_t program = auxiliary_value(vector, AT_PHDR) & -(uint64_t)getpagesize();
    uint64_t base = auxiliary_value(vector, AT_BASE);
    struct library loader;
    target->vdso = auxiliary_value(vector, AT_SYSINFO_EHDR);
    target->birthmark_address = auxiliary_value(vector, AT_RANDOM);
    target->birthmark = remote_word(target->tid, target->birthmark_address);
    // Without a base, the program is static or is the loader itself.
    if (!library_read(&loader, target->tid, base ? base : program))
        return TARGET_IS_NOT_READY;
    if (!library_find(&loader, "_rtld_global").start) {
        error_set(why, "%s" RESTART_REMEDY,
                  !base ? "it is statically linked, so it cannot load the agent"
                  : library_find(&loader, "_dl_debug_addr").start
                      ? "it uses musl, and the agent needs glibc"
                      : "it does not use glibc, which the agent needs");
        return TARGET_IS_UNFIT;
    }
    read_libraries(target, library_find(&loader, "_r_debug").start, base ? program : 0);
    tell_libraries_apart(target, loader.extent.start);
    if (!target->libc || !target->loader) {
        error_set(why, "it has not loaded libc, which the agent needs" RESTART_REMEDY);
        return TARGET_IS_NOT_READY;
    }
    return check_glibc(target, why) ? TARGET_FITS : TARGET_IS_UNFIT;
}

enum target_fit target_read(struct target *ret, pid_t pid, struct error *why)
{
    *ret = (struct target){.pid = pid, .tid = procfs_live_thread(pid)};
    error_set(why, "its program cannot be read");
    if (is_foreign_program(ret->tid)) {
        error_set(why, "it is built for another word size or CPU" RESTART_REMEDY);
        return TARGET_IS_UNFIT;
    }
    struct buffer vector = {0};
    procfs_read(ret->tid, "auxv", &vector);
    enum target_fit fit = read_program(ret, &vector, why);
    buffer_free(&vector);
    return fit == TARGET_IS_UNFIT && !target_is_unchanged(ret) ? TARGET_IS_NOT_READY : fit;
}

void target_free(struct target *target)
{
    array_free(&target->libraries);
}

bool target_is_unchanged(const struct target *target)
{
    uint64_t birthmark;
    return remote_read(target->tid, target->birthmark_address, &birthmark, sizeof birthmark) &&
           birthmark == target->birthmark;
}

const struct library *target_library_at(const struct target *target, uint64_t address)
{
    for (size_t i = 0; i < target->libraries.count; i++)
        if (span_holds(target->libraries.items[i].extent, address))
            return &target->libraries.items[i];
    return NULL;
}

pthread_mutex_t target_read_lock(const struct target *target, uint64_t address)
{
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    remote_read(target->tid, address, &lock, sizeof lock);
    return lock;
}
