#include "recording/interpreted.h"

#include "recording/sites.h"

enum {
    LONGEST_VERSION = 64
};

const struct interpreter *interpreter_in(const struct catalog *catalog,
                                         const struct symbol_module *module)
{
    const uint64_t *index = map_find(&catalog->interpreter_ids, module->id, 0);
    return index ? &catalog->interpreters.items[*index] : NULL;
}

void interpreted_add_interpreter(struct catalog *catalog, uint32_t image,
                                 const struct interpreter_record *record)
{
    const struct language *language = language_find(record->language);
    catalog->images.items[image].interpreted =
        symbols_add_language(catalog->symbols, language->name);
    uint32_t site =
        catalog_site(catalog, image, frame_make(FRAME_EXACT, record->module & FRAME_MAX_MODULE, 0));
    const struct symbol_module *binary = catalog->sites.items[site].module;
    if (interpreter_in(catalog, binary))
        return;
    uint32_t version = intern(&catalog->texts, record->version.data,
                              smaller(record->version.size, LONGEST_VERSION));
    struct interpreter interpreter = {.language = language,
                                      .version = interner_text(&catalog->texts, version),
                                      .binary = binary,
                                      .is_read = record->is_read,
                                      .collector_start = record->collector_start,
                                      .collector_end = record->collector_end};
    *map_at(&catalog->interpreter_ids, binary->id, 0) = catalog->interpreters.count;
    array_push(&catalog->interpreters, interpreter);
}

void interpreted_add_text(struct catalog *catalog, uint32_t image, uint64_t id, const char *text)
{
    *map_at(&catalog->source_texts, id, image) = (uintptr_t)text;
}

static const char *text_of(const struct catalog *catalog, uint32_t image, uint64_t id)
{
    const uint64_t *text = map_find(&catalog->source_texts, id, image);
    return text ? (const char *)(uintptr_t)*text : NULL;
}

void interpreted_add_line(struct catalog *catalog, uint32_t image,
                          const struct source_line_record *record)
{
    struct symbol_module *module = catalog->images.items[image].interpreted;
    struct interpreted_line line = {text_of(catalog, image, record->name),
                                    text_of(catalog, image, record->path),
                                    (uint32_t)record->first_line, (uint32_t)record->line};
    if (line.name && !record->path)
        sites_add_generated(catalog, image, record->id, record->first_line << 32 | record->line,
                            line.name);
    if (!module || !line.name || !line.path)
        return;
    frame_t frame = frame_make(FRAME_MARKER, FAMILY_INTERPRETED,
                               symbols_add_line(catalog->symbols, module, &line));
    uint32_t site = catalog_site_in(catalog, module, frame);
    uint64_t *known = map_at(&catalog->source_sites, record->id, image);
    if (*known != site)
        catalog->images.items[image].edition = ++catalog->editions;
    *known = site;
}
