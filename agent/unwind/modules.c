#include "unwind/modules.h"

#include "format/records.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/peek.h"
#include "os/shelter.h"
#include "os/syscall.h"
#include "os/text.h"

#include <link.h>

enum {
    MAX_MODULES = 4096,
    PATHS_SIZE = 512 * 1024,
    HINT_COUNT = 1024,
};

struct table {
    _Atomic uint16_t hints[HINT_COUNT]; // a likely id, by link map
    struct module modules[MAX_MODULES]; // 0 is not used
    char paths[PATHS_SIZE];
};

static struct loader_facts loader;
static const struct link_map *main_map, *agent_map, *loader_map, *vdso_map;
static struct table *table;
static atomic_uint last_id, unloads_running;
static atomic_size_t paths_used;
static _Atomic uint64_t unloads_finished;

static const struct link_map *link_map_at(uintptr_t address)
{
    struct dl_find_object object;
    return loader.find_object((void *)address, &object) == 0 ? object.dlfo_link_map : NULL;
}

bool modules_init(const struct loader_facts *facts)
{
    loader = *facts;
    agent_map = link_map_at((uintptr_t)modules_init);
    loader_map = link_map_at(loader.loader_base);
    vdso_map = link_map_at(loader.vdso_base);
    for (main_map = agent_map; main_map && main_map->l_prev;)
        main_map = main_map->l_prev;
    if (!table)
        table = sys_map(sizeof *table);
    return table && main_map;
}

// Whatever dlopen() adds comes after the loader itself in the list.
static bool is_permanent(const struct link_map *map)
{
    for (const struct link_map *earlier = loader_map; earlier; earlier = earlier->l_prev)
        if (earlier == map)
            return true;
    return map == main_map || map == agent_map;
}

static bool find_segments(const struct dl_find_object *object, uintptr_t bias, uintptr_t *segments,
                          size_t *count)
{
    *segments = loader.main_segments;
    *count = loader.main_segment_count;
    return object->dlfo_link_map == main_map ||
           module_find_segments((uintptr_t)object->dlfo_map_start, segments, count) ||
           module_find_segments(bias, segments, count);
}

bool modules_find_segments(const struct link_map *map, uintptr_t *segments, size_t *count)
{
    struct dl_find_object object;
    return loader.find_object(map->l_ld, &object) == 0 && object.dlfo_link_map == map &&
           find_segments(&object, map->l_addr, segments, count);
}

static bool describe(const struct dl_find_object *object, struct module *ret, char path[PATH_MAX])
{
    const struct link_map *map = object->dlfo_link_map;
    struct link_map copy;
    uintptr_t segments;
    size_t count;
    if (!peek((uintptr_t)map, &copy, sizeof copy) ||
        !peek_text((uintptr_t)copy.l_name, path, PATH_MAX) ||
        !find_segments(object, copy.l_addr, &segments, &count))
        return false;
    if (!module_read_layout(copy.l_addr, segments, count, &ret->layout))
        return false;
    ret->is_permanent = is_permanent(map);
    if (map == main_map) {
        ret->flags = MODULE_MAIN;
        text_format(path, PATH_MAX, "%s", loader.main_path);
    } else if (map == agent_map) {
        ret->flags = MODULE_AGENT;
    } else if (map == vdso_map) {
        ret->flags = MODULE_VDSO;
        return true;
    }
    module_locate_file(ret, path);
    return true;
}

static bool is_same_module(const struct module *known, const struct module *seen, const char *path)
{
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): the padding is zeroed.
    return memcmp(&known->layout, &seen->layout, sizeof seen->layout) == 0 &&
           strcmp(known->path, path) == 0 &&
           (seen->layout.build_id_size ||
            (known->file_size == seen->file_size && known->file_mtime_ns == seen->file_mtime_ns));
}

// Two threads may add the same module at once, which only costs an id.
static unsigned add(const struct module *seen, const char *path)
{
    size_t size = strlen(path) + 1;
    size_t offset = atomic_fetch_add(&paths_used, size);
    unsigned id = atomic_load(&last_id);
    do {
        if (id + 1 >= MAX_MODULES || offset + size > PATHS_SIZE) {
            log_warn(TOPIC_MODULES, "too many libraries were loaded; later ones have no names");
            return 0;
        }
    } while (!atomic_compare_exchange_weak(&last_id, &id, id + 1));
    struct module *module = &table->modules[id + 1];
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the table is mapped before any look-up.
    module->is_permanent = seen->is_permanent;
    module->flags = seen->flags;
    memcpy(&module->layout, &seen->layout, sizeof seen->layout);
    module->file_size = seen->file_size;
    module->file_mtime_ns = seen->file_mtime_ns;
    module->path = memcpy(table->paths + offset, path, size);
    atomic_store(&module->is_complete, true);
    return id + 1;
}

struct lookup {
    struct dl_find_object object;
    unsigned id;
};

static bool is_still(unsigned id, const struct dl_find_object *object)
{
    const struct module *module = &table->modules[id];
    if (atomic_load(&module->link_map) != (uintptr_t)object->dlfo_link_map)
        return false;
    // libc unloads its iconv modules without dlclose(), so the addresses are compared too.
    return module->is_permanent ||
           (module->layout.eh_frame_header == (uintptr_t)object->dlfo_eh_frame &&
            atomic_load(&unloads_running) == 0 &&
            atomic_load(&module->checked_at) == atomic_load(&unloads_finished));
}

static void identify(void *argument)
{
    struct lookup *lookup = argument;
    struct module seen = {0};
    char path[PATH_MAX];
    uint64_t unloads = atomic_load(&unloads_finished);
    if (!describe(&lookup->object, &seen, path))
        return;
    unsigned id = modules_count();
    while (id && !(modules_get(id) && is_same_module(modules_get(id), &seen, path)))
        id--;
    lookup->id = id ? id : add(&seen, path);
    if (lookup->id) {
        atomic_store(&table->modules[lookup->id].link_map, (uintptr_t)lookup->object.dlfo_link_map);
        atomic_store(&table->modules[lookup->id].checked_at, unloads);
    }
}

unsigned modules_find(uintptr_t address)
{
    struct lookup lookup;
    if (loader.find_object((void *)address, &lookup.object) != 0)
        return 0;
    uint64_t hash = (uintptr_t)lookup.object.dlfo_link_map * 0x9e3779b97f4a7c15ULL;
    _Atomic uint16_t *hint = &table->hints[(hash >> 32) % HINT_COUNT];
    lookup.id = atomic_load(hint);
    if (lookup.id && is_still(lookup.id, &lookup.object))
        return lookup.id;
    for (lookup.id = modules_count(); lookup.id && !is_still(lookup.id, &lookup.object);)
        lookup.id--;
    if (!lookup.id)
        shelter_run(identify, &lookup);
    atomic_store(hint, (uint16_t)lookup.id);
    return lookup.id;
}

struct module *modules_get(unsigned id)
{
    return atomic_load(&table->modules[id].is_complete) ? &table->modules[id] : NULL;
}

unsigned modules_count(void)
{
    return atomic_load(&last_id);
}

frame_t modules_code_frame(enum frame_kind kind, uintptr_t address)
{
    unsigned id = modules_find(address);
    return id && range_holds(table->modules[id].layout.code, address, 0)
               ? frame_make(kind, id, address)
               : 0;
}

uint64_t modules_use(unsigned id)
{
    struct module *module = &table->modules[id];
    if (!atomic_load_explicit(&module->is_used, memory_order_relaxed))
        atomic_store(&module->is_used, true);
    return module->layout.bias;
}

void modules_begin_unload(void)
{
    atomic_fetch_add(&unloads_running, 1);
}

void modules_end_unload(void)
{
    atomic_fetch_add(&unloads_finished, 1);
    // A destructor that forks leaves the child here with the count reset.
    unsigned running = atomic_load(&unloads_running);
    while (running && !atomic_compare_exchange_weak(&unloads_running, &running, running - 1))
        continue;
}

void modules_after_fork(void)
{
    if (atomic_exchange(&unloads_running, 0))
        atomic_fetch_add(&unloads_finished, 1);
    for (unsigned id = modules_count(); id; id--)
        atomic_store(&table->modules[id].is_used, false);
}
