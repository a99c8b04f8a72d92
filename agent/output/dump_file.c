#include "output/dump_file.h"

#include "os/clock.h"
#include "os/descriptors.h"
#include "os/log.h"
#include "os/page.h"
#include "os/parcel.h"
#include "os/syscall.h"
#include "output/budget.h"
#include "output/courier.h"
#include "output/paths.h"
#include "output/rotation.h"
#include "store/ledger.h"
#include "store/process.h"

// The file that SAMPLER_OUTPUT names. Rotated files are opened for each write instead, so that no
// idle process holds on to one that was deleted.
static struct {
    int fd; // in the host's table, so it may be anything by now; not positive for none
    struct file_identity behind_fd;
    // An inaccessible mapping. It keeps the run's lock even after the host closes `fd`.
    void *pin;
    // The file that was last used, through `fd` or not.
    struct file_identity identity;
    uint64_t file_id;
} root;
static BULKY char root_path[PATH_MAX];

// The latest that was seen: a process that was idle may start a new file with an older one.
static uint64_t control;

struct request {
    struct dump_header fresh;
    __typeof__(paths_open) *open;
    void (*use)(struct open_dump *, void *);
    void *argument;
    bool root_was_deleted;
    // For run_unseen().
    void (*work)(struct request *);
    int failure;
};

static struct dump_header root_header(void)
{
    const struct run *run = &process.run;
    return (struct dump_header){
        .version = DUMP_VERSION,
        .flags = process.config.rotate_ns ? DUMP_ROTATION_ROOT : 0,
        .run_id = run->id,
        .start_realtime_ns = run->start_realtime_ns,
        .start_monotonic_ns = run->start_monotonic_ns,
        .first_pid = (uint32_t)run->first_pid,
        .control = control,
    };
}

// The processes of a run share its troubles. Whoever gets this lock speaks for those alive.
static bool is_spokesman(const struct open_dump *dump)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = 1, .l_len = 1};
    return !dump || sys(fcntl, dump->fd, F_SETLK, &lock) != -EAGAIN;
}

void dump_file_warn(const struct open_dump *dump, int failure, bool is_quiet)
{
    (!is_quiet && is_spokesman(dump) ? log_warn : log_note)(
        TOPIC_OUTPUT, "cannot write %s: %s; the program runs on, but its profile is incomplete",
        dump_file_path(), claim_failure_text(failure));
}

static bool still_has_fd(struct stat *ret)
{
    return root.fd > 0 && sys_fstat(root.fd, ret) == 0 && is_same_file(root.behind_fd, ret);
}

// Then the host must never have to close the dump itself, so `fd` is a parcel that holds it.
// Only a thread with a table of its own could open one unseen.
static bool keeps_parcel(void)
{
    return process.config.writer == WRITER_THREAD && descriptors_can_leave_host();
}

static void let_go(void)
{
    struct stat status;
    if (still_has_fd(&status))
        sys(close, root.fd);
    root.fd = -1;
}

static void pin(int fd)
{
    if (root.pin)
        sys(munmap, root.pin, page_size);
    long address = fd < 0 ? -1 : sys(mmap, 0, page_size, PROT_NONE, MAP_PRIVATE, fd, 0);
    root.pin = address < 0 ? NULL : (void *)address;
}

static void keep(const struct open_dump *dump)
{
    struct stat status;
    bool is_private = descriptors_are_private();
    if (!keeps_parcel() && !is_private) {
        let_go();
        root.fd = descriptors_copy_high(dump->fd);
        root.behind_fd = identity_of(&dump->status);
    }
    // One that holds a moved file stays, so that the file is let go of when it is deleted.
    int parcel = keeps_parcel() && !still_has_fd(&status) ? parcel_wrap(dump->fd) : -1;
    if (parcel < 0)
        return;
    sys_fstat(parcel, &status);
    root.behind_fd = identity_of(&status);
    root.fd = is_private ? parcel : descriptors_copy_high(parcel);
    if (!is_private)
        sys(close, parcel);
}

static void serve_root(struct request *request, struct open_dump *dump)
{
    bool was_emptied = root.file_id && is_same_file(root.identity, &dump->status);
    if (dump->is_new && (was_emptied || request->root_was_deleted))
        log_warn(TOPIC_RESTART, "%s was %s while it was being written; it starts again from here",
                 root_path, was_emptied ? "emptied" : "deleted");
    root.identity = identity_of(&dump->status);
    root.file_id = dump->header.file_id;
    control = max_u64(control, dump->header.control);
    if (request->use)
        request->use(dump, request->argument);
}

static void open_root(struct request *request)
{
    struct open_dump dump;
    if ((request->failure = request->open(&request->fresh, root_path, &dump)))
        return;
    if (!root.pin || !is_same_file(root.identity, &dump.status))
        pin(dump.fd);
    keep(&dump);
    serve_root(request, &dump);
    sys(close, dump.fd);
}

static void open_rotated(struct request *request)
{
    static uint64_t last_file_id;
    struct open_dump dump;
    if ((request->failure = paths_open(&request->fresh, NULL, &dump)))
        return;
    // Whoever starts a file deletes the old ones, but cannot delete another user's.
    bool prunes =
        dump.is_new || (dump.header.file_id != last_file_id && dump.status.st_uid != sys(geteuid));
    last_file_id = dump.header.file_id;
    if (prunes)
        paths_prune(dump.header.sequence);
    request->use(&dump, request->argument);
    sys(close, dump.fd);
}

// A thread that is started for this is the agent's own, and no timer samples it.
static void run_and_account(void *argument)
{
    struct request *request = argument;
    budget_watch_thread();
    request->work(request);
    budget_leave_thread();
    if (descriptors_are_private() && !process_is_paused())
        ledger.overhead_cpu_ns += clock_read(CLOCK_THREAD_CPUTIME_ID);
}

// Waiting for the other thread is not waiting for the disk.
static int run_unseen(void (*work)(struct request *), struct request *request)
{
    if (descriptors_are_private()) {
        work(request);
        return request->failure;
    }
    request->work = work;
    budget_leave_thread();
    int kept = keeps_parcel() ? dump_file_descriptor() : -1;
    bool has_run = descriptors_run_unseen_with(kept, run_and_account, request);
    budget_watch_thread();
    return has_run ? request->failure : -EMFILE;
}

static int use_kept(struct request *request, struct open_dump *kept)
{
    int failure = claim_refresh(kept, &request->fresh);
    if (!failure)
        serve_root(request, kept);
    return failure;
}

static int use_kept_or_new(struct request *request, struct open_dump *kept)
{
    bool has_moved = paths_has_moved(root_path, identity_of(&kept->status));
    request->root_was_deleted = kept->status.st_nlink == 0;
    if (!has_moved && !request->root_was_deleted) {
        int failure = use_kept(request, kept);
        if (failure != CLAIM_FOREIGN && failure != CLAIM_BUSY)
            return failure;
    }
    int failure = run_unseen(open_root, request);
    if (failure && has_moved && !request->root_was_deleted)
        return use_kept(request, kept);
    // If the new file was opened on another thread, the old descriptor is still there.
    if (!failure && !descriptors_are_private() && !is_same_file(root.identity, &kept->status) &&
        is_same_file(root.behind_fd, &kept->status))
        let_go();
    return failure;
}

static void use_parcel(struct request *request)
{
    int parcel = dump_file_descriptor();
    struct open_dump kept = {.fd = parcel < 0 ? -EBADF : parcel_open(parcel)};
    if (kept.fd == -EAGAIN)
        let_go();
    if (kept.fd < 0) {
        open_root(request);
        return;
    }
    request->failure = sys_fstat(kept.fd, &kept.status);
    if (!request->failure)
        request->failure = use_kept_or_new(request, &kept);
    // The host's copy of the parcel is out of reach, and must not keep the disk's space.
    if (request->root_was_deleted)
        parcel_empty(parcel);
    sys(close, kept.fd);
}

static int use_root(struct request *request)
{
    struct open_dump kept = {.fd = root.fd};
    request->fresh = root_header();
    if (keeps_parcel())
        return run_unseen(use_parcel, request);
    return still_has_fd(&kept.status) ? use_kept_or_new(request, &kept)
                                      : run_unseen(open_root, request);
}

static int use_root_as(enum access access, __typeof__(paths_open) *open)
{
    budget_begin(access);
    int failure = use_root(&(struct request){.open = open});
    budget_end();
    return failure;
}

bool dump_file_begin_run(void)
{
    return use_root_as(ACCESS_WRITE, paths_begin_run) == 0;
}

static int use_rotated(struct request *request)
{
    request->fresh = root_header();
    request->fresh.flags = 0;
    rotation_describe_period(&request->fresh);
    return run_unseen(open_rotated, request);
}

static void use_root_instead(struct open_dump *dump, void *argument)
{
    struct request *rotated = argument;
    (is_spokesman(dump) ? log_warn : log_note)(
        TOPIC_OUTPUT, "cannot rotate %s: %s; some samples go into that file itself",
        dump_file_path(), claim_failure_text(rotated->failure));
    rotated->use(dump, rotated->argument);
}

// What no rotated file can take goes into the root, where it is at least not lost.
static int use_rotated_or_root(struct request *request)
{
    request->failure = use_rotated(request);
    struct request instead = {.open = paths_open, .use = use_root_instead, .argument = request};
    return request->failure ? use_root(&instead) : 0;
}

static int use_courier(struct request *request)
{
    struct open_dump dump = courier_dump();
    request->use(&dump, request->argument);
    return 0;
}

int dump_file_write(void (*use)(struct open_dump *dump, void *argument), void *argument)
{
    struct request request = {.open = paths_open, .use = use, .argument = argument};
    budget_begin(ACCESS_WRITE);
    int failure = (process.is_attached        ? use_courier
                   : process.config.rotate_ns ? use_rotated_or_root
                                              : use_root)(&request);
    budget_end();
    return failure;
}

uint64_t dump_file_control_word(bool is_recent)
{
    if (process.is_attached)
        return courier_control_word();
    if (!is_recent || process.config.rotate_ns)
        use_root_as(ACCESS_POLL, paths_open);
    return control;
}

void dump_file_secure(void)
{
    if (!keeps_parcel() && !descriptors_are_shared() && dump_file_descriptor() < 0)
        dump_file_control_word(false);
}

void dump_file_unwrap(void)
{
    struct stat status;
    if (!keeps_parcel())
        return;
    int fd = still_has_fd(&status) ? parcel_open(root.fd) : -1;
    let_go();
    if (fd < 0)
        return;
    sys_fstat(fd, &status);
    root.fd = descriptors_copy_high(fd);
    root.behind_fd = identity_of(&status);
    sys(close, fd);
}

int dump_file_descriptor(void)
{
    struct stat status;
    return still_has_fd(&status) ? root.fd : -1;
}

const char *dump_file_path(void)
{
    return root_path[0] ? root_path : process.run.path;
}

void dump_file_after_fork(void)
{
    if (paths_are_per_process() || !process.config.follow) {
        let_go();
        pin(-1);
        root.file_id = 0;
    }
}
