#include "output/rotation.h"

#include "os/clock.h"
#include "os/syscall.h"
#include "os/text.h"
#include "output/claim.h"
#include "output/siblings.h"
#include "store/process.h"

enum {
    SEQUENCE_DIGITS = 6,
    WINDOW = 4096, // numbers that one pass over the directory keeps track of
};

void rotation_describe_period(struct dump_header *header)
{
    uint64_t period = process.config.rotate_ns;
    uint64_t elapsed = excess_u64(clock_now(), process.run.start_monotonic_ns);
    header->sequence = (uint32_t)(process.run.first_sequence + elapsed / period);
    // From today's date and not the run's first, as the date may have been set since.
    header->end_realtime_ns = clock_read(CLOCK_REALTIME) + period - elapsed % period;
}

struct scan {
    const char *root;
    uint32_t below; // only lower numbers count
    bool deletes;
    uint32_t highest;
    uint8_t exists[WINDOW / 8]; // bit N stands for the number below - 1 - N
};

static void delete_if_ours(const char *root, const char *suffix, uint32_t sequence)
{
    char path[PATH_MAX];
    struct dump_header header;
    if (text_format(path, sizeof path, "%s%s", root, suffix) && claim_read_header(path, &header) &&
        header.run_id == process.run.id && header.sequence == sequence)
        sys(unlinkat, AT_FDCWD, path, 0);
}

// The name is ROOT.NUMBER, or ROOT.NUMBER.uid-N.
static void visit(const char *suffix, void *argument)
{
    struct scan *scan = argument;
    const char *rest = suffix + 1;
    uint64_t sequence = text_number(&rest, 10);
    bool is_rotated = rest - suffix > SEQUENCE_DIGITS && (!*rest || text_skip(&rest, ".uid-"));
    if (!is_rotated || sequence >= scan->below)
        return;
    scan->highest = (uint32_t)max_u64(scan->highest, sequence);
    uint64_t age = scan->below - 1 - sequence;
    if (age < WINDOW)
        scan->exists[age / 8] |= (uint8_t)(1 << age % 8);
    if (scan->deletes && sequence >= process.run.first_sequence)
        delete_if_ours(scan->root, suffix, (uint32_t)sequence);
}

static void scan_directory(struct scan *scan)
{
    siblings_visit(scan->root, visit, scan);
}

uint32_t rotation_last_on_disk(const char *root)
{
    struct scan scan = {.root = root, .below = INT32_MAX};
    scan_directory(&scan);
    return scan.highest;
}

// Periods in which the whole run was idle or paused have no file, so the files are counted.
static uint32_t oldest_to_keep(const char *root, uint32_t newest)
{
    uint64_t wanted = process.config.keep;
    for (uint32_t below = newest + 1; below > process.run.first_sequence;) {
        struct scan scan = {.root = root, .below = below};
        scan_directory(&scan);
        for (uint32_t age = 0; age < WINDOW; age++)
            if (scan.exists[age / 8] >> age % 8 & 1 && --wanted == 0)
                return below - 1 - age;
        below = (uint32_t)min_u64(excess_u64(below, WINDOW), scan.highest + 1);
    }
    return 0;
}

void rotation_prune(const char *root, uint32_t newest)
{
    uint64_t keep = process.config.keep;
    if (!keep || newest - process.run.first_sequence < keep)
        return;
    struct scan scan = {.root = root, .below = oldest_to_keep(root, newest), .deletes = true};
    if (scan.below > process.run.first_sequence)
        scan_directory(&scan);
}
