// A hash map from a pair of numbers to a number. A zeroed map is empty.
// For other keys, number them with base/intern.h and keep the values in an array.
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    uint32_t subkey; // pass 0 where one number is key enough
    bool used;
    uint64_t value;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

// Pointers to values last until the next insertion or removal.
// NULL if the key is absent.
uint64_t *map_find(const struct map *map, uint64_t key, uint32_t subkey);
// An absent key is added with the value 0.
uint64_t *map_at(struct map *map, uint64_t key, uint32_t subkey);
// False if the key was absent.
bool map_remove(struct map *map, uint64_t key, uint32_t subkey);
// The entry after `previous`, or the first for NULL; NULL after the last. The order differs from
// run to run.
const struct map_entry *map_next(const struct map *map, const struct map_entry *previous);
// Leaves it empty and usable.
void map_free(struct map *map);

#endif
