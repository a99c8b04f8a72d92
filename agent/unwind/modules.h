// The table of the host's modules, filled as addresses in them turn up. It never takes the loader's
// lock. An id stands for one file at one address for good, even after dlclose(). Signal-safe and
// lock-free, except for modules_init().
//
// Ordering: an entry is written before `is_complete` is released, and its link map and any hint
// come after that. All are sequentially consistent, as the counts of unloads must be.
#ifndef UNWIND_MODULES_H
#define UNWIND_MODULES_H

#include "format/frame.h"
#include "unwind/module.h"

#include <dlfcn.h>
#include <link.h>

typedef int find_object_fn(void *address, struct dl_find_object *ret);

struct loader_facts {
    find_object_fn *find_object; // glibc's _dl_find_object
    uintptr_t loader_base, vdso_base;
    uintptr_t main_segments, main_segment_count;
    const char *main_path; // used if /proc does not tell
};

bool modules_init(const struct loader_facts *facts);
// The id of the module that holds `address` now; 0 for none.
unsigned modules_find(uintptr_t address);
// `id` is from modules_find(), or at most modules_count(). NULL while the entry is being written.
struct module *modules_get(unsigned id);
unsigned modules_count(void);
// Its program headers. False unless the loader has finished with the object.
bool modules_find_segments(const struct link_map *map, uintptr_t *segments, size_t *count);
// `address` as a frame if it lies in a module's code, else 0.
frame_t modules_code_frame(enum frame_kind kind, uintptr_t address);
// A module_bias_fn. Marks the module as one that the dump must describe.
uint64_t modules_use(unsigned id);
// Bracket every dlclose(): from then on, each module is checked again before it is trusted.
void modules_begin_unload(void);
void modules_end_unload(void);
void modules_after_fork(void);

#endif
