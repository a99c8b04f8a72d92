#include "base/map.h"

#include "base/hash.h"
#include "base/memory.h"

static size_t home_of(const struct map *map, uint64_t key, uint32_t subkey)
{
    return hash_pair(key, subkey) & (map->capacity - 1);
}

// The key's entry, or the free one where it belongs.
static struct map_entry *probe(const struct map *map, uint64_t key, uint32_t subkey)
{
    for (size_t i = home_of(map, key, subkey);; i = (i + 1) & (map->capacity - 1)) {
        struct map_entry *entry = &map->entries[i];
        if (!entry->used || (entry->key == key && entry->subkey == subkey))
            return entry;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 8;
    map->entries = mem_alloc(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].used)
            *probe(map, old.entries[i].key, old.entries[i].subkey) = old.entries[i];
    free(old.entries);
}

uint64_t *map_find(const struct map *map, uint64_t key, uint32_t subkey)
{
    if (map->count == 0)
        return NULL;
    struct map_entry *entry = probe(map, key, subkey);
    return entry->used ? &entry->value : NULL;
}

uint64_t *map_at(struct map *map, uint64_t key, uint32_t subkey)
{
    if (map->count >= map->capacity / 8 * 5)
        grow(map);
    struct map_entry *entry = probe(map, key, subkey);
    if (!entry->used) {
        *entry = (struct map_entry){.key = key, .subkey = subkey, .used = true};
        map->count++;
    }
    return &entry->value;
}

bool map_remove(struct map *map, uint64_t key, uint32_t subkey)
{
    if (!map_find(map, key, subkey))
        return false;
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(probe(map, key, subkey) - map->entries);
    // Entries that probed past the hole move back into it, so that no search stops short.
    for (size_t i = (hole + 1) & mask; map->entries[i].used; i = (i + 1) & mask) {
        size_t home = home_of(map, map->entries[i].key, map->entries[i].subkey);
        if (((i - home) & mask) >= ((i - hole) & mask)) {
            map->entries[hole] = map->entries[i];
            hole = i;
        }
    }
    map->entries[hole].used = false;
    map->count--;
    return true;
}

const struct map_entry *map_next(const struct map *map, const struct map_entry *previous)
{
    for (size_t i = previous ? (size_t)(previous - map->entries) + 1 : 0; i < map->capacity; i++)
        if (map->entries[i].used)
            return &map->entries[i];
    return NULL;
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
