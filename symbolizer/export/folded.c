// One line for each stack, "root;caller;leaf VALUE", sorted by name.
#include "export/export.h"

#include <inttypes.h>
#include <string.h>

// The format has no escapes. A semicolon would split the frame, and flamegraph.pl takes a number
// that ends a name, after a space, for a second value.
static void append_frame(struct buffer *line, const char *name)
{
    size_t start = line->size;
    text_append_safe(line, *name ? name : "?");
    char *frame = line->data + start;
    for (char *semicolon = frame; (semicolon = strchr(semicolon, ';'));)
        *semicolon = ':';
    char *space = strrchr(frame, ' ');
    if (space && space[1 + strspn(space + 1, "0123456789.")] == '\0')
        *space = '_';
}

void folded_write(const struct export_request *request, FILE *out)
{
    const struct profile *profile = request->profiles[0];
    struct call_tree tree;
    export_build_tree(&tree, request, CALL_KEY_NAME);

    uint64_t unit = profile_event_is_bytes(profile->event) ? 1 : NS_PER_US, sum = 0;
    struct buffer line = {0};
    size_t *line_sizes = mem_alloc(tree.nodes.count, sizeof *line_sizes);
    for (uint32_t i = 0; (i = call_tree_next(&tree, i, true));) {
        const struct call_node *node = &tree.nodes.items[i];
        buffer_truncate(&line, line_sizes[node->parent]);
        if (node->parent)
            buffer_append_char(&line, ';');
        append_frame(&line, call_tree_subject(&tree, i)->name);
        line_sizes[i] = line.size;
        uint64_t value = divide_keeping_total(&sum, node->self, unit);
        if (value)
            fprintf(out, "%s %" PRIu64 "\n", line.data, value);
    }
    free(line_sizes);
    buffer_free(&line);
    call_tree_free(&tree);
}
