// A long list of numbers in a page's data, which report/common/columns.js reads. Like values stand
// together, because they compress better. A zeroed column is empty.
#ifndef EXPORT_HTML_COLUMN_H
#define EXPORT_HTML_COLUMN_H

#include "base/buffer.h"
#include "base/json.h"
#include "base/stack_tree.h"

struct page_column {
    bool has_differences;
    struct buffer bytes;
    uint64_t count, last;
};

// An empty one for values that are each near the one before.
#define NEARBY_VALUES ((struct page_column){.has_differences = true})

void column_add(struct page_column *column, uint64_t value);
// Also frees it.
void column_write(struct page_column *column, const char *key, struct json *json);

// A page has a tree in the order of reading: each node before its children, and after the whole
// branches of its elder siblings.
struct node_order {
    uint32_t *places; // by node
    uint32_t *nodes;  // by place
};

// Writes the column "depth", which gives the tree's shape.
struct node_order column_write_tree(const struct stack_tree *tree, struct json *json);
void node_order_free(struct node_order *order);

#endif
