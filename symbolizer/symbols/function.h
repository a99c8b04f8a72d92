// A function as one source of names describes it: DWARF, a symbol, a perf map or a packed record.
#ifndef SYMBOLS_FUNCTION_H
#define SYMBOLS_FUNCTION_H

#include "base/arena.h"
#include "base/array.h"
#include "symbols/symbols.h"

#include <stdint.h>

// The fields are those of struct symbol_function, except that `file` is not yet tidied.
struct function_info {
    // Equal within a module for all parts of one function, and only for those.
    uint64_t identity;
    const char *name, *short_name, *linkage_name, *file;
    uint32_t line;
    bool is_named, is_call_helper, is_ambiguous, is_scripted;
    const struct function_names *members;
    uint32_t member_count;
    const char *possible_twins;
};

struct function_list {
    const struct function_info **items;
    size_t count, capacity;
    size_t bytes; // of their names
};

struct source_frame {
    const struct function_info *function;
    const char *file; // "" if unknown
    uint32_t line;
};

// An inline chain, innermost first.
struct source_frames {
    struct source_frame *items;
    size_t count, capacity;
};

// The functions that share some code, and those that may.
struct twins {
    struct function_list folded, doubtful;
};

// Each result has the identity of a global function. A caller that knows better mixes in whatever
// sets its function apart from others of that name.
struct function_info *function_from_symbol(struct arena *arena, const char *symbol, size_t length);
// `name` is borrowed, and not demangled.
struct function_info *function_from_name(struct arena *arena, const char *name);
// MODULE+0xSTART.
struct function_info *function_unnamed(struct arena *arena, const char *module, uint64_t start);
// Stands for all of `members`, which it sorts. It has the place in the source of `survivor`.
struct function_info *function_folded(struct arena *arena, const struct function_info *survivor,
                                      struct function_list *members);
// Does nothing if the list has a function of that name, or is full.
void function_list_add(struct function_list *list, const struct function_info *function);

// Identities are packed into dumps, so unlike base/hash.h these are the same in every run.
#define IDENTITY_START 0xcbf29ce484222325ULL
uint64_t identity_with_text(uint64_t identity, const char *text);
uint64_t identity_with_number(uint64_t identity, uint64_t number);

// Moves `text`, which came from malloc, into the arena.
const char *arena_adopt(struct arena *arena, char *text);

#endif
