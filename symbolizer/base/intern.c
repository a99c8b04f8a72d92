#include "base/intern.h"

#include "base/hash.h"

#include <string.h>

// The key's slot, or the free one where it belongs.
static uint32_t *probe(const struct interner *interner, const void *data, size_t size,
                       uint32_t hash)
{
    for (size_t i = hash;; i++) {
        uint32_t *slot = &interner->slots[i & (interner->slot_count - 1)];
        if (*slot == 0)
            return slot;
        const struct interned *key = &interner->keys.items[*slot - 1];
        if (key->hash == hash && key->size == size && (!size || !memcmp(key->data, data, size)))
            return slot;
    }
}

static void grow(struct interner *interner)
{
    free(interner->slots);
    interner->slot_count = interner->slot_count ? interner->slot_count * 2 : 16;
    interner->slots = mem_alloc(interner->slot_count, sizeof *interner->slots);
    for (uint32_t i = 0; i < interner->keys.count; i++) {
        const struct interned *key = &interner->keys.items[i];
        *probe(interner, key->data, key->size, key->hash) = i + 1;
    }
}

uint32_t intern(struct interner *interner, const void *data, size_t size)
{
    if (size > UINT32_MAX || interner->keys.count >= INTERN_ABSENT - 1)
        out_of_memory();
    if (interner->keys.count >= interner->slot_count / 2)
        grow(interner);
    uint32_t hash = (uint32_t)hash_bytes(data, size);
    uint32_t *slot = probe(interner, data, size, hash);
    if (*slot == 0) {
        struct interned key = {arena_copy(&interner->arena, data, size), (uint32_t)size, hash};
        array_push(&interner->keys, key);
        *slot = (uint32_t)interner->keys.count;
    }
    return *slot - 1;
}

uint32_t intern_text(struct interner *interner, const char *text)
{
    return intern(interner, text, strlen(text));
}

const char *intern_copy(struct interner *interner, const char *text)
{
    return interner_text(interner, intern_text(interner, text));
}

uint32_t interner_find(const struct interner *interner, const void *data, size_t size)
{
    if (interner->slot_count == 0)
        return INTERN_ABSENT;
    return *probe(interner, data, size, (uint32_t)hash_bytes(data, size)) - 1;
}

void interner_free(struct interner *interner)
{
    array_free(&interner->keys);
    free(interner->slots);
    arena_free(&interner->arena);
    *interner = (struct interner){0};
}
