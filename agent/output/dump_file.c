#include "output/dump_file.h"

#include "os/clock.h"
#include "os/descriptors.h"
#include "os/log.h"
#include "os/syscall.h"
#include "output/paths.h"
#include "output/rotation.h"
#include "store/process.h"

struct kept_file {
    int fd; // in the host's table, so it may be anything by now; not positive for none
    struct file_identity identity; // of the file behind `fd`
    uint32_t fd_sequence;
    bool cannot_reopen; // so stay with `fd`, wherever the file goes
    // An inaccessible mapping. It keeps the run's lock even after the host closes `fd`.
    void *pin;
    // The file that was last used, through `fd` or not.
    uint64_t file_id;
    char path[PATH_MAX];
};

struct request {
    enum dump_role role;
    struct dump_header fresh;
    __typeof__(paths_open) *open;
    void (*use)(struct open_dump *, void *);
    void *argument;
    int failure;
};

static struct kept_file files[DUMP_ROLES];
static uint64_t control;

static struct request request_for(enum dump_role role)
{
    const struct run *run = &process.run;
    uint32_t sequence = role == DUMP_ROTATED ? rotation_sequence_at(clock_now()) : 0;
    struct dump_header fresh = {
        .version = DUMP_VERSION,
        .flags = process.config.rotate_ns && !sequence ? DUMP_ROTATION_ROOT : 0,
        .run_id = run->id,
        .start_realtime_ns = run->start_realtime_ns,
        .start_monotonic_ns = run->start_monotonic_ns,
        .end_realtime_ns = sequence ? rotation_end_realtime(sequence) : 0,
        .first_pid = (uint32_t)run->first_pid,
        .sequence = sequence,
        .control = control,
    };
    return (struct request){.role = role, .fresh = fresh, .open = paths_open};
}

// The processes of a run share its troubles. Whoever gets this lock speaks for those alive.
static bool is_spokesman(const struct open_dump *dump)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = 1, .l_len = 1};
    return !dump || sys(fcntl, dump->fd, F_SETLK, &lock) != -EAGAIN;
}

void dump_file_warn(const struct open_dump *dump, int failure)
{
    (is_spokesman(dump) ? log_warn : log_note)(
        TOPIC_OUTPUT, "cannot write %s: %s; the program runs on, but its profile is incomplete",
        dump_file_path(), claim_failure_text(failure));
}

static void warn_of_loss(const struct kept_file *file, const char *what)
{
    log_warn(TOPIC_OUTPUT, "%s was %s while it was being written; it starts again from here",
             file->path, what);
}

static bool still_has_fd(const struct kept_file *file, struct stat *ret)
{
    return file->fd > 0 && sys_fstat(file->fd, ret) == 0 && is_same_file(file->identity, ret);
}

static void let_go(struct kept_file *file)
{
    struct stat status;
    if (still_has_fd(file, &status))
        sys(close, file->fd);
    file->fd = -1;
}

static void pin(struct kept_file *file, int fd)
{
    if (file->pin)
        sys(munmap, file->pin, ARCH_PAGE_SIZE);
    long address = fd < 0 ? -1 : sys(mmap, 0, ARCH_PAGE_SIZE, PROT_NONE, MAP_PRIVATE, fd, 0);
    file->pin = address < 0 ? NULL : (void *)address;
}

static void serve(struct request *request, struct open_dump *dump)
{
    struct kept_file *file = &files[request->role];
    file->file_id = dump->header.file_id;
    if (request->role == DUMP_ROOT)
        control = dump->header.control;
    if (request->use)
        request->use(dump, request->argument);
}

static void open_and_serve(void *argument)
{
    struct request *request = argument;
    struct kept_file *file = &files[request->role];
    struct open_dump dump;
    if ((request->failure = request->open(&request->fresh, file->path, &dump)))
        return;
    bool is_another = dump.header.file_id != file->file_id;
    if (is_another && request->role == DUMP_ROOT)
        pin(file, dump.fd);
    if (!descriptors_are_private()) {
        let_go(file);
        file->fd = descriptors_copy_high(dump.fd);
        file->identity = identity_of(&dump.status);
        file->fd_sequence = dump.header.sequence;
        file->cannot_reopen = false;
    }
    serve(request, &dump);
    sys(close, dump.fd);
    if (is_another && request->role == DUMP_ROTATED)
        paths_prune();
}

static int serve_kept(struct request *request, struct open_dump *dump)
{
    if (dump->status.st_size < DUMP_HEADER_SIZE)
        warn_of_loss(&files[request->role], "emptied");
    int failure = claim_refresh(dump, &request->fresh);
    if (!failure)
        serve(request, dump);
    return failure;
}

static int carry_out(struct request *request)
{
    struct kept_file *file = &files[request->role];
    struct open_dump kept = {.fd = file->fd};
    bool has_fd = still_has_fd(file, &kept.status);
    bool is_usable = has_fd && file->fd_sequence == request->fresh.sequence;
    bool is_deleted = is_usable && kept.status.st_nlink == 0;
    if (is_usable && (file->cannot_reopen || !paths_has_moved(file->path, file->identity))) {
        if (is_deleted)
            dump_file_warn(&kept, -ENOENT);
        int failure = serve_kept(request, &kept);
        if (failure != CLAIM_FOREIGN && failure != CLAIM_BUSY)
            return failure;
        is_usable = false;
    }
    if (!descriptors_run_unseen(open_and_serve, request))
        request->failure = -EMFILE;
    if (request->failure && is_usable && !is_deleted) {
        file->cannot_reopen = true;
        return serve_kept(request, &kept);
    }
    if (!request->failure && is_deleted)
        warn_of_loss(file, "deleted");
    // If the new file was opened on another thread, the old descriptor is still there.
    struct stat status;
    if (has_fd && !descriptors_are_private() && still_has_fd(file, &status) &&
        is_same_file(identity_of(&kept.status), &status))
        let_go(file);
    return request->failure;
}

bool dump_file_begin_run(void)
{
    struct request request = request_for(DUMP_ROOT);
    request.open = paths_begin_run;
    return carry_out(&request) == 0;
}

int dump_file_write(void (*use)(struct open_dump *dump, void *argument), void *argument)
{
    int failure = -ENOENT;
    // What no rotated file can take goes into the root, where it is at least not lost.
    for (int role = process.config.rotate_ns ? DUMP_ROTATED : DUMP_ROOT; failure && role >= 0;
         role--) {
        struct request request = request_for((enum dump_role)role);
        request.use = use;
        request.argument = argument;
        failure = carry_out(&request);
        if (failure && role == DUMP_ROTATED && failure != -EMFILE)
            log_warn(TOPIC_OUTPUT, "cannot rotate %s: %s; this process writes to that file itself",
                     dump_file_path(), claim_failure_text(failure));
    }
    return failure;
}

uint64_t dump_file_control_word(bool is_recent)
{
    if (!is_recent || process.config.rotate_ns) {
        struct request request = request_for(DUMP_ROOT);
        carry_out(&request);
    }
    return control;
}

void dump_file_secure(void)
{
    struct stat status;
    if (!descriptors_are_shared() && !still_has_fd(&files[DUMP_ROOT], &status))
        dump_file_control_word(false);
}

void dump_file_descriptors(int ret[DUMP_ROLES])
{
    struct stat status;
    for (int role = 0; role < DUMP_ROLES; role++)
        ret[role] = still_has_fd(&files[role], &status) ? files[role].fd : -1;
}

const char *dump_file_path(void)
{
    return files[DUMP_ROOT].path[0] ? files[DUMP_ROOT].path : process.run.path;
}

void dump_file_after_fork(void)
{
    for (int role = 0; role < DUMP_ROLES && (paths_are_per_process() || !process.config.follow);
         role++) {
        let_go(&files[role]);
        pin(&files[role], -1);
    }
}
