// Takes a file through all that reads a dump: every event's profile, info, dump, the views of time
// and the exports.
// Mutation would rarely get past the checksums, so they are made right first, unless the input's
// control word is odd. The paths in a dump are looked for under ./root, which is empty.
#include "export/export.h"
#include "format/checksum.h"
#include "fuzz.h"
#include "inspect/info.h"
#include "inspect/samples.h"
#include "views/process_view.h"
#include "views/stall_view.h"

#include <sys/mman.h>
#include <unistd.h>

// A chunk runs up to the next chunk's magic, so that bytes can be inserted and removed.
static void reseal(uint8_t *data, size_t size)
{
    size_t checked = DUMP_CONTROL_OFFSET - sizeof(uint32_t);
    struct writer checksum = {.data = data + checked, .size = sizeof(uint32_t)};
    writer_fixed(&checksum, checksum_of(data, checked), sizeof(uint32_t));
    uint8_t *end = data + size;
    for (uint8_t *chunk = data + DUMP_HEADER_SIZE; end - chunk >= CHUNK_HEADER_SIZE;) {
        uint8_t *payload = chunk + CHUNK_HEADER_SIZE;
        uint8_t *next = memmem(payload, (size_t)(end - payload), CHUNK_MAGIC, CHUNK_MAGIC_SIZE);
        next = next ? next : end;
        chunk_seal(chunk, (uint32_t)(next - payload), chunk[8]);
        chunk = next;
    }
}

static void check_profile(const struct profile *profile, bool has_samples)
{
    uint64_t of_rows = 0, of_samples = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        REQUIRE(row->stack > 0 && row->stack < profile->stacks.count);
        REQUIRE(row->thread < profile->threads.count && row->details[0] < profile->names.count);
        REQUIRE(!__builtin_add_overflow(of_rows, row->amount.weight, &of_rows));
    }
    for (size_t i = 0; i < profile->samples.count; i++)
        of_samples += profile->samples.items[i].weight;
    REQUIRE(of_rows == profile->total.weight && of_rows <= profile->unfiltered_weight);
    REQUIRE(!has_samples || of_samples == of_rows);
}

static void write_outputs(struct recording *recording, const struct profile *profile, size_t choice,
                          FILE *out)
{
    size_t count = 0;
    while (export_formats[count].name)
        count++;
    choice %= count + 2;
    const struct export_format *format = &export_formats[choice < count ? choice : 0];
    if (choice >= count)
        (choice == count ? info_print : info_write_json)(recording, profile, out);
    else if (recording->needs.samples || !format->needs_samples)
        format->write(&(struct export_request){.profiles = {profile},
                                               .profile_count = 1,
                                               .recording = recording},
                      out);
}

static void print_views(struct recording *recording, const struct profile *profile, size_t choice,
                        FILE *out)
{
    struct view_options options = {.by = BY_FUNCTION, .min_percent = (double)(choice % 2)};
    struct view_request request = {profile, &options, .recording = recording};
    struct canvas canvas = {out, .columns = 1 + choice % 120, .rows = 24};
    if (needs_trait(&recording->needs, TRAIT_PROCESS))
        process_tree_print(&request, &canvas);
    if (profile->event == PROFILE_WALL && recording->needs.samples &&
        needs_trait(&recording->needs, TRAIT_THREAD))
        stalls_print(&request, &canvas);
}

static void read_dump(char *path, size_t choice, FILE *out)
{
    struct selection selection = {
        .sysroot = "root",
        .creation_stacks = choice & 1,
        .only_mine = choice % 13 == 0,
        .pid_trees = {&(uint64_t){100}, .count = choice % 17 == 0},
        .from = {.is_set = choice % 5 == 0, .ns = 5 * NS_PER_MS},
        .to = {.is_set = choice % 7 == 0, .ns = 20 * NS_PER_MS},
    };
    struct recording_request request = {
        &path,
        1,
        &selection,
        {.unused_traits = choice % 4 ? 0 : choice / 4 % EVERY_TRAIT, .samples = choice % 4 != 0},
        .window_ns = choice % 11 == 0 ? 10 * NS_PER_MS : 0};
    struct error err;
    struct recording *recording = recording_open(&request, &err);
    for (unsigned event = PROFILE_CPU; recording && event < PROFILE_EVENT_END; event++) {
        struct profile *profile = assessed_profile(recording, event, &err);
        if (!profile)
            continue;
        check_profile(profile, request.needs.samples);
        write_outputs(recording, profile, choice + event, out);
        print_views(recording, profile, choice, out);
        profile_destroy(profile);
    }
    if (recording && choice % 3 == 0)
        samples_write_json(recording, true, out);
    recording_close(recording);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *out;
    if (!out) {
        out = fopen("/dev/null", "we");
        unsetenv("DEBUGINFOD_URLS");
    }
    uint8_t *copy = mem_alloc(size, 1);
    memcpy(copy, data, size);
    if (size >= DUMP_HEADER_SIZE && !(data[DUMP_CONTROL_OFFSET] & 1))
        reseal(copy, size);
    int fd = memfd_create("dump", MFD_CLOEXEC);
    REQUIRE(out && fd >= 0 && write(fd, copy, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    read_dump(path, size, out);
    close(fd);
    free(copy);
    return 0;
}
