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

void tables_init(struct tables *tables, struct profile *profile, struct recording *recording,
                 const struct selection *selection)
{
    *tables = (struct tables){.profile = profile,
                              .catalog = &recording->catalog,
                              .needs = recording->needs,
                              .full_names = selection->full_names,
                              .only_mine = selection->only_mine};
    own_code_init(&tables->own_code, selection, tables->catalog);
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

static uint32_t add_function(struct tables *tables, const struct symbol_frame *frame)
{
    const struct symbol_function *source = frame->function;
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
        .is_mine = own_code_has(&tables->own_code, frame),
        .source = source,
    };
    function.is_library_call = tables->only_mine && !function.is_mine;
    array_push(&profile->functions, function);
    *slot = (uint32_t)profile->functions.count;
    return *slot - 1;
}

static struct profile_location marker_location(struct tables *tables, frame_t marker)
{
    const char *name = marker_name(marker);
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
                                        .is_library_call =
                                            tables->only_mine && !marker_is_gap(marker),
                                        .is_synthetic = true};
    array_push(&profile->functions, function);
    return (struct profile_location){.frame_count = 1, .frames = frame};
}

static struct symbol_chain outer_chain(struct tables *tables, uint32_t site, uint32_t skipped)
{
    struct symbol_chain chain = catalog_resolve(tables->catalog, site);
    return (struct symbol_chain){chain.frames + skipped, chain.count - skipped};
}

static struct profile_location code_location(struct tables *tables, uint32_t index,
                                             struct symbol_chain chain)
{
    struct profile *profile = tables->profile;
    struct profile_frame *frames = arena_alloc(&profile->arena, chain.count, sizeof *frames);
    for (uint32_t i = 0; i < chain.count; i++)
        frames[i] = (struct profile_frame){
            .function = add_function(tables, &chain.frames[i]),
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
        .is_call = frame_kind(site->frame) == FRAME_RETURN,
    };
}

uint32_t tables_location(struct tables *tables, uint32_t index)
{
    uint32_t *slot = slot_at(&tables->locations, index);
    if (*slot == 0) {
        const struct site *site = &tables->catalog->sites.items[index];
        struct profile_location location =
            site->module ? code_location(tables, index, outer_chain(tables, index, 0))
                         : marker_location(tables, site->frame);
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
        struct profile_location location =
            code_location(tables, site, outer_chain(tables, site, skipped));
        array_push(&tables->profile->locations, location);
        *slot = tables->profile->locations.count;
    }
    return (uint32_t)*slot - 1;
}

// A library's line says nothing to the user.
static uint32_t add_own_location(struct tables *tables, uint32_t site, struct symbol_chain chain,
                                 bool is_called_by_own)
{
    ARRAY(struct symbol_frame) kept = {0};
    for (uint32_t i = 0; i < chain.count; i++) {
        if (own_code_has(&tables->own_code, &chain.frames[i]))
            array_push(&kept, chain.frames[i]);
        else if (i + 1 < chain.count ? own_code_has(&tables->own_code, &chain.frames[i + 1])
                                     : is_called_by_own)
            array_push(&kept, ((struct symbol_frame){chain.frames[i].function, "", 0}));
    }
    if (kept.count == 0)
        return NO_INDEX;
    struct profile_location location =
        code_location(tables, site, (struct symbol_chain){kept.items, (uint32_t)kept.count});
    array_push(&tables->profile->locations, location);
    array_free(&kept);
    return (uint32_t)tables->profile->locations.count - 1;
}

uint32_t tables_own_location(struct tables *tables, uint32_t site, uint32_t skipped,
                             bool *is_in_own)
{
    struct symbol_chain chain = outer_chain(tables, site, skipped);
    uint64_t *slot = map_at(&tables->own_locations, site, skipped << 1 | *is_in_own);
    if (*slot == 0)
        *slot = 1ULL + add_own_location(tables, site, chain, *is_in_own);
    *is_in_own = own_code_has(&tables->own_code, chain.frames);
    return (uint32_t)(*slot - 1);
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
                                          .host_name = image->host_name,
                                          .source = index};
        array_push(&tables->profile->processes, process);
        *slot = (uint32_t)tables->profile->processes.count;
    }
    return *slot - 1;
}

// The one thread of an image whose threads are not told apart, and so for processes.
static uint32_t nameless_thread(struct tables *tables, uint32_t index)
{
    struct profile *profile = tables->profile;
    const struct catalog *catalog = tables->catalog;
    uint32_t process = 0, image = catalog->threads.items[index].image;
    bool is_apart = needs_trait(&tables->needs, TRAIT_PROCESS);
    if (is_apart)
        process = add_process(tables, catalog->images.items[image].process);
    else if (profile->processes.count == 0)
        array_push(&profile->processes,
                   ((struct profile_process){
                       .name = "", .executable = "", .command_line = "", .host_name = ""}));
    uint32_t *slot = slot_at(&tables->threads, is_apart ? image : 0);
    if (*slot == 0) {
        uint32_t program = is_apart ? add_name(tables, catalog->images.items[image].program) : 0;
        array_push(&profile->threads,
                   ((struct profile_thread){
                       .process = process, .program = program, .name = "", .label = ""}));
        *slot = (uint32_t)profile->threads.count;
    }
    return *slot - 1;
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
            .program = add_name(tables, tables->catalog->images.items[source->image].program),
            .source = index,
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
static bool follows_namesake(struct tables *tables, uint32_t lock)
{
    struct catalog *catalog = tables->catalog;
    struct id_list *is_later = &tables->is_later_lock;
    while (is_later->count < lock) {
        uint32_t variable = lock_identity(catalog, (uint32_t)is_later->count + 1)->variable;
        const struct symbol_module *module = catalog->sites.items[variable].module;
        const char *symbol = module && !module->is_jit ? variable_symbol(catalog, variable) : NULL;
        size_t known = tables->variables.keys.count;
        array_push(is_later, symbol && intern_text(&tables->variables, symbol) < known);
    }
    return is_later->items[lock - 1];
}

uint32_t tables_lock(struct tables *tables, uint32_t image, uint32_t lock)
{
    uint32_t *slot = slot_at(&tables->locks, lock);
    if (*slot || lock == 0)
        return *slot - (lock != 0);
    const struct site *site =
        &tables->catalog->sites.items[lock_identity(tables->catalog, lock)->variable];
    char *name = lock_name(tables->catalog, image, lock);
    if (follows_namesake(tables, lock)) {
        char *plain = name;
        name = mem_printf("%s (%s+0x%" PRIx64 ")", plain, site->module->name,
                          frame_address(site->frame));
        free(plain);
    }
    *slot = add_name(tables, name) + 1;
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

// A library that was linked in may bring debug info where the program itself has none, as Rust's
// standard library does.
static void set_statuses(struct profile *profile)
{
    struct own_functions {
        size_t with_source, without;
    } *counts = mem_alloc(profile->modules.count, sizeof *counts);
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct profile_location *location = &profile->locations.items[i];
        for (uint32_t k = 0; k < location->frame_count; k++) {
            const struct profile_function *function =
                &profile->functions.items[location->frames[k].function];
            bool has_source = *function->file || *location->frames[k].file;
            counts[function->module].with_source += function->is_mine && has_source;
            counts[function->module].without +=
                function->is_mine && function->is_named && !has_source;
        }
    }
    for (size_t i = 1; i < profile->modules.count; i++) {
        struct profile_module *module = &profile->modules.items[i];
        module->status = module->source->status;
        if (module->status == MODULE_STATUS_DEBUG_INFO && counts[i].without &&
            !counts[i].with_source && !module->is_jit && !module->is_interpreted)
            module->status = MODULE_STATUS_SYMBOLS;
    }
    free(counts);
}

void tables_finish(struct tables *tables)
{
    struct profile *profile = tables->profile;
    set_statuses(profile);
    label_functions(profile);
    label_processes(profile);
    array_free(&tables->locations);
    array_free(&tables->functions);
    array_free(&tables->modules);
    array_free(&tables->threads);
    array_free(&tables->processes);
    array_free(&tables->locks);
    array_free(&tables->is_later_lock);
    interner_free(&tables->variables);
    map_free(&tables->outer_locations);
    map_free(&tables->own_locations);
    own_code_free(&tables->own_code);
    map_free(&tables->files);
    interner_free(&tables->texts);
    interner_free(&tables->names);
}
