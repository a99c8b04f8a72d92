// The resolver's insides, for this folder only. A module takes each fact from packed records or
// from its files, whichever know more.
#ifndef SYMBOLS_MODULE_H
#define SYMBOLS_MODULE_H

#include "base/intern.h"
#include "symbols/facts.h"
#include "symbols/perf_map.h"

// These values are stored in packed records, as the first byte of a module's key.
enum module_kind {
    MODULE_UNKNOWN,
    MODULE_WITH_BUILD_ID,
    MODULE_WITHOUT_BUILD_ID,
    MODULE_JIT,
    MODULE_INTERPRETED,
    MODULE_GENERATED,
};

struct answer {
    struct fact fact;
    struct symbol_chain chain; // made from a FACT_CODE on demand
    bool is_from_files, replaces_packed;
};

struct module {
    struct symbol_module public;
    bool is_listed; // else only packed records have spoken of it
    bool is_in_use; // it is in used_modules
    bool was_run;   // under some name
    uint32_t key_number;
    enum module_kind kind;
    struct bytes key;
    struct binary_identity identity;
    struct map_owner owner;
    struct module *parent; // of a forked process, which has inherited its JIT code

    struct packed_module packed;
    // Opened on demand.
    struct binary *binary;
    struct perf_map *perf_map;
    struct warnings file_warnings;
    enum module_status status_at_open;
    bool uses_files;
    bool has_map_grown;        // at the last refresh
    const char *debug_package; // NULL until it is asked for

    ARRAY(struct answer) answers;
    struct map answer_index; // from address and kind

    // Of one that the dump itself names.
    ARRAY(const struct symbol_frame *) lines; // by address, from 1
    struct map line_addresses;                // from a function's identity and a line
};

struct module_list {
    struct module **items;
    size_t count, capacity;
};

struct symbols {
    size_t sharers; // beside its creator
    struct symbols_options options;
    struct interner module_keys;
    struct module_list modules_by_key, listed_modules;
    struct module_list used_modules; // since they were last taken
    struct interner packed_values;
    struct map functions; // from identity and module id to a struct symbol_function *
    struct interner source_paths;
    ARRAY(const char *) tidy_paths; // by the number of a source path
    struct source_frames scratch;
    struct arena arena;
};

static inline struct module *module_of(struct symbol_module *public)
{
    return (struct module *)public;
}

// An address within the instruction that a frame stands for.
static inline uint64_t frame_code_address(frame_t frame)
{
    uint64_t address = frame_address(frame);
    return frame_kind(frame) == FRAME_RETURN && address ? address - 1 : address;
}

// Creates it, unlisted, if the key is new.
struct module *symbols_module_by_key(struct symbols *symbols, struct bytes key);
// Frees `key`, which begins with the module's kind.
struct module *symbols_list_module(struct symbols *symbols, struct buffer *key, const char *path);
const struct symbol_function *symbols_function(struct symbols *symbols, struct module *module,
                                               const struct function_info *info);
// The one spelling of a path that debug information gave.
const char *symbols_source_path(struct symbols *symbols, const char *path);

// The modules that were asked, or spoken of by packed records, since the last call, in the order of
// their keys. Release the list with array_free().
struct module_list symbols_take_used_modules(struct symbols *symbols);

// Opens its files. NULL for a module that is no binary.
struct binary *module_binary(struct symbols *symbols, struct module *module);
void module_note_use(struct symbols *symbols, struct module *module);
// Valid until the module is asked again.
struct answer *module_answer(struct symbols *symbols, struct module *module, enum fact_kind kind,
                             uint64_t address);
// What the module's files are worth, whatever was packed; unused if they were not opened.
enum module_status module_file_status(const struct module *module);
// Brings the public status and warnings up to date.
void module_update_status(struct module *module);
// Corrects the answers that the growth of perf maps has changed.
void module_refresh(struct symbols *symbols, struct module *module);
// Drops all answers and packed facts, and keeps the files open.
void module_forget(struct module *module);
void module_free(struct module *module);

#endif
