#include "dump/set.h"

#include "base/text.h"
#include "dump/names.h"

#include <errno.h>

enum {
    // The first files stay open, so that they can be read to their end even if they are moved.
    MAX_OPEN_FILES = 32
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

static void rest_if_many(struct dump_set *set, size_t index)
{
    if (index >= MAX_OPEN_FILES)
        dump_file_rest(&set->files.items[index]);
}

// Of two copies the longer is read, since it may be packed.
static void choose_copy(struct dump_file *known, struct dump_file *file)
{
    if (file->device == known->device && file->inode == known->inode)
        return;
    print_warning("%s and %s are copies of one dump, which counts once", known->path, file->path);
    if (file->size > known->size) {
        struct dump_file shorter = *known;
        *known = *file;
        *file = shorter;
    }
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
            choose_copy(&set->files.items[index], file);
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
    struct path_list paths = dump_sibling_paths(name);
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
    path_list_free(&paths);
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
    *set = (struct dump_set){0};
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
    return true;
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
}

void dump_set_rewind(struct dump_set *set)
{
    set->current = 0;
    for (size_t i = 0; i < set->files.count; i++)
        dump_file_rewind(&set->files.items[i]);
}

bool dump_set_is_live(struct dump_set *set)
{
    for (size_t i = 0; i < set->files.count; i++)
        if (set->files.items[i].header.sequence == 0 && dump_file_is_locked(&set->files.items[i]))
            return true;
    return false;
}
