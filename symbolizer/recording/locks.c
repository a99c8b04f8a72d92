#include "recording/locks.h"

#include "base/file.h"
#include "recording/plumbing.h"
#include "recording/sites.h"

#include <inttypes.h>

uint32_t lock_number(struct catalog *catalog, uint32_t image, frame_t address,
                     const frame_t *origin)
{
    struct lock_identity identity = {.variable =
                                         origin ? 0 : catalog_site(catalog, image, address)};
    for (size_t i = 0; origin && i < ORIGIN_FRAMES && origin[i]; i++)
        identity.origin[i] = catalog_site(catalog, image, origin[i]);
    return intern(&catalog->locks, &identity, sizeof identity) + 1;
}

const char *variable_symbol(struct catalog *catalog, uint32_t index)
{
    const struct site *site = &catalog->sites.items[index];
    return symbols_resolve_data(catalog->symbols, site->module, site->frame);
}

static void append_place(struct buffer *text, const struct site *site,
                         const struct symbol_frame *frame)
{
    buffer_printf(text, "%s%s", text->size ? " from " : "",
                  site->module->is_interpreted ? frame->function->linkage_name
                                               : frame->function->short_name);
    if (frame->line)
        buffer_printf(text, " (%s:%" PRIu32 ")", path_base_name(frame->file), frame->line);
    else
        buffer_printf(text, " (%s+0x%" PRIx64 ")", site->module->name, frame_address(site->frame));
}

char *lock_users_text(struct catalog *catalog, const uint32_t *sites, size_t count, size_t most)
{
    struct buffer text = {0};
    for (size_t i = 0; i < count && most; i++) {
        const struct site *site = &catalog->sites.items[sites[i]];
        if (!site->module || site->module->flags & MODULE_AGENT)
            continue;
        struct symbol_chain chain = catalog_resolve(catalog, sites[i]);
        for (uint32_t k = 0; k < chain.count && most; k++)
            if (text.size || !is_lock_plumbing(chain.frames[k].function)) {
                append_place(&text, site, &chain.frames[k]);
                most--;
            }
    }
    char *kept = mem_strdup(text.size ? text.data : "[unknown place]");
    buffer_free(&text);
    return kept;
}

char *lock_name(struct catalog *catalog, uint32_t image, uint32_t lock)
{
    if (lock == 0)
        return mem_strdup("");
    const struct lock_identity *identity = lock_identity(catalog, lock);
    const struct site *site = &catalog->sites.items[identity->variable];
    if (site->frame == frame_make(FRAME_MARKER, 0, MARKER_GLOBAL_LOCK))
        return mem_strdup(marker_name(site->frame));
    if (!site->module)
        return lock_users_text(catalog, identity->origin, ORIGIN_FRAMES, 1);
    uint64_t address = frame_address(site->frame);
    if (site->module->is_jit)
        return mem_printf("0x%" PRIx64 " (pid %" PRIu64 ")", address,
                          catalog->images.items[image].record.pid);
    const char *symbol = variable_symbol(catalog, identity->variable);
    return symbol ? mem_strdup(symbol) : mem_printf("%s+0x%" PRIx64, site->module->name, address);
}
