#include "profile/tables.h"

#include "profile/unique_names.h"
#include "recording/locks.h"
#include "recording/sites.h"

#include <inttypes.h>

static uint32_t *slot_at(struct id_list *list, size_t index)
{
    if (index >= list->count)
        array_extend_to(list, index + 1);
    return &list->items[index];
}

static uint32_t add_name(struct tables *tables, const char *text)
{
    struct profile *profile = tables->profile;
    uint32_t index = intern_text(&tables->names, text);
    if (index == profile->names.count)
        array_push(&profile->names, arena_strdup(&profile->arena, text));
    return index;
}

void tables_init(struct tables *tables, struct profile *profile, struct recording *recording)
{
    *tables = (struct tables){.profile = profile,
                              .catalog = &recording->catalog,
                              .needs = recording->needs,
                              .full_names = recording->selection->full_names};
    add_name(tables, "");
    array_push(&profile->modules,
               ((struct profile_module){.path = "", .name = "", .build_id = ""}));
}

static uint32_t add_module(struct tables *tables, const struct symbol_module *source)
{
    struct profile *profile = tables->profile;
    uint32_t *slot = slot_at(&tables->modules, source->id);
    if (*slot)
        return *slot - 1;
    struct buffer build_id = {0};
    text_append_hex(&build_id, source->build_id.data, source->build_id.size);
    const struct load *known = catalog_first_load(tables->catalog, source);
    struct load load = known ? *known : (struct load){.end = FRAME_ADDRESS_MASK};
    struct profile_module module = {
        .path = source->path,
        .name = source->name,
        .build_id = arena_strdup(&profile->arena, buffer_text(&build_id)),
        .file_mtime_ns = load.file_mtime_ns,
        .bias = load.bias,
        .start = load.start,
        .end = load.end,
        .is_main = source->flags & MODULE_MAIN,
        .is_jit = source->is_jit,
        .is_interpreted = source->is_interpreted,
        .source = source,
    };
    buffer_free(&build_id);
    array_push(&profile->modules, module);
    *slot = (uint32_t)profile->modules.count;
    return *slot - 1;
}

// The first pointer seen for each path stands for all.
static const char *add_file(struct tables *tables, const char *path)
{
    uint64_t *first = map_at(&tables->files, (uintptr_t)path, 0);
    if (*first == 0) {
        uint32_t text = intern_text(&tables->texts, path);
        const uint64_t *known = map_find(&tables->files, text, 1);
        *first = known ? *known : (uintptr_t)path;
        if (!known) {
            *map_at(&tables->files, text, 1) = (uintptr_t)path;
            return path;
        }
    }
    return (const char *)(uintptr_t)*first;
}

static const char *first_named(struct catalog *catalog, uint32_t creation_stack)
{
    for (uint32_t stack = creation_stack; stack;) {
        struct stack_node node = catalog->creation_stacks.nodes.items[stack];
        stack = node.caller;
        const struct symbol_module *module = catalog->sites.items[node.frame].module;
        if (!module || module->flags & MODULE_AGENT)
            continue;
        const struct symbol_function *function =
            catalog_resolve(catalog, node.frame).frames->function;
        if (function->is_named)
            return function->short_name;
    }
    return NULL;
}

// A function without a name is called after its entry.
static const char *creator_of(struct catalog *catalog, const struct symbol_function *function)
{
    const char *offset = function->is_named ? NULL : strrchr(function->name, '+');
    uint64_t entry = offset ? strtoull(offset + 1, NULL, 16) : 0;
    for (size_t i = 0; entry && i < catalog->routines.count; i++) {
        const struct site *site = &catalog->sites.items[catalog->routines.items[i].site];
        if (site->module == function->module && frame_address(site->frame) == entry)
            return first_named(catalog, catalog->routines.items[i].creation_stack);
    }
    return NULL;
}

static uint32_t add_function(struct tables *tables, const struct symbol_function *source)
{
    struct profile *profile = tables->profile;
    uint32_t *slot = slot_at(&tables->functions, source->id);
    if (*slot)
        return *slot - 1;
    struct profile_function function = {
        .name = tables->full_names ? source->name : source->short_name,
        .full_name = source->name,
        .linkage_name = source->linkage_name,
        .file = add_file(tables, source->file),
        .line = source->line,
        .module = add_module(tables, source->module),
        .is_named = source->is_named,
        .is_scripted = source->is_scripted,
        .creator = creator_of(tables->catalog, source),
        .source = source,
    };
    array_push(&profile->functions, function);
    *slot = (uint32_t)profile->functions.count;
    return *slot - 1;
}

static struct profile_location marker_location(struct tables *tables, const char *name)
{
    struct profile *profile = tables->profile;
    struct profile_frame *frame = arena_alloc(&profile->arena, 1, sizeof *frame);
    *frame = (struct profile_frame){.function = (uint32_t)profile->functions.count,
                                    .location = (uint32_t)profile->locations.count,
                                    .file = add_file(tables, "")};
    struct profile_function function = {.name = name,
                                        .full_name = name,
                                        .linkage_name = name,
                                        .file = frame->file,
                                        .is_named = true,
                                        .is_synthetic = true};
    array_push(&profile->functions, function);
    return (struct profile_location){.frame_count = 1, .frames = frame};
}

static struct profile_location code_location(struct tables *tables, uint32_t index,
                                             uint32_t skipped)
{
    struct profile *profile = tables->profile;
    struct symbol_chain chain = catalog_resolve(tables->catalog, index);
    chain = (struct symbol_chain){chain.frames + skipped, chain.count - skipped};
    struct profile_frame *frames = arena_alloc(&profile->arena, chain.count, sizeof *frames);
    for (uint32_t i = 0; i < chain.count; i++)
        frames[i] = (struct profile_frame){
            .function = add_function(tables, chain.frames[i].function),
            .location = (uint32_t)profile->locations.count,
            .file = add_file(tables, chain.frames[i].file),
            .line = chain.frames[i].line,
            .is_inlined = i + 1 < chain.count,
        };
    const struct site *site = &tables->catalog->sites.items[index];
    return (struct profile_location){
        .module = add_module(tables, site->module),
        .frame_count = chain.count,
        .frames = frames,
        .address = excess(frame_address(site->frame), frame_kind(site->frame) == FRAME_RETURN),
    };
}

uint32_t tables_location(struct tables *tables, uint32_t index)
{
    uint32_t *slot = slot_at(&tables->locations, index);
    if (*slot == 0) {
        const struct site *site = &tables->catalog->sites.items[index];
        struct profile_location location = site->module
                                               ? code_location(tables, index, 0)
                                               : marker_location(tables, marker_name(site->frame));
        array_push(&tables->profile->locations, location);
        *slot = (uint32_t)tables->profile->locations.count;
    }
    return *slot - 1;
}

uint32_t tables_outer_location(struct tables *tables, uint32_t site, uint32_t skipped)
{
    if (skipped == 0)
        return tables_location(tables, site);
    uint64_t *slot = map_at(&tables->outer_locations, site, skipped);
    if (*slot == 0) {
        struct profile_location location = code_location(tables, site, skipped);
        array_push(&tables->profile->locations, location);
        *slot = tables->profile->locations.count;
    }
    return (uint32_t)*slot - 1;
}

static uint32_t add_process(struct tables *tables, uint32_t index)
{
    uint32_t *slot = slot_at(&tables->processes, index);
    if (*slot == 0) {
        const struct catalog *catalog = tables->catalog;
        const struct image *image =
            &catalog->images.items[catalog->processes.items[index].last_image];
        struct profile_process process = {.pid = image->record.pid,
                                          .parent_pid = image->record.parent_pid,
                                          .name = image->name,
                                          .executable = image->executable,
                                          .command_line = image->command_line,
                                          .host_name = image->host_name};
        array_push(&tables->profile->processes, process);
        *slot = (uint32_t)tables->profile->processes.count;
    }
    return *slot - 1;
}

// The one thread of a process whose threads are not told apart, and so for processes.
static uint32_t nameless_thread(struct tables *tables, uint32_t index)
{
    struct profile *profile = tables->profile;
    const struct catalog *catalog = tables->catalog;
    uint32_t process = 0;
    if (needs_trait(&tables->needs, TRAIT_PROCESS))
        process =
            add_process(tables, catalog->images.items[catalog->threads.items[index].image].process);
    else if (profile->processes.count == 0)
        array_push(&profile->processes,
                   ((struct profile_process){
                       .name = "", .executable = "", .command_line = "", .host_name = ""}));
    if (process == profile->threads.count)
        array_push(&profile->threads,
                   ((struct profile_thread){.process = process, .name = "", .label = ""}));
    return process;
}

uint32_t tables_thread(struct tables *tables, uint32_t index)
{
    struct profile *profile = tables->profile;
    if (!needs_trait(&tables->needs, TRAIT_THREAD))
        return nameless_thread(tables, index);
    uint32_t *slot = slot_at(&tables->threads, index);
    if (*slot == 0) {
        const struct thread *source = &tables->catalog->threads.items[index];
        struct profile_thread thread = {
            .tid = source->tid,
            .process = add_process(tables, tables->catalog->images.items[source->image].process),
            .name = source->name,
            .label = arena_printf(&profile->arena, "%s (%" PRIu64 ")", source->name, source->tid),
        };
        array_push(&profile->threads, thread);
        *slot = (uint32_t)profile->threads.count;
    }
    return *slot - 1;
}

uint32_t tables_name(struct tables *tables, uint32_t name)
{
    return name ? add_name(tables, interner_text(&tables->catalog->names, name)) : 0;
}

// Static variables in different files may share a name.
uint32_t tables_lock(struct tables *tables, uint32_t image, uint32_t lock)
{
    uint32_t *slot = slot_at(&tables->locks, lock);
    if (*slot || lock == 0)
        return *slot - (lock != 0);
    const struct site *site =
        &tables->catalog->sites.items[lock_identity(tables->catalog, lock)->variable];
    char *name = lock_name(tables->catalog, image, lock);
    char *key = mem_printf("\nvariable %s", name);
    size_t known = tables->texts.keys.count;
    if (intern_text(&tables->texts, key) < known && site->module) {
        char *plain = name;
        name = mem_printf("%s (%s+0x%" PRIx64 ")", plain, site->module->name,
                          frame_address(site->frame));
        free(plain);
    }
    *slot = add_name(tables, name) + 1;
    free(key);
    free(name);
    return *slot - 1;
}

static void label_processes(struct profile *profile)
{
    bool has_several_hosts = false;
    for (size_t i = 1; i < profile->processes.count; i++)
        has_several_hosts |= strcmp(profile->processes.items[i].host_name,
                                    profile->processes.items[0].host_name) != 0;
    for (size_t i = 0; i < profile->processes.count; i++) {
        struct profile_process *process = &profile->processes.items[i];
        process->label = arena_printf(&profile->arena, "%s (%" PRIu64 "%s%s)", process->name,
                                      process->pid, has_several_hosts ? " on " : "",
                                      has_several_hosts ? process->host_name : "");
    }
}

void tables_finish(struct tables *tables)
{
    struct profile *profile = tables->profile;
    for (size_t i = 1; i < profile->modules.count; i++)
        profile->modules.items[i].status = profile->modules.items[i].source->status;
    label_functions(profile);
    label_processes(profile);
    array_free(&tables->locations);
    array_free(&tables->functions);
    array_free(&tables->modules);
    array_free(&tables->threads);
    array_free(&tables->processes);
    array_free(&tables->locks);
    map_free(&tables->outer_locations);
    map_free(&tables->files);
    interner_free(&tables->texts);
    interner_free(&tables->names);
}
