#include "lifecycle/process.h"

#include "events/alloc.h"
#include "events/contention.h"
#include "events/helper_thread.h"
#include "events/wall_watch.h"
#include "lifecycle/bound_threads.h"
#include "lifecycle/confinement.h"
#include "lifecycle/ending.h"
#include "lifecycle/environment.h"
#include "lifecycle/image.h"
#include "lifecycle/inherited_filter.h"
#include "lifecycle/main_stack.h"
#include "lifecycle/own_thread.h"
#include "lifecycle/platform.h"
#include "lifecycle/threads.h"
#include "os/clock.h"
#include "os/descriptors.h"
#include "os/log.h"
#include "os/next.h"
#include "os/shelter.h"
#include "output/dump_file.h"
#include "output/flush.h"
#include "output/paths.h"
#include "signals/tick_signal.h"
#include "store/generated.h"
#include "store/process.h"
#include "timer/perf_timer.h"
#include "unwind/libunwind.h"
#include "unwind/modules.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/single_threaded.h>
#include <unistd.h>

// Unlike the active flag, fork() does not wipe this.
static bool is_profiling;

static void begin_image(uint64_t flags)
{
    image_begin(flags, NULL);
    process_set_active(true);
}

struct start {
    bool is_first_process, has_dump;
    uint64_t thread_cpu_ns;
};

static void open_dump_and_begin(void *argument)
{
    struct start *start = argument;
    store_lock();
    paths_init();
    start->has_dump = !start->is_first_process || dump_file_begin_run();
    start->thread_cpu_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
    if (start->has_dump)
        begin_image(0);
    store_unlock();
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    lifecycle_end(END_EXIT, status);
}

static void at_quick(void)
{
    lifecycle_end(END_IMMEDIATE_EXIT, 0);
}

static void start_agent(void)
{
    struct start start = {0};
    process.pid = (pid_t)sys(getpid);
    const char *is_single_threaded = RECENT(__libc_single_threaded);
    descriptors_set_shared(!is_single_threaded || !*is_single_threaded);
    if (environment_read(&start.is_first_process) && platform_init() && threads_init()) {
        platform_load_unwinder(-1);
        image_adopt_settings();
        platform_describe_program((struct bytes){0});
        shelter_run(open_dump_and_begin, &start);
    }
    if (start.is_first_process) {
        process.run.id = start.has_dump ? process.run.id : 0;
        environment_publish_run();
    }
    if (!start.has_dump)
        return;
    is_profiling = true;
    tick_signal_claim();
    perf_timer_init();
    inherited_filter_check_perf(process.config.timer == TIMER_PERF ||
                                (perf_timer_is_wanted() && process.period_ns < process.tick_ns));
    // Registered before the loader's own exit handler, so this runs after all destructors.
    on_exit(at_exit, NULL);
    at_quick_exit(at_quick);
    pthread_atfork(NULL, NULL, lifecycle_after_fork);
    helper_thread_init();
    // Last, or a tick would show those calls as the host's.
    struct thread *thread = thread_create();
    if (thread) {
        thread->stack = sys(gettid) == process.pid ? main_stack_bounds() : (struct stack_bounds){0};
        threads_begin(thread, start.thread_cpu_ns);
    }
    lifecycle_resume_own_thread();
    log_debug("process %d: sampling at %lu Hz into %s", process.pid, process.record.requested_hz,
              dump_file_path());
}

// Two copies would each pass the other's signals on, for ever.
static bool is_first_copy(void)
{
    const struct link_map *first = first_definition("sampler_get_api").owner;
    return !first || first->l_ld == _DYNAMIC;
}

bool lifecycle_start(void)
{
    static atomic_bool was_tried;
    // Before libc has set `environ`, it is too early.
    if (!atomic_load(&was_tried) && environ && !process.is_attached &&
        !atomic_exchange(&was_tried, true)) {
        int saved_errno = errno;
        page_init(getauxval(AT_PAGESZ));
        arch_init(getauxval);
        if (!getauxval(AT_SECURE) && is_first_copy() && inherited_filter_read())
            start_agent();
        errno = saved_errno;
    }
    return process_is_active();
}

static void begin_child(void *unused)
{
    (void)unused;
    struct thread *thread = current_thread;
    store_lock_after_fork();
    store_lock();
    descriptors_set_shared(false);
    libunwind_after_fork();
    modules_after_fork();
    generated_after_fork();
    threads_after_fork();
    helper_thread_after_fork();
    wall_watch_after_fork();
    alloc_after_fork();
    contention_after_fork();
    flush_after_fork();
    is_profiling = process.config.follow;
    if (is_profiling)
        begin_image(PROCESS_FORKED);
    if (is_profiling && thread) {
        thread->routine = 0;
        thread->creation_count = 0;
        thread->name_checked_at = 0;
        thread->has_samples = thread->is_announced = false;
        threads_enlist(thread, 0);
    }
    store_unlock();
}

void lifecycle_after_fork(void)
{
    bound_threads_after_fork();
    is_profiling &= !agent_has_stepped_aside();
    pid_t pid = is_profiling ? (pid_t)sys(getpid) : 0;
    if (!is_profiling || (pid == process.pid && process_is_active()))
        return;
    process_set_active(false);
    process.pid = pid;
    shelter_run(begin_child, NULL);
}

// Another library's atfork handler may run before ours.
void lifecycle_catch_up_with_fork(void)
{
    if (is_profiling && !*process.is_active && sys(getpid) != process.pid)
        lifecycle_after_fork();
}

bool lifecycle_before_clone(unsigned long flags)
{
    if (flags & CLONE_FILES)
        descriptors_set_shared(true);
    return !(flags & (CLONE_VM | CLONE_FILES | CLONE_SETTLS));
}

void lifecycle_before_new_thread(void)
{
    lifecycle_catch_up_with_fork();
    if (lifecycle_start())
        lifecycle_before_confinement();
    descriptors_set_shared(true);
}

void lifecycle_after_new_thread(void)
{
    if (!process_is_active())
        return;
    tick_signal_claim();
    if (helper_thread_see_new_thread())
        lifecycle_resume_own_thread();
}
