// One thread's stacks, frames, functions and strings, as the Firefox Profiler's format has them.
#ifndef EXPORT_FIREFOX_TABLES_H
#define EXPORT_FIREFOX_TABLES_H

#include "base/intern.h"
#include "base/json.h"
#include "base/map.h"
#include "base/stack_tree.h"
#include "profile/profile.h"

// The viewer colours frames by these.
enum firefox_category {
    CATEGORY_OTHER,
    CATEGORY_MINE,
    CATEGORY_LIBRARY,
};

struct firefox_tables {
    const struct profile *profile;
    struct interner strings;

    // The rest is private.
    struct stack_tree stacks;
    struct map known_stacks;   // by the profile's
    struct interner frames;    // struct table_frame
    struct interner functions; // the profile's
    struct id_list pending;
};

void firefox_tables_init(struct firefox_tables *tables, const struct profile *profile);
// The index, in the table of stacks, of one of the profile's.
uint32_t firefox_stack(struct firefox_tables *tables, uint32_t stack);
// Adds the tables to the open object, and frees them.
void firefox_tables_write(struct firefox_tables *tables, struct json *json);

// A table is an object of columns. This one has the same number throughout.
void firefox_write_filled(struct json *json, const char *key, size_t count, int64_t value);
void firefox_write_nulls(struct json *json, const char *key, size_t count);

#endif
