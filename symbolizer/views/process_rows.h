// The rows of a process tree that are worth showing.
#ifndef VIEWS_PROCESS_ROWS_H
#define VIEWS_PROCESS_ROWS_H

#include "analysis/process_tree.h"
#include "views/view.h"

struct process_row {
    uint32_t process; // of a folded row, its longest
    uint32_t depth;
    // Unless it is 0, the row stands for so many of its parent's children, with their descendants.
    size_t folded_count;
    size_t hidden_count; // descendants that have no row at all
    uint64_t start_ns, end_ns, cpu_ns, weight;
};

struct process_rows {
    ARRAY(struct process_row) rows; // in the order of reading
    bool *has_row;                  // by process
};

// Keeps the processes with at least `min_percent` of the time or of the CPU time, or else the
// longest few, and their ancestors. One or two tiny children count in their parent's own row.
struct process_rows process_rows_make(const struct process_tree *tree,
                                      const struct view_options *options);
void process_rows_free(struct process_rows *rows);

#endif
