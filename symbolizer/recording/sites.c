#include "recording/sites.h"

#include "base/file.h"
#include "base/text.h"

static uint64_t load_key(uint32_t image, uint64_t module)
{
    return ((uint64_t)image + 1) << FRAME_MODULE_BITS | module;
}

// A script's process has the script's name, and the first argument can be anything. Where the two
// agree, that is what was run.
static void name_program(struct catalog *catalog, const struct image *image,
                         struct symbol_module *module)
{
    const char *line = image->command_line + (*image->command_line == '\'');
    char *first = mem_strndup(line, strcspn(line, "' "));
    if (*first && strcmp(path_base_name(first), image->program) == 0)
        symbols_name_program(catalog->symbols, module, image->program);
    free(first);
}

void sites_add_module(struct catalog *catalog, uint32_t image, const struct module_record *record)
{
    if (record->id == 0 || record->id > FRAME_MAX_MODULE)
        return;
    uint64_t *slot = map_at(&catalog->module_ids, record->id, image);
    if (*slot) // repeated in a later file
        return;
    struct load load = {symbols_add_module(catalog->symbols, record), record->bias, record->start,
                        record->end, record->file_mtime_ns};
    const struct image *loader = &catalog->images.items[image];
    // The loader can be run as a program, too.
    if (record->flags & MODULE_MAIN && strcmp(loader->executable, load.module->path) == 0)
        name_program(catalog, loader, load.module);
    array_push(&catalog->loads, load);
    *slot = catalog->loads.count;
    uint64_t *first = map_at(&catalog->first_loads, load.module->id, 0);
    if (*first == 0)
        *first = catalog->loads.count;
    catalog->load_cache[record->id % LOAD_CACHE_SIZE].key = 0;
    catalog->images.items[image].edition = ++catalog->editions;
}

const struct load *catalog_first_load(const struct catalog *catalog,
                                      const struct symbol_module *module)
{
    const uint64_t *first = map_find(&catalog->first_loads, module->id, 0);
    return first ? &catalog->loads.items[*first - 1] : NULL;
}

static struct load load_of(struct catalog *catalog, uint32_t image, unsigned module)
{
    if (module == 0)
        return (struct load){.module = catalog->images.items[image].jit};
    struct cached_load *cached = &catalog->load_cache[module % LOAD_CACHE_SIZE];
    if (cached->key != load_key(image, module)) {
        const uint64_t *slot = map_find(&catalog->module_ids, module, image);
        cached->key = load_key(image, module);
        cached->load = slot ? catalog->loads.items[*slot - 1]
                            : (struct load){.module = symbols_unknown_module(catalog->symbols)};
    }
    return cached->load;
}

void sites_add_generated(struct catalog *catalog, uint32_t image, uint64_t id, uint64_t start,
                         const char *name)
{
    uint64_t *slot = map_at(&catalog->generated_ids, id, image);
    if (*slot) // repeated in a later file
        return;
    struct generated_code code = {start, symbols_resolve_generated(catalog->symbols, name)};
    array_push(&catalog->generated, code);
    *slot = catalog->generated.count;
    catalog->has_generated_names = true;
    catalog->images.items[image].edition = ++catalog->editions;
}

// Turns a frame of FAMILY_GENERATED into an ordinary one. NULL if its record was lost.
static const struct generated_code *locate_generated(const struct catalog *catalog, uint32_t image,
                                                     frame_t *frame)
{
    struct generated_place place = frame_generated_place(*frame);
    const uint64_t *slot = map_find(&catalog->generated_ids, place.line, image);
    const struct generated_code *code = slot ? &catalog->generated.items[*slot - 1] : NULL;
    *frame = frame_make(place.kind, 0, code ? code->start + place.offset : 0);
    return code;
}

uint64_t catalog_run_time_address(struct catalog *catalog, uint32_t image, frame_t frame)
{
    if (frame_is_generated(frame))
        locate_generated(catalog, image, &frame);
    return frame_address(frame + load_of(catalog, image, frame_module(frame)).bias);
}

// `owner` tells apart the sites that have the same frame.
static uint32_t find_site(struct catalog *catalog, struct site site, uint32_t owner)
{
    uint64_t *slot = map_at(&catalog->site_ids, site.frame, owner);
    if (*slot == 0) {
        *slot = catalog->sites.count;
        array_push(&catalog->sites, site);
    }
    return (uint32_t)*slot;
}

uint32_t catalog_site_in(struct catalog *catalog, struct symbol_module *module, frame_t frame)
{
    if (module && !module->is_interpreted)
        frame = frame_make(frame_kind(frame), 0, frame_address(frame));
    return find_site(catalog, (struct site){.module = module, .frame = frame},
                     module ? module->id : NO_INDEX);
}

// Functions may have had one address in turn. Their ids count down, as those of modules count up.
static uint32_t generated_site(struct catalog *catalog, uint32_t image, frame_t frame)
{
    const struct generated_code *code = locate_generated(catalog, image, &frame);
    if (!code)
        return catalog_site_in(catalog, symbols_unknown_module(catalog->symbols), frame);
    const struct symbol_function *function = code->chain.frames->function;
    struct site site = {.module = symbols_module(catalog->symbols, function->module->id),
                        .frame = frame,
                        .chain = code->chain};
    return find_site(catalog, site, NO_INDEX - 1 - function->id);
}

uint32_t catalog_find_site(struct catalog *catalog, uint32_t image, frame_t frame)
{
    if (frame_is_generated(frame))
        return generated_site(catalog, image, frame);
    if (frame_is_interpreted(frame)) {
        const uint64_t *site = map_find(&catalog->source_sites, frame_address(frame), image);
        if (site)
            return (uint32_t)*site;
        frame = FRAME_DROPPED;
    }
    bool is_marker = frame_kind(frame) == FRAME_MARKER;
    return catalog_site_in(
        catalog, is_marker ? NULL : load_of(catalog, image, frame_module(frame)).module, frame);
}

uint32_t marker_site(struct catalog *catalog, unsigned marker)
{
    return catalog_site_in(catalog, NULL, frame_make(FRAME_MARKER, 0, marker));
}

// A callback's entry is resolved in just that way.
uint32_t site_without_inlined(struct catalog *catalog, uint32_t index)
{
    const struct site *site = &catalog->sites.items[index];
    uint64_t address = excess(frame_address(site->frame), frame_kind(site->frame) == FRAME_RETURN);
    return catalog_site_in(catalog, site->module, frame_make(FRAME_CALLBACK, 0, address));
}

const char *marker_name(frame_t frame)
{
    static const char *const names[] = {
        [MARKER_UNSAMPLED] = "[unsampled]",
        [MARKER_ASYNC] = "[async]",
        [MARKER_TRUNCATED] = "[truncated]",
        [MARKER_BROKEN] = "[broken]",
        [MARKER_UNSEEN_HOLDER] = "[holder not seen]",
        [MARKER_DROPPED] = "[dropped]",
        [MARKER_GLOBAL_LOCK] = "GIL",
        [MARKER_COLLECTOR] = "[garbage collector]",
        [MARKER_NATIVE] = "[native]",
        [MARKER_LIBRARY] = "[library code]",
    };
    bool is_known = frame_family(frame) == FAMILY_MARKER && frame_address(frame) < COUNT_OF(names);
    return is_known ? names[frame_address(frame)] : NULL;
}

bool marker_is_gap(frame_t frame)
{
    uint64_t marker = frame_address(frame);
    return marker == MARKER_ASYNC || marker == MARKER_TRUNCATED || marker == MARKER_BROKEN ||
           marker == MARKER_DROPPED || marker == MARKER_LIBRARY;
}

static bool is_api_stub(const struct symbol_function *function)
{
    return text_starts_with(function->short_name, "sampler_") &&
           strcmp(path_base_name(function->file), "sampler.h") == 0;
}

struct symbol_chain catalog_resolve(struct catalog *catalog, uint32_t index)
{
    struct site *site = &catalog->sites.items[index];
    // The name of JIT code can change with each poll.
    if (site->chain.count == 0 || (site->module->is_jit && !site->module->is_named_in_dump)) {
        site->chain = symbols_resolve(catalog->symbols, site->module, site->frame);
        if (frame_kind(site->frame) == FRAME_CALLBACK)
            site->chain = (struct symbol_chain){site->chain.frames + site->chain.count - 1, 1};
        for (; site->chain.count > 1 && is_api_stub(site->chain.frames->function);
             site->chain.count--)
            site->chain.frames++;
    }
    return site->chain;
}
