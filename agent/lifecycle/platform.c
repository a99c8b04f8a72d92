#include "lifecycle/platform.h"

#include "lifecycle/child_environment.h"
#include "lifecycle/main_stack.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/next.h"
#include "os/page.h"
#include "os/syscall.h"
#include "os/text.h"
#include "store/process.h"
#include "unwind/cfi.h"
#include "unwind/lookup.h"
#include "unwind/modules.h"
#include "unwind/walk.h"

#include <gnu/libc-version.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

// From here on CPU timers expire on the way back to user mode, and so never interrupt a sleep.
#define OLDEST_KERNEL (5 * 1000 + 10)

enum {
    MAX_COMMAND_LINE = 4096
};

static struct utsname system_names;
static BULKY char executable[PATH_MAX];

static bool kernel_is_recent(void)
{
    const char *release = system_names.release;
    uint64_t major = text_number(&release, 10);
    text_skip(&release, ".");
    return major * 1000 + text_number(&release, 10) >= OLDEST_KERNEL;
}

// A program that needs no library, as Go without cgo, takes our signal and thread pointer for
// itself.
static bool program_uses_libc(void)
{
    for (const Elf64_Dyn *entry = _r_debug.r_map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED)
            return true;
    return false;
}

static void find_executable(void)
{
    // Started through ld.so, which is then what /proc/self/exe names.
    long length = getauxval(AT_BASE)
                      ? sys(readlinkat, AT_FDCWD, "/proc/self/exe", executable, PATH_MAX - 1)
                      : -1;
    const char *given = (const char *)getauxval(AT_EXECFN);
    if (length > 0)
        module_cut_deleted_suffix(executable);
    if (length < 0 && given)
        text_format(executable, sizeof executable, "%s", given);
}

static void never_runs(void)
{
}

static void find_coroutine_root(void)
{
    uintptr_t stack[32];
    ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
    makecontext(&context, never_runs, 0);
    lookup_set_coroutine_root(arch_context_first_return(&context));
}

void platform_load_unwinder(int fd)
{
    int error = cfi_init(fd, !process_is_first() && !process.is_attached);
    __typeof__(log_warn) *say = process_is_first() ? log_warn : log_note;
    if (error == -ENOEXEC)
        say(TOPIC_SETUP,
            "the agent does not understand this build of libunwind, so many stacks "
            "will be broken; install your distribution's libunwind8, or a newer Sampler");
    else if (error)
        say(TOPIC_SETUP,
            "cannot load libunwind (%s), so many stacks will be broken; install libunwind8",
            text_of_error(error));
}

bool platform_init(void)
{
    child_environment_init();
    struct loader_facts facts = {
        .find_object = (find_object_fn *)first_definition("_dl_find_object").address,
        .loader_base = _r_debug.r_ldbase,
        .vdso_base = getauxval(AT_SYSINFO_EHDR),
        .main_segments = getauxval(AT_PHDR),
        .main_segment_count = getauxval(AT_PHNUM),
        .main_path = executable,
    };
    sys(uname, &system_names);
    if (!facts.find_object || !kernel_is_recent()) {
        log_warn(TOPIC_SETUP,
                 "needs glibc 2.35 and Linux 5.10, but this is glibc %s on Linux %s; the program "
                 "runs without profiling",
                 gnu_get_libc_version(), system_names.release);
        return false;
    }
    clock_use_vdso(facts.vdso_base);
    find_executable();
    if (!program_uses_libc()) {
        if (process_is_first())
            log_warn(
                TOPIC_SETUP,
                "%s does not use libc, so it runs without profiling; link Go programs with cgo",
                executable);
        return false;
    }
    if (!modules_init(&facts)) {
        log_warn(TOPIC_SETUP, "out of memory; the program runs without profiling");
        return false;
    }
    walk_set_process_entry(main_stack_entry());
    find_coroutine_root();
    return true;
}

void platform_describe_program(struct bytes given)
{
    static BULKY uint8_t command_line[MAX_COMMAND_LINE];
    struct writer w = {.data = command_line, .size = sizeof command_line};
    if (given.data)
        writer_append(&w, given);
    for (char **arguments = main_stack_arguments(); !given.data && *arguments && w.offset < w.size;
         arguments++) {
        size_t length = min_u64(strlen(*arguments), w.size - w.offset - 1);
        writer_append(&w, (struct bytes){(const uint8_t *)*arguments, length});
        writer_byte(&w, 0);
    }
    process.record.command_line = (struct bytes){command_line, w.offset};
    process.record.executable = bytes_of_text(executable);
    process.record.host_name = bytes_of_text(system_names.nodename);
    process.record.machine = ARCH_MACHINE;
}
