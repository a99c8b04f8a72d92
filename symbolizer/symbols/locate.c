#include "symbols/locate.h"

#include "base/arena.h"
#include "symbols/debuginfod.h"
#include "symbols/paths.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <unistd.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

// Paths to try, in order.
struct candidates {
    struct text_list paths;
    struct arena arena;
};

#define add_candidate(candidates, ...) \
    array_push(&(candidates)->paths, arena_printf(&(candidates)->arena, __VA_ARGS__))

static void candidates_free(struct candidates *candidates)
{
    array_free(&candidates->paths);
    arena_free(&candidates->arena);
}

static const char *sysroot_of(const struct search *search)
{
    return search->options->sysroot ? search->options->sysroot : "";
}

static const char *slash_before(const char *path)
{
    return path[0] == '/' ? "" : "/";
}

static char *fetch(const struct search *search, enum debuginfod_kind kind, struct bytes build_id)
{
    return debuginfod_fetch(&(struct debuginfod_request){
        kind, build_id, path_base_name(search->identity->paths.items[0]),
        search->options->is_offline});
}

// The layouts of distributions' debug packages and of debuginfod's cache.
static void add_by_build_id(struct candidates *candidates, const char *directory,
                            struct bytes build_id, enum debuginfod_kind kind)
{
    if (build_id.size < 2)
        return;
    bool debug = kind == DEBUGINFOD_DEBUG_INFO;
    struct buffer hex = {0};
    text_append_hex(&hex, build_id.data, build_id.size);
    add_candidate(candidates, "%s/.build-id/%.2s/%s%s", directory, hex.data, hex.data + 2,
                  debug ? ".debug" : "");
    add_candidate(candidates, "%s/%s/%s", directory, hex.data, debug ? "debuginfo" : "executable");
    buffer_free(&hex);
}

// The user's directories, then the system's.
static struct candidates debug_directories(const struct search *search)
{
    struct candidates directories = {0};
    for (size_t i = 0; i < search->options->debug_dir_count; i++)
        add_candidate(&directories, "%s", search->options->debug_dirs[i]);
    if (*sysroot_of(search))
        add_candidate(&directories, "%s" SYSTEM_DEBUG_DIR, sysroot_of(search));
    add_candidate(&directories, SYSTEM_DEBUG_DIR);
    return directories;
}

static void add_within(struct candidates *candidates, const char *root, const char *path)
{
    char *within = path_within(root, path);
    add_candidate(candidates, "%s", within);
    free(within);
}

static struct candidates binary_candidates(const struct search *search)
{
    const struct binary_identity *identity = search->identity;
    struct candidates candidates = {0};
    for (size_t i = 0; i < identity->paths.count; i++) {
        const char *path = identity->paths.items[i];
        if (*sysroot_of(search))
            add_within(&candidates, sysroot_of(search), path);
        add_candidate(&candidates, "%s", path);
    }
    for (size_t i = 0; search->options->copies && i < search->options->copies->count; i++)
        add_candidate(&candidates, "%s", search->options->copies->items[i]);
    const char *path = identity->paths.items[0];
    for (size_t i = 0; i < search->options->debug_dir_count; i++) {
        const char *directory = search->options->debug_dirs[i];
        add_by_build_id(&candidates, directory, identity->build_id, DEBUGINFOD_EXECUTABLE);
        add_candidate(&candidates, "%s/%s", directory, path_base_name(path));
        add_candidate(&candidates, "%s%s%s", directory, slash_before(path), path);
    }
    return candidates;
}

struct elf_file *locate_binary(const struct search *search, struct absence *absence)
{
    if (search->identity->is_vdso)
        return identity_open_vdso(search->identity, absence);
    // The first candidate is where the binary should be, so its fault is the one to tell.
    struct absence elsewhere;
    struct candidates candidates = binary_candidates(search);
    struct elf_file *file = NULL;
    for (size_t i = 0; !file && i < candidates.paths.count; i++)
        file = identity_open(search->identity, candidates.paths.items[i], i ? &elsewhere : absence);
    candidates_free(&candidates);
    if (file)
        return file;

    char *fetched = fetch(search, DEBUGINFOD_EXECUTABLE, search->identity->build_id);
    file = fetched ? identity_open(search->identity, fetched, &elsewhere) : NULL;
    free(fetched);
    return file;
}

// How to know the right debug file, and the best one so far.
struct debug_match {
    struct bytes build_id;
    const char *link; // from .gnu_debuglink, with its checksum
    GElf_Word checksum;
    const struct elf_file *binary;
    struct elf_file *found;
    bool is_complete; // `found` has DWARF
    const char *mismatch;
    struct error fault; // of the first file that is where the debug file belongs, and unreadable
};

static bool belongs(const struct debug_match *match, const struct elf_file *file)
{
    if (match->build_id.size && file->build_id.size)
        return bytes_equal(match->build_id, file->build_id);
    return match->link &&
           libdeflate_crc32(0, file->image.data, file->image.size) == match->checksum;
}

static bool is_same_file(const struct elf_file *a, const struct elf_file *b)
{
    return a && a->info.st_dev == b->info.st_dev && a->info.st_ino == b->info.st_ino;
}

static void try_debug_file(struct debug_match *match, const char *path)
{
    struct error err;
    struct elf_file *file = elf_file_open(path, &err);
    bool is_linked = match->link && strcmp(path_base_name(path), match->link) == 0;
    if (!file && !*match->fault.message && (is_linked || strstr(path, "/.build-id/")) &&
        access(path, F_OK) == 0)
        match->fault = err;
    if (file && !is_same_file(match->binary, file)) {
        if (!belongs(match, file)) {
            if (is_linked && !match->mismatch)
                match->mismatch = path;
        } else if (elf_file_has_dwarf(file) ||
                   (!match->found && elf_file_section(file, ".symtab", NULL))) {
            elf_file_close(match->found);
            match->found = file;
            match->is_complete = elf_file_has_dwarf(file);
            return;
        }
    }
    elf_file_close(file);
}

static void try_debug_files(const struct search *search, const struct candidates *candidates,
                            struct debug_match *match)
{
    for (size_t i = 0; !match->is_complete && i < candidates->paths.count; i++)
        try_debug_file(match, candidates->paths.items[i]);
    if (match->is_complete)
        return;
    char *fetched = fetch(search, DEBUGINFOD_DEBUG_INFO, match->build_id);
    match->link = NULL; // so that `mismatch` never points at `fetched`
    if (fetched)
        try_debug_file(match, fetched);
    free(fetched);
}

static char *real_directory(const char *path)
{
    // A container's root has no name here.
    char *real = text_starts_with(path, "/proc/") ? NULL : realpath(path, NULL);
    char *directory = path_directory(real ? real : path);
    free(real);
    return directory;
}

static void add_by_name(struct candidates *candidates, const struct candidates *directories,
                        const char *home, const char *name)
{
    for (size_t i = 0; i < directories->paths.count; i++) {
        const char *directory = directories->paths.items[i];
        add_candidate(candidates, "%s/%s", directory, name);
        add_candidate(candidates, "%s%s%s/%s", directory, slash_before(home), home, name);
    }
}

static struct candidates debug_candidates(const struct search *search,
                                          const struct debug_match *match)
{
    struct candidates candidates = {0}, directories = debug_directories(search);
    for (size_t i = 0; i < directories.paths.count; i++)
        add_by_build_id(&candidates, directories.paths.items[i], match->build_id,
                        DEBUGINFOD_DEBUG_INFO);

    const char *path = search->identity->paths.items[0], *base = path_base_name(path);
    char *home = path_directory(path);
    char *beside = real_directory(match->binary ? match->binary->path : path);
    const char *names[] = {match->link, arena_printf(&candidates.arena, "%s.debug", base), base};
    for (size_t i = match->link ? 0 : 1; i < COUNT_OF(names); i++) {
        add_candidate(&candidates, "%s/%s", beside, names[i]);
        add_candidate(&candidates, "%s/.debug/%s", beside, names[i]);
        add_by_name(&candidates, &directories, home, names[i]);
        if (strcmp(home, beside) != 0)
            add_by_name(&candidates, &directories, beside, names[i]);
    }
    free(beside);
    free(home);
    candidates_free(&directories);
    return candidates;
}

struct elf_file *locate_debug_file(const struct search *search, const struct elf_file *binary)
{
    struct debug_match match = {.build_id = binary ? binary->build_id : search->identity->build_id,
                                .binary = binary};
    if (binary)
        match.link = dwelf_elf_gnu_debuglink(binary->elf, &match.checksum);
    if (!match.link && !match.build_id.size)
        return NULL;
    struct candidates candidates = debug_candidates(search, &match);
    try_debug_files(search, &candidates, &match);
    if (!match.found && match.mismatch)
        warnings_add(search->warnings, "%s belongs to another build of %s and is not used",
                     match.mismatch, path_base_name(search->identity->paths.items[0]));
    if (!match.found && *match.fault.message)
        warnings_add(search->warnings, "%s, so the debug info of %s is not used",
                     match.fault.message, path_base_name(search->identity->paths.items[0]));
    candidates_free(&candidates);
    return match.found;
}

// A shared file may hold nothing but strings, so it cannot be asked to have DWARF.
static struct elf_file *open_with_build_id(const char *path, struct bytes build_id)
{
    struct error err;
    struct elf_file *file = path ? elf_file_open(path, &err) : NULL;
    if (file && bytes_equal(file->build_id, build_id))
        return file;
    elf_file_close(file);
    return NULL;
}

struct elf_file *locate_shared_debug_file(const struct search *search, const struct elf_file *debug,
                                          const char *name, struct bytes build_id)
{
    struct candidates candidates = {0}, directories = debug_directories(search);
    char *beside = real_directory(debug->path);
    if (name[0] == '/') {
        add_candidate(&candidates, "%s%s", sysroot_of(search), name);
        add_candidate(&candidates, "%s", name);
    }
    add_candidate(&candidates, "%s/%s", beside, name[0] == '/' ? path_base_name(name) : name);
    const char *within = strstr(name, "/.dwz/");
    for (size_t i = 0; i < directories.paths.count; i++) {
        const char *directory = directories.paths.items[i];
        add_by_build_id(&candidates, directory, build_id, DEBUGINFOD_DEBUG_INFO);
        add_candidate(&candidates, "%s/%s", directory, path_base_name(name));
        if (within)
            add_candidate(&candidates, "%s%s", directory, within);
    }
    struct elf_file *file = NULL;
    for (size_t i = 0; !file && i < candidates.paths.count; i++)
        file = open_with_build_id(candidates.paths.items[i], build_id);
    if (!file) {
        char *fetched = fetch(search, DEBUGINFOD_DEBUG_INFO, build_id);
        file = open_with_build_id(fetched, build_id);
        free(fetched);
    }
    free(beside);
    candidates_free(&directories);
    candidates_free(&candidates);
    return file;
}
