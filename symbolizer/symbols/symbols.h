// Turns addresses into functions, files and lines. It gives the right name or says that it has
// none, so nothing here fails: what went wrong is in a module's status and warnings.
//
// Register modules and packed records while streaming a dump, and resolve afterwards, since packed
// records come last. No file is opened until an address in it is asked for, and answers are cached.
// Arguments are copied. Everything returned lasts until symbols_destroy(). Not thread-safe.
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include "format/records.h"
#include "format/sample.h"

struct symbols;

struct symbols_options {
    const char *const *debug_dirs; // searched for debug files and binaries, before the system's
    size_t debug_dir_count;
    const char *sysroot; // stands for / in every path of the dump; may be NULL
    const struct text_list
        *copies;     // files that may be any of the binaries, and outlive these options
    bool is_offline; // of debuginfod, only the local cache is used
};

// What a module's names come from.
enum module_status {
    MODULE_STATUS_UNUSED,     // no address in it was asked for
    MODULE_STATUS_DEBUG_INFO, // functions, inlined frames and lines
    MODULE_STATUS_SYMBOLS,    // a full symbol table, or a perf map: functions only
    MODULE_STATUS_STRIPPED,   // exported functions only
    // From here on, nothing in it has a name.
    MODULE_STATUS_STALE,   // the file is not the one that was profiled
    MODULE_STATUS_MISSING, // no file; for JIT code, no perf map
    MODULE_STATUS_UNREADABLE,
    MODULE_STATUS_COUNT,
};

// One binary, however many processes and dumps loaded it, one process's JIT code, or all code
// of one interpreted language. Read-only.
struct symbol_module {
    uint32_t id;      // dense, from 0
    const char *path; // as recorded; "[jit]" and "[unknown]" for code outside any binary
    const char *name; // the path's last part, or what a link that was run calls it
    struct bytes build_id;
    uint64_t flags; // enum module_flag
    bool is_jit, is_interpreted;
    bool is_named_in_dump; // the JIT code, of all processes, that the agent knew the names of
    // Final once all of the module's addresses are resolved.
    enum module_status status;
    bool is_packed; // some answers came from packed records
    // Each is one line that names the file and the remedy, without a full stop or newline.
    const char **warnings;
    size_t warning_count;
};

struct function_names {
    const char *name, *short_name, *linkage_name;
};

// One function of one module: its inlined, out-of-line, cloned and cold parts together. Distinct
// functions never share a struct, but they can share any of their names (two static functions,
// overloads, one template in two modules), so tell them apart by id. Strings are never NULL.
struct symbol_function {
    uint32_t id; // dense, from 0, over all modules
    const struct symbol_module *module;
    const char *name;         // demangled in full; libfoo.so.1+0x15b00 if it has no name
    const char *short_name;   // without template arguments, parameters and return type
    const char *linkage_name; // as the linker knows it; `name` if nothing else is known
    const char *file;         // where it is declared; "" if unknown
    uint32_t line;            // 0 if unknown
    bool is_named;
    // If identical functions were folded into this one: all of them. Its names then join theirs
    // with " | ", as many as fit.
    const struct function_names *members;
    uint32_t member_count;
    // Names some functions that may have been folded into it, where nothing proves it; or NULL.
    const char *possible_twins;
    bool is_ambiguous;   // its members are not identical, but had its address in turn
    bool is_scripted;    // its name is "linkage name (file)", as for Python and JavaScript
    bool is_call_helper; // makes system calls for others, whose frames say more
};

struct symbol_frame {
    const struct symbol_function *function;
    const char *file; // "" if unknown
    uint32_t line;    // 0 if unknown. In all but the first frame, the line of the inlined call
};

// Innermost first: every frame but the last is inlined into the next. Never empty.
struct symbol_chain {
    const struct symbol_frame *frames;
    uint32_t count;
};

// `options` may be NULL.
struct symbols *symbols_create(const struct symbols_options *options);
// For a second reader of the same dump, which then needs no packed record and opens no binary
// again. Each sharer calls symbols_destroy(), and the last call frees it.
struct symbols *symbols_share(struct symbols *symbols);
// Accepts NULL.
void symbols_destroy(struct symbols *symbols);

// Records of the same binary give the same module.
struct symbol_module *symbols_add_module(struct symbols *symbols,
                                         const struct module_record *record);
// A program was run under this name. One that was run under several keeps its file's.
void symbols_name_program(struct symbols *symbols, struct symbol_module *module, const char *name);
// The module that stands for module 0 in this image's frames: its JIT code, named by its perf map,
// or else by that of the image that it was forked from. The same image id gives the same module.
struct symbol_module *symbols_add_process(struct symbols *symbols, uint64_t image_id,
                                          const struct process_record *record);
struct symbol_module *symbols_add_language(struct symbols *symbols, const char *language);

struct interpreted_line {
    const char *name, *path;
    uint32_t first_line, line;
};

// Gives the line an address in its language's module. Its function is called "name (file)", and has
// the bare name as its linkage name.
uint64_t symbols_add_line(struct symbols *symbols, struct symbol_module *language,
                          const struct interpreted_line *line);
// The function of generated code that has this name. Its module is the same for all.
struct symbol_chain symbols_resolve_generated(struct symbols *symbols, const char *name);
// Stands for a module, or a process, whose record was lost.
struct symbol_module *symbols_unknown_module(struct symbols *symbols);
// Takes any record of type RECORD_FIRST_PACKED to 127, in the dump's order, before or after the
// modules that it speaks of. False if it is malformed; it is then ignored.
bool symbols_add_packed(struct symbols *symbols, const struct record *record);

// The code at a frame of `module`; the frame's own module number is not looked at. A FRAME_RETURN
// is looked up at its address minus one. A FRAME_MARKER must be of an interpreted module.
struct symbol_chain symbols_resolve(struct symbols *symbols, struct symbol_module *module,
                                    frame_t frame);
// The global variable at a frame's address, as "name" or "name+0x28"; NULL if there is none.
const char *symbols_resolve_data(struct symbols *symbols, struct symbol_module *module,
                                 frame_t frame);
// The Debian package that has the module's debug info; NULL if that is not known.
const char *symbols_debug_package(struct symbols *symbols, const struct symbol_module *module);
// Reads what perf maps have gained. The answers, status and warnings of JIT modules may change, so
// ask again; those of other modules never do.
void symbols_refresh(struct symbols *symbols);

// A frame with its module looked up. `module` is NULL where the sample's field is 0 or absent.
struct symbol_address {
    struct symbol_module *module;
    frame_t frame;
};

struct leaf_evidence {
    struct symbol_address pc;     // stack[0]
    struct symbol_address caller; // the next FRAME_RETURN, if it comes before any marker
    struct symbol_address tos;    // absent if the sample has an external callback
    struct symbol_address stack_buffer[2], pc_marker, lr;
};

// Whether a sample's leaf may have lost its caller, so that symbols_repair_leaf() should see it.
static inline bool sample_needs_repair(const struct sample *sample)
{
    unsigned settled = SAMPLE_LEAF_FRAME_IS_KNOWN | SAMPLE_EXIT_FRAME | SAMPLE_PROCESSED;
    return sample->frames_count && !(sample->flags & settled);
}

// True if the evidence holds the real return address of a frameless leaf, and the stack lacks it.
// `ret` is then that address, as a FRAME_RETURN with the module number that it had in the evidence:
// insert it after stack[0] and set SAMPLE_MISSING_FRAME_INSERTED.
bool symbols_repair_leaf(struct symbols *symbols, const struct leaf_evidence *evidence,
                         struct symbol_address *ret);

size_t symbols_module_count(const struct symbols *symbols);
struct symbol_module *symbols_module(const struct symbols *symbols, size_t id);
// "unused", "debug-info", "symbols", "stripped", "stale", "missing" or "unreadable".
const char *module_status_name(enum module_status status);

#endif
