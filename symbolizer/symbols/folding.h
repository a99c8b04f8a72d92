// Finds the functions that a linker or compiler folded into one piece of code because they were
// identical, and tells them from aliases, which are several names of one function.
#ifndef SYMBOLS_FOLDING_H
#define SYMBOLS_FOLDING_H

#include "base/map.h"
#include "symbols/debug_info.h"

// Set the first four fields, which are borrowed, and zero the rest. All but `symbols` may be NULL.
struct folding {
    struct symtab *symbols;
    struct debug_info *debug_info;
    const struct elf_file *file, *debug_file;

    bool is_prepared;
    bool tools_fold_globals, is_from_gold;
    ARRAY(struct jump) jumps; // by target
    struct map results;       // from a function and its symbol to what stands for it
    struct arena arena;
};

// Takes the frames at `address`. If one is of folded code, it becomes the innermost, and its
// function one that has all the names: what is inlined there is known for only one of them.
void folding_apply(struct folding *folding, uint64_t address, struct source_frames *frames);
void folding_free(struct folding *folding);

#endif
