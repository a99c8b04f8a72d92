#include "dump/set.h"

#include "base/text.h"

#include <errno.h>
#include <sys/resource.h>

enum {
    // The first files stay open, so that they can be read to their end even if they are moved.
    MAX_OPEN_FILES = 32,
    // A comparison has three sets open, and needs descriptors for binaries too.
    SHARE_OF_DESCRIPTORS = 8,
};

struct identity {
    uint64_t run_id, file_id, device, inode;
};

// A copy of a file is that file again, which only its header can show.
static struct identity identity_of(const struct dump_file *file)
{
    if (file->header_is_lost)
        return (struct identity){.device = file->device, .inode = file->inode};
    return (struct identity){.run_id = file->header.run_id, .file_id = file->header.file_id};
}

static struct dump_set empty_set(void)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t share = limit.rlim_cur / SHARE_OF_DESCRIPTORS;
    return (struct dump_set){.open_files = share < MAX_OPEN_FILES ? share : MAX_OPEN_FILES};
}

static void rest_if_many(struct dump_set *set, size_t index)
{
    if (index >= set->open_files)
        dump_file_rest(&set->files.items[index]);
}

static void find_parts(struct dump_file *file)
{
    dump_file_rewind(file);
    for (struct record record; dump_file_next(file, &record);)
        continue;
}

// The parts whose runs no copy before it has.
static struct part_numbers claim_runs(struct dump_set *set, const struct dump_file *file)
{
    struct part_numbers claimed = {0};
    for (size_t i = 0; i < file->parts.count; i++)
        if (!map_find(&set->copied_runs, file->parts.items[i].header.run_id, 0))
            array_push(&claimed, i);
    for (size_t i = 0; i < file->parts.count; i++)
        map_at(&set->copied_runs, file->parts.items[i].header.run_id, 0);
    return claimed;
}

// Runs may have been appended to either copy. If not, the longer is read, since it may be packed.
static void add_copy(struct dump_set *set, size_t index, struct dump_file *copy)
{
    struct dump_file *known = &set->files.items[index];
    if (copy->device == known->device && copy->inode == known->inode)
        return;
    find_parts(known);
    find_parts(copy);
    for (size_t i = 0; i < known->parts.count; i++)
        map_at(&set->copied_runs, known->parts.items[i].header.run_id, 0);
    bool are_single = known->parts.count == 1 && copy->parts.count == 1;
    print_warning(are_single ? "%s and %s are copies of one dump, which counts once"
                             : "%s and %s have runs in common, which count once",
                  known->path, copy->path);
    if (are_single && copy->size > known->size) {
        struct dump_file shorter = *known;
        *known = *copy;
        *copy = shorter;
    }
    dump_file_rewind(known);

    struct part_numbers claimed = claim_runs(set, copy);
    if (claimed.count) {
        struct dump_file rest;
        dump_file_open_parts(&rest, copy, &claimed, true);
        struct identity identity = {rest.header.run_id, 0, rest.device, rest.inode};
        intern(&set->identities, &identity, sizeof identity);
        array_push(&set->files, rest);
        rest_if_many(set, set->files.count - 1);
    }
    array_free(&claimed);
}

// Takes the file over.
static void add_file(struct dump_set *set, struct dump_file *file)
{
    struct identity identity = identity_of(file);
    size_t index = intern(&set->identities, &identity, sizeof identity);
    if (index == set->files.count) {
        array_push(&set->files, *file);
    } else {
        if (!set->is_following)
            add_copy(set, index, file);
        dump_file_close(file);
    }
    rest_if_many(set, index);
}

// What is no dump, or has just gone, is not a file of the run.
static bool open_candidate(const struct dump_set *set, struct dump_file *file, const char *path)
{
    struct error err;
    if (dump_file_open(file, path, &err))
        return true;
    if (!set->is_following && errno != EINVAL && errno != EISDIR && errno != ENOENT)
        print_warning("%s; any samples in it are left out", err.message);
    return false;
}

static void add_siblings(struct dump_set *set, const char *name, uint64_t run_id)
{
    struct path_list paths = sibling_index_find(&set->siblings, name);
    for (size_t i = 0; i < paths.count; i++) {
        struct dump_file file;
        if (!open_candidate(set, &file, paths.items[i]))
            continue;
        if (file.header.run_id == run_id) {
            add_file(set, &file);
            continue;
        }
        if (file.header_is_lost && !set->is_following)
            print_warning("%s has a damaged header and is left out; name it to have it read",
                          file.path);
        dump_file_close(&file);
    }
}

static bool add_named(struct dump_set *set, const char *name, struct error *err)
{
    struct dump_file file;
    if (!dump_file_open(&file, name, err))
        return false;
    uint64_t run_id = file.header.run_id;
    add_file(set, &file);
    add_siblings(set, name, run_id);
    // A rerun may be unable to move the files of other users along with NAME.
    if (text_ends_with(name, ".old")) {
        char *former = mem_strndup(name, strlen(name) - strlen(".old"));
        add_siblings(set, former, run_id);
        free(former);
    }
    return true;
}

// Earlier runs leave files with other pids behind, so only the latest run's are taken.
static bool add_pattern(struct dump_set *set, const char *name, struct error *err)
{
    struct path_list paths = dump_pattern_paths(name);
    struct dump_header *headers = mem_alloc(paths.count, sizeof *headers), latest = {0};
    for (size_t i = 0; i < paths.count; i++) {
        struct dump_file file;
        if (!open_candidate(set, &file, paths.items[i]))
            continue;
        headers[i] = file.header;
        if (file.header.start_realtime_ns >= latest.start_realtime_ns)
            latest = file.header;
        dump_file_close(&file);
    }
    bool added = latest.version || error_set(err, "%s: no dump has such a name", name);
    for (size_t i = 0; i < paths.count && added; i++)
        if (headers[i].version && headers[i].run_id == latest.run_id)
            added = add_named(set, paths.items[i], err);
    free(headers);
    path_list_free(&paths);
    return added;
}

static bool add_name(struct dump_set *set, const char *name, struct error *err)
{
    return (dump_name_is_pattern(name) ? add_pattern : add_named)(set, name, err);
}

bool dump_set_open(struct dump_set *set, char *const *names, size_t count, struct error *err)
{
    *set = empty_set();
    for (size_t i = 0; i < (count ? count : 1); i++) {
        array_push(&set->names, mem_strdup(count ? names[i] : DEFAULT_DUMP_NAME));
        if (add_name(set, set->names.items[i], err))
            continue;
        if (count == 0 && errno == ENOENT)
            error_set(err, "%s: %s; make one with 'sampler record -- COMMAND', or name a dump",
                      DEFAULT_DUMP_NAME, strerror(ENOENT));
        dump_set_close(set);
        return false;
    }
    sibling_index_free(&set->siblings);
    return true;
}

void dump_set_open_run(struct dump_set *set, const struct dump_run *run)
{
    const struct dump_set *whole = run->set;
    *set = empty_set();
    for (size_t i = 0; i < whole->names.count; i++)
        array_push(&set->names, mem_strdup(whole->names.items[i]));
    for (size_t i = run->first.file; i <= run->last.file; i++) {
        const struct dump_file *source = &whole->files.items[i];
        struct part_numbers numbers = {0};
        size_t end = i == run->last.file ? run->last.part + 1 : source->parts.count;
        for (size_t k = i == run->first.file ? run->first.part : 0; k < end; k++)
            if (source->parts.items[k].header.run_id == run->id)
                array_push(&numbers, k);
        if (numbers.count) {
            struct dump_file file;
            dump_file_open_parts(&file, source, &numbers, false);
            add_file(set, &file);
        }
        array_free(&numbers);
    }
}

struct dump_runs dump_set_runs(const struct dump_set *set)
{
    struct dump_runs runs = {0};
    struct interner ids = {0};
    for (size_t i = 0; i < set->files.count; i++) {
        for (size_t k = 0; k < set->files.items[i].parts.count; k++) {
            const struct dump_part *part = &set->files.items[i].parts.items[k];
            size_t index = intern(&ids, &part->header.run_id, sizeof part->header.run_id);
            array_extend_to(&runs, index + 1);
            struct dump_run *run = &runs.items[index];
            run->last = (struct part_place){i, k};
            if (!run->set)
                run->first = run->last;
            run->set = set;
            run->id = part->header.run_id;
            run->start_realtime_ns = part->header.start_realtime_ns;
            run->has_command |= part->has_command;
            if (part->has_command)
                run->command = part->command;
        }
    }
    interner_free(&ids);
    return runs;
}

void dump_set_close(struct dump_set *set)
{
    for (size_t i = 0; i < set->files.count; i++)
        dump_file_close(&set->files.items[i]);
    for (size_t i = 0; i < set->names.count; i++)
        free(set->names.items[i]);
    array_free(&set->files);
    array_free(&set->names);
    interner_free(&set->identities);
    map_free(&set->copied_runs);
    sibling_index_free(&set->siblings);
    *set = (struct dump_set){0};
}

bool dump_set_next(struct dump_set *set, struct record *ret)
{
    for (; set->current < set->files.count; set->current++) {
        if (dump_file_next(&set->files.items[set->current], ret))
            return true;
        rest_if_many(set, set->current);
    }
    return false;
}

void dump_set_grow(struct dump_set *set)
{
    set->current = 0;
    for (size_t i = 0; i < set->files.count; i++) {
        dump_file_refresh(&set->files.items[i]);
        rest_if_many(set, i);
    }
}

void dump_set_refresh(struct dump_set *set)
{
    set->is_following = true;
    // Pruned files must give their space back. A run's first file stays open for its lock.
    for (size_t i = 0; i < set->files.count; i++)
        if (set->files.items[i].header.sequence && dump_file_is_spent(&set->files.items[i]))
            dump_file_rest(&set->files.items[i]);
    dump_set_grow(set);
    // A name that is between two files now will be there next time.
    struct error ignored;
    for (size_t i = 0; i < set->names.count; i++)
        add_name(set, set->names.items[i], &ignored);
    sibling_index_free(&set->siblings);
}

void dump_set_rewind(struct dump_set *set)
{
    set->current = 0;
    for (size_t i = 0; i < set->files.count; i++)
        dump_file_rewind(&set->files.items[i]);
}

bool dump_set_is_running(struct dump_set *set)
{
    for (size_t i = 0; i < set->files.count; i++)
        if (set->files.items[i].header.sequence == 0 && dump_file_is_locked(&set->files.items[i]))
            return true;
    return false;
}
