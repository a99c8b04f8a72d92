#include "export/export.h"

const char *export_title(const struct export_request *request)
{
    const struct profile *profile = request->profiles[0];
    return request->with_command_line ? profile->command_line : profile->program;
}

// Moves each row's parent down, to a heading for its value.
static void add_headings(struct call_tree *tree, const struct profile *profile,
                         const struct dimension *dimension, uint32_t *parents)
{
    for (size_t i = 0; i < profile->rows.count; i++) {
        const char *text =
            dimension->text(profile, dimension_of_row(dimension, profile, &profile->rows.items[i]));
        parents[i] = call_tree_add_heading(tree, parents[i], *text ? text : "none");
    }
}

void export_build_tree(struct call_tree *tree, const struct export_request *request,
                       enum call_key key)
{
    const struct profile *profile = request->profiles[0];
    call_tree_init(tree, profile, (struct call_tree_options){.key = key});
    uint32_t *parents = request->by ? mem_alloc(profile->rows.count, sizeof *parents) : NULL;
    struct dimension_list list = dimensions_of_samples(profile->event);
    for (size_t i = 0; parents && i < list.count; i++)
        if (request->by & dimension_bit(list.items[i]))
            add_headings(tree, profile, list.items[i], parents);
    call_tree_add_rows(tree, parents);
    call_tree_finish(tree, CALL_ORDER_NAME);
    free(parents);
}
