#include "recording/details.h"

#include "recording/locks.h"

#include <inttypes.h>
#include <stdio.h>

static uint32_t class_name(struct catalog *catalog, uint32_t image, uint64_t class_id)
{
    if (class_id == 0 || class_id >= FIRST_NAMED_CLASS)
        return catalog_name(catalog, image, excess(class_id, FIRST_NAMED_CLASS));
    uint64_t *name = map_at(&catalog->name_ids, class_id, NO_INDEX);
    if (*name == 0) {
        char text[64];
        snprintf(text, sizeof text, "%" PRIu64 "-%" PRIu64 " bytes",
                 size_class_limit((unsigned)class_id - 1) + (class_id > 1),
                 size_class_limit((unsigned)class_id));
        *name = intern_text(&catalog->names, text);
    }
    return (uint32_t)*name;
}

uint32_t detail_of(struct catalog *catalog, uint32_t image, const struct sample *sample,
                   const struct detail_type *detail)
{
    uint64_t value = detail->name ? sample_detail(sample, detail) : 0;
    if (value == 0)
        return 0;
    if (detail->kind == DETAIL_LOCK)
        return lock_number(catalog, image, value, sample->origin);
    return (detail->kind == DETAIL_CLASS ? class_name : catalog_name)(catalog, image, value);
}
