#include "recording/machinery.h"

#include "base/file.h"
#include "base/text.h"
#include "recording/interpreted.h"
#include "recording/sites.h"

static bool is_interpreted(const struct site *site)
{
    return frame_is_interpreted(site->frame) || site->frame == FRAME_DROPPED;
}

bool machinery_is_own_binary(const struct catalog *catalog, const struct symbol_module *module)
{
    for (size_t i = 0; i < catalog->interpreters.count; i++)
        if (catalog->interpreters.items[i].language->is_own_binary(path_base_name(module->path)))
            return true;
    return false;
}

static enum site_part find_part(struct catalog *catalog, uint32_t index)
{
    const struct site *site = &catalog->sites.items[index];
    const struct interpreter *interpreter = interpreter_in(catalog, site->module);
    bool is_own = machinery_is_own_binary(catalog, site->module);
    if (!interpreter)
        return is_own ? PART_HIDDEN : PART_SHOWN;
    struct symbol_chain chain = catalog_resolve(catalog, index);
    const struct symbol_function *function = chain.frames[chain.count - 1].function;
    uint64_t address = frame_address(site->frame);
    if (address >= interpreter->collector_start && address < interpreter->collector_end)
        return function->is_named ? PART_WITHOUT_INLINED : PART_COLLECTOR;
    enum native_role role = interpreter->language->role_of(function);
    if (role == NATIVE_NOTABLE)
        return PART_WITHOUT_INLINED;
    return role == NATIVE_MACHINERY || is_own ? PART_HIDDEN : PART_SHOWN;
}

// The site to show for a native one; 0 for none.
static uint32_t shown_for(struct catalog *catalog, uint32_t index)
{
    struct site *site = &catalog->sites.items[index];
    if (site->part == PART_UNKNOWN)
        site->part = find_part(catalog, index);
    if (site->part == PART_COLLECTOR)
        return marker_site(catalog, MARKER_COLLECTOR);
    if (site->part == PART_WITHOUT_INLINED)
        return site_without_inlined(catalog, index);
    return site->part == PART_HIDDEN ? 0 : index;
}

// The interpreter's own generated code, such as its JIT's, is called by nothing but itself.
static bool is_own_generated(struct catalog *catalog, const struct id_list *sites, size_t i)
{
    if (!catalog->sites.items[sites->items[i]].module->is_jit || i + 1 == sites->count)
        return false;
    const struct site *caller = &catalog->sites.items[sites->items[i + 1]];
    return is_interpreted(caller) || (caller->module && !shown_for(catalog, sites->items[i + 1]));
}

// Where libc alone has started the interpreter, its frames say nothing. Without them, a stack whose
// native part is broken has the same root as the others.
static size_t without_start_up(const struct catalog *catalog, const uint32_t *sites, size_t count)
{
    for (size_t left = count; left; left--) {
        const struct site *site = &catalog->sites.items[sites[left - 1]];
        if (is_interpreted(site))
            return left;
        if (!site->module || !text_starts_with(site->module->name, "libc.so"))
            break;
    }
    return count;
}

static bool has_interpreted(const struct catalog *catalog, const struct id_list *sites)
{
    for (size_t i = 0; i < sites->count; i++)
        if (is_interpreted(&catalog->sites.items[sites->items[i]]))
            return true;
    return false;
}

// The interpreted frames beyond a break in the native ones are whole.
static void keep_interpreted(struct catalog *catalog, struct id_list *sites)
{
    size_t kept = 0;
    for (size_t i = 0; i < sites->count; i++) {
        const struct site *site = &catalog->sites.items[sites->items[i]];
        bool is_break = site->frame == frame_make(FRAME_MARKER, 0, MARKER_BROKEN);
        if (is_interpreted(site) || (!site->module && !is_break))
            sites->items[kept++] = sites->items[i];
    }
    sites->count = kept;
}

static bool is_fiber_binary(const struct catalog *catalog, const struct symbol_module *module)
{
    for (size_t i = 0; module && i < catalog->interpreters.count; i++)
        if (catalog->interpreters.items[i].language->is_fiber_binary(module->name))
            return true;
    return false;
}

bool machinery_end_at_fiber(const struct catalog *catalog, struct id_list *sites)
{
    size_t end = catalog->interpreters.count ? sites->count : 0;
    while (end && !is_interpreted(&catalog->sites.items[sites->items[end - 1]]))
        end--;
    for (; end && end < sites->count; end++)
        if (is_fiber_binary(catalog, catalog->sites.items[sites->items[end]].module)) {
            sites->count = end + 1;
            return true;
        }
    return false;
}

void machinery_hide(struct catalog *catalog, enum frame_choice choice, struct id_list *sites)
{
    if (choice == FRAMES_ALL || (choice == FRAMES_MIXED && !catalog->interpreters.count))
        return;
    if (!has_interpreted(catalog, sites)) {
        if (choice == FRAMES_INTERPRETED && sites->count &&
            catalog->sites.items[sites->items[0]].module) {
            sites->items[0] = marker_site(catalog, MARKER_NATIVE);
            sites->count = 1;
        }
        return;
    }
    if (choice == FRAMES_INTERPRETED) {
        keep_interpreted(catalog, sites);
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < sites->count; i++) {
        uint32_t index = sites->items[i];
        const struct site *site = &catalog->sites.items[index];
        if (site->frame == frame_make(FRAME_MARKER, 0, MARKER_ASYNC))
            kept = without_start_up(catalog, sites->items, kept);
        if (site->module && !is_interpreted(site))
            index = is_own_generated(catalog, sites, i) ? 0 : shown_for(catalog, index);
        if (index)
            sites->items[kept++] = index;
    }
    sites->count = without_start_up(catalog, sites->items, kept);
}
