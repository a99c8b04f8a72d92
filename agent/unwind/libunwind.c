#include "unwind/libunwind.h"

#include "os/lock.h"
#include "os/text.h"
#include "unwind/private_library.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY_NAME "libunwind-" ARCH_NAME ".so.8"
#define PREFIXED(name) "_U" ARCH_NAME "_" name

struct libunwind libunwind;
// With its cache off, libunwind locks only its memory pools, briefly and one at a time.
static struct lock pool_lock;
static struct private_library library;
static struct lock start_lock;
static bool has_begun_to_start;
static atomic_int start_error = -ENOENT;

static long succeed(void)
{
    return 0;
}

static long fail(void)
{
    return -1;
}

static int lock_pools(void)
{
    if (libunwind.space)
        lock_acquire(&pool_lock);
    return 0;
}

static int unlock_pools(void)
{
    lock_release(&pool_lock);
    return 0;
}

static int *own_errno(void)
{
    static int unread;
    return &unread;
}

static long own_page_size(void)
{
    return (long)page_size;
}

static long own_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    long result = number == SYS_mmap ? arch_syscall(number, a, b, c, d, e, f) : -1;
    return result < 0 ? -1 : result;
}

static long own_mmap(long address, long size, long protection, long flags, long fd, long offset)
{
    return own_syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}

// Its one allocation is the address space.
static void *own_malloc(size_t size)
{
    return sys_map(size);
}

static void *own_calloc(size_t count, size_t size)
{
    return sys_map(count * size);
}

// The large tables that it clears as it starts are fresh from the kernel, and stay untouched.
static void *own_memset(void *to, int byte, size_t size)
{
    return !libunwind.space && byte == 0 && size > ARCH_MIN_PAGE_SIZE ? to : memset(to, byte, size);
}

// Every other function that it imports serves its own name lookup and local unwinding, and simply
// fails. No variable has a stand-in, but `stderr` is only ever handed to such functions.
static uintptr_t import(const char *name, bool is_variable)
{
    static const struct {
        const char *name;
        const void *function;
    } stand_ins[] = {
        {"memcpy", memcpy},
        {"__memcpy_chk", memcpy},
        {"memset", own_memset},
        {"__memset_chk", own_memset},
        {"malloc", own_malloc},
        {"calloc", own_calloc},
        {"mmap", own_mmap},
        {"mmap64", own_mmap},
        {"syscall", own_syscall},
        {"getpagesize", own_page_size},
        {"sysconf", own_page_size},
        {"__errno_location", own_errno},
        {"pthread_mutex_lock", lock_pools},
        {"pthread_mutex_unlock", unlock_pools},
        {"pthread_mutex_init", succeed},
        {"sigfillset", succeed},
        {"sigprocmask", succeed},
        {"pthread_sigmask", succeed},
        {"mincore", succeed},
    };
    if (is_variable)
        return strcmp(name, "stderr") == 0 ? (uintptr_t)stand_ins : 0;
    for (size_t i = 0; i < sizeof stand_ins / sizeof *stand_ins; i++)
        if (strcmp(stand_ins[i].name, name) == 0)
            return (uintptr_t)stand_ins[i].function;
    return (uintptr_t)fail;
}

int libunwind_map(int fd)
{
    static const char *const paths[] = {
#ifdef LIBUNWIND_DIRECTORY
        LIBUNWIND_DIRECTORY "/" LIBRARY_NAME,
#endif
        "/usr/lib/" ARCH_NAME "-linux-gnu/" LIBRARY_NAME,
        "/usr/lib64/" LIBRARY_NAME,
        "/usr/lib/" LIBRARY_NAME,
        "/usr/local/lib/" LIBRARY_NAME,
    };
    if (library.base)
        return 0;
    has_begun_to_start = false;
    if (fd >= 0)
        return private_library_map(fd, &library);
    int error = -ENOENT;
    for (size_t i = 0; i < sizeof paths / sizeof *paths && error; i++) {
        int result = private_library_open(paths[i], &library);
        error = result == -ENOENT ? error : result;
    }
    return error;
}

static void *find(const char *name, bool *found_all)
{
    const Elf64_Sym *symbol = dynamic_find(&library.dynamic, name);
    *found_all = *found_all && symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
    return symbol ? (void *)(library.dynamic.bias + symbol->st_value) : NULL;
}

static int start(unw_accessors_t *accessors)
{
    if (!private_library_bind(&library, import))
        return -ENOEXEC;
    bool found = true;
    unw_addr_space_t (*create_space)(unw_accessors_t *, int) =
        find(PREFIXED("create_addr_space"), &found);
    int (*set_caching)(unw_addr_space_t, unw_caching_policy_t) =
        find(PREFIXED("set_caching_policy"), &found);
    libunwind.init_remote = find(PREFIXED("init_remote"), &found);
    libunwind.step = find(PREFIXED("step"), &found);
    libunwind.get_reg = find(PREFIXED("get_reg"), &found);
    libunwind.search_table = find(PREFIXED("dwarf_search_unwind_table"), &found);
    if (!found)
        return -ENOEXEC;
    unw_addr_space_t space = create_space(accessors, 0);
    if (!space)
        return -ENOMEM;
    // This is also where libunwind initializes itself.
    set_caching(space, UNW_CACHE_NONE);
    libunwind.space = space;
    return 0;
}

// A fork child whose parent was in the middle of this does without.
int libunwind_start(unw_accessors_t *accessors)
{
    if (!start_error)
        return 0;
    lock_acquire(&start_lock);
    if (library.base && !has_begun_to_start) {
        has_begun_to_start = true;
        start_error = start(accessors);
        if (start_error)
            private_library_unmap(&library);
    }
    lock_release(&start_lock);
    return start_error;
}

void libunwind_after_fork(void)
{
    lock_reset(&start_lock);
    lock_reset(&pool_lock);
}
