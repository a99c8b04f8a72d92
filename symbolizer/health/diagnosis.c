#include "health/diagnosis.h"

#include <inttypes.h>

void diagnosis_add(const struct diagnosis *d, struct text_list *list, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    array_push(list, arena_strdup(&d->profile->arena, buffer_text(&text)));
    buffer_free(&text);
}

bool is_large(uint64_t part_ns, uint64_t whole_ns, double share)
{
    return part_ns >= LEAST_NOTABLE_NS && share_of(part_ns, whole_ns) >= share;
}

const char *process_label(const struct diagnosis *d, size_t process)
{
    const struct catalog *catalog = &d->recording->catalog;
    const struct image *last = &catalog->images.items[catalog->processes.items[process].last_image];
    return arena_printf(&d->profile->arena, "%s (%" PRIu64 ")", last->name, last->record.pid);
}

const char *processes_label(const struct diagnosis *d, size_t first, size_t count)
{
    if (count == 1)
        return process_label(d, first);
    return arena_printf(&d->profile->arena, "%s and %zu other process%s", process_label(d, first),
                        count - 1, count == 2 ? "" : "es");
}
