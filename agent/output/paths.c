#include "output/paths.h"

#include "os/clock.h"
#include "os/log.h"
#include "os/page.h"
#include "os/text.h"
#include "output/rotation.h"
#include "store/process.h"

enum {
    SUFFIX_SIZE = 48
};

static struct file_identity first_directory;
// Too large for the stack that they would nest on.
static BULKY char root[PATH_MAX], candidate[PATH_MAX], old[PATH_MAX];

static bool expand_root_of(pid_t pid)
{
    size_t length = 0;
    for (const char *from = process.run.path; *from; length += strlen(root + length)) {
        bool fits = text_skip(&from, "%p")
                        ? text_format(root + length, PATH_MAX - length, "%d", pid)
                        : text_format(root + length, PATH_MAX - length, "%.*s", 1, from++);
        if (!fits)
            return false;
    }
    return length + 2 * (size_t)SUFFIX_SIZE < PATH_MAX;
}

static bool expand_root(void)
{
    return expand_root_of(process.pid);
}

static int stat_directory(struct stat *ret)
{
    expand_root();
    size_t length = strlen(root);
    while (root[length - 1] != '/')
        length--;
    root[length] = '\0';
    return sys_stat(root, 0, ret);
}

void paths_init(void)
{
    struct stat status;
    if (stat_directory(&status) == 0)
        first_directory = identity_of(&status);
}

bool paths_are_per_process(void)
{
    for (const char *at = process.run.path; *at; at++)
        if (at[0] == '%' && at[1] == 'p')
            return true;
    return false;
}

static bool sees_first_directory(void)
{
    struct stat status;
    return stat_directory(&status) == 0 && is_same_file(first_directory, &status);
}

bool paths_has_moved(const char *path, struct file_identity identity)
{
    struct stat status;
    int error = sys_stat(path, AT_SYMLINK_NOFOLLOW, &status);
    return error ? error == -ENOENT && sees_first_directory() : !is_same_file(identity, &status);
}

// Tries ROOT[.SEQUENCE]SUFFIX. What an earlier run left there may move to ROOT.oldSUFFIX.
static int try_name(const struct dump_header *fresh, const char *suffix, bool displaces,
                    char ret_path[PATH_MAX], struct open_dump *ret)
{
    if (!expand_root())
        return -ENAMETOOLONG;
    if (fresh->sequence)
        text_format(candidate, PATH_MAX, "%s.%06lu%s", root, (unsigned long)fresh->sequence,
                    suffix);
    else
        text_format(candidate, PATH_MAX, "%s%s", root, suffix);
    displaces &= !fresh->sequence;
    if (displaces)
        text_format(old, PATH_MAX, "%s.old%s", root, suffix);
    int failure = claim_dump(candidate, displaces ? old : NULL, fresh, ret);
    if (!failure && ret_path)
        text_format(ret_path, PATH_MAX, "%s", candidate);
    return failure;
}

int paths_begin_run(const struct dump_header *fresh, char ret_path[PATH_MAX], struct open_dump *ret)
{
    char suffix[SUFFIX_SIZE];
    int failure = try_name(fresh, "", true, ret_path, ret), refusal = failure;
    text_format(suffix, sizeof suffix, ".pid-%d", process.pid);
    if (failure == CLAIM_BUSY || failure == CLAIM_FOREIGN || failure == -EACCES ||
        failure == -EPERM)
        failure = try_name(fresh, suffix, true, ret_path, ret);
    if (failure) {
        log_warn(TOPIC_OUTPUT, "cannot write %s: %s; the program runs without profiling", root,
                 claim_failure_text(refusal));
        return failure;
    }
    if (refusal) {
        log_warn(TOPIC_SETUP, "cannot use %s: %s; writing %s", root, claim_failure_text(refusal),
                 ret_path);
        size_t length = paths_are_per_process() ? PATH_MAX : strlen(process.run.path);
        if (length < PATH_MAX)
            text_format(process.run.path + length, PATH_MAX - length, "%s", suffix);
    }
    process.run.first_sequence = process.config.rotate_ns ? rotation_last_on_disk(ret_path) + 1 : 0;
    return 0;
}

// A program that was started by exec has no other way to learn that its run is paused.
static uint64_t control_of_first_process(void)
{
    struct dump_header first;
    bool is_known = expand_root_of((pid_t)process.run.first_pid) &&
                    claim_read_header(root, &first) && first.run_id == process.run.id;
    return is_known ? first.control : 0;
}

int paths_open(const struct dump_header *fresh, char ret_path[PATH_MAX], struct open_dump *ret)
{
    char suffix[SUFFIX_SIZE];
    struct dump_header header = *fresh;
    // After chroot() the same path is another place, where nothing of ours belongs.
    if (!sees_first_directory())
        return -ENOENT;
    if (paths_are_per_process() && !header.sequence)
        header.control = max_u64(header.control, control_of_first_process());
    int failure = try_name(&header, "", paths_are_per_process(), ret_path, ret);
    bool is_taken = failure == CLAIM_BUSY || failure == CLAIM_FOREIGN;
    if (failure == -EACCES || (is_taken && header.sequence)) {
        text_format(suffix, sizeof suffix, ".uid-%lu", (unsigned long)sys(geteuid));
        // Its siblings may be making that file too, so only a finished dump is displaced.
        failure = try_name(&header, suffix, false, ret_path, ret);
        if (failure == CLAIM_BUSY)
            failure = try_name(&header, suffix, true, ret_path, ret);
    } else if (is_taken) {
        int refusal = failure;
        text_format(suffix, sizeof suffix, ".pid-%lu", (unsigned long)header.first_pid);
        failure = try_name(&header, suffix, false, ret_path, ret);
        if (!failure && ret->is_new)
            log_warn(TOPIC_RESTART, "cannot use %s any more: %s; writing %s", root,
                     claim_failure_text(refusal), ret_path);
    }
    return failure;
}

void paths_prune(uint32_t newest)
{
    if (expand_root())
        rotation_prune(root, newest);
}
