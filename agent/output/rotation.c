#include "output/rotation.h"

#include "os/clock.h"
#include "os/syscall.h"
#include "os/text.h"
#include "output/claim.h"
#include "store/process.h"

#include <dirent.h>

enum {
    SEQUENCE_DIGITS = 6
};

uint32_t rotation_sequence_at(uint64_t now)
{
    uint64_t period = process.config.rotate_ns;
    uint64_t elapsed = excess_u64(now, process.run.start_monotonic_ns);
    return period ? (uint32_t)(process.run.first_sequence + elapsed / period) : 0;
}

uint64_t rotation_end_realtime(uint32_t sequence)
{
    uint64_t periods = sequence + 1 - process.run.first_sequence;
    return process.run.start_realtime_ns + periods * process.config.rotate_ns;
}

struct scan {
    const char *root;
    uint32_t below;   // only lower numbers count
    uint32_t highest; // of those
    bool deletes;
};

static void delete_if_ours(const char *root, const char *suffix, uint32_t sequence)
{
    char path[PATH_MAX];
    struct dump_header header;
    if (text_format(path, sizeof path, "%s%s", root, suffix) && claim_read_header(path, &header) &&
        header.run_id == process.run.id && header.sequence == sequence)
        sys(unlinkat, AT_FDCWD, path, 0);
}

// The name is ROOT.NUMBER, or a sibling such as ROOT.NUMBER.uid-N.
static void visit(struct scan *scan, const char *root_name, const char *name)
{
    if (!text_skip(&name, root_name) || *name != '.')
        return;
    const char *rest = name + 1;
    uint64_t sequence = text_number(&rest, 10);
    bool is_rotated = rest - name > SEQUENCE_DIGITS &&
                      (!*rest || text_skip(&rest, ".uid-") || text_skip(&rest, ".pid-"));
    if (!is_rotated || sequence >= scan->below)
        return;
    scan->highest = (uint32_t)max_u64(scan->highest, sequence);
    if (scan->deletes)
        delete_if_ours(scan->root, name, (uint32_t)sequence);
}

static uint32_t scan_directory(struct scan scan)
{
    union {
        char path[PATH_MAX];
        struct dirent64 alignment;
    } buffer;
    const char *name = scan.root + strlen(scan.root);
    while (name[-1] != '/')
        name--;
    text_format(buffer.path, sizeof buffer.path, "%.*s", (int)(name - scan.root), scan.root);
    int fd = sys_open(buffer.path, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return 0;
    for (long size; (size = sys(getdents64, fd, &buffer, sizeof buffer)) > 0;)
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(buffer.path + at);
            visit(&scan, name, entry->d_name);
            at += entry->d_reclen;
        }
    sys(close, fd);
    return scan.highest;
}

uint32_t rotation_last_on_disk(const char *root)
{
    return scan_directory((struct scan){.root = root, .below = INT32_MAX});
}

// Periods in which the whole run was idle have no file, so the newest files may span more numbers
// than are kept. Each pass finds the next older one; many are not worth that, and go by number.
void rotation_prune(const char *root)
{
    enum {
        MAX_PASSES = 16
    };
    uint64_t keep = process.config.keep;
    struct scan scan = {.root = root, .below = rotation_sequence_at(clock_now()) + 1};
    if (!keep || scan.below - process.run.first_sequence <= keep)
        return;
    for (uint64_t pass = 0; pass < min_u64(keep, MAX_PASSES); pass++)
        scan.below = scan_directory(scan);
    scan.below = (uint32_t)excess_u64(scan.below, excess_u64(keep, MAX_PASSES));
    scan.deletes = true;
    scan_directory(scan);
}
