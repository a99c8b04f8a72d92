// One function's weight by source line, and the same for the code that was inlined into it.
#ifndef VIEWS_ANNOTATION_H
#define VIEWS_ANNOTATION_H

#include "views/view.h"

// Recursion counts once in every total.
struct annotated_cost {
    uint64_t self, total;
    size_t last_row; // private
};

struct annotated_call {
    uint32_t function;
    bool is_inlined; // in every stack
    struct annotated_cost cost;
};

struct annotated_line {
    uint32_t line;
    struct annotated_cost cost;
    ARRAY(struct annotated_call) calls; // heaviest first
};

// The lines of one function in one file. The file is "" for code without line information.
struct annotated_part {
    uint32_t function;
    const char *file;
    bool is_inlined_callee;
    struct annotated_cost cost;
    uint64_t own_weight;                // the total, without the code that was inlined into it
    ARRAY(struct annotated_line) lines; // in the file's order
};

struct annotation {
    struct annotated_cost cost;
    // The function's own parts, then those of its inlined callees; each heaviest first.
    ARRAY(struct annotated_part) parts;
};

struct annotation annotation_build(const struct profile *profile,
                                   const struct view_options *options, uint32_t function);
void annotation_free(struct annotation *annotation);

#endif
