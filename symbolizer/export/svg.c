// A static flame graph, coloured by module.
#include "export/export.h"
#include "export/flame_svg.h"

#include <string.h>

// For the heaviest modules, in order. The last is for all the others.
static const unsigned module_hues[] = {26, 207, 148, 285, 47, 180, 350, 95};

struct colouring {
    const struct call_tree *tree;
    const struct profile *profile;
    ARRAY(const struct profile_module *) modules; // heaviest first
};

static int compare_modules(const void *first, const void *second)
{
    const struct profile_module *a = *(const struct profile_module *const *)first;
    const struct profile_module *b = *(const struct profile_module *const *)second;
    return a->self_weight != b->self_weight ? COMPARE(b->self_weight, a->self_weight)
                                            : COMPARE(a, b);
}

static struct hsl module_colour(size_t rank, bool is_inlined)
{
    return (struct hsl){module_hues[rank], 72, is_inlined ? 86 : 73};
}

static struct hsl describe(const void *context, uint32_t index, struct buffer *text)
{
    const struct colouring *colouring = context;
    const struct profile *profile = colouring->profile;
    const struct call_node *node = &colouring->tree->nodes.items[index];
    const struct profile_function *function = call_tree_subject(colouring->tree, index)->function;
    const struct profile_module *module = &profile->modules.items[function ? function->module : 0];
    buffer_printf(text, "%s (%s), self %s", format_weight(profile->event, node->total).text,
                  format_percent(node->total, profile->total.weight).text,
                  format_weight(profile->event, node->self).text);
    if (!function || !*module->name)
        return (struct hsl){220, 8, 82};
    buffer_printf(text, ", in %s", module->name);
    if (*function->file)
        buffer_printf(text, ", %s:%u", function->file, function->line);

    size_t rank = 0;
    while (rank < COUNT_OF(module_hues) - 1 && colouring->modules.items[rank] != module)
        rank++;
    return module_colour(rank, node->is_inlined);
}

static void add_legend(struct flame_svg *graph, const struct colouring *colouring)
{
    for (size_t i = 0; i < colouring->modules.count && i < COUNT_OF(module_hues); i++) {
        const char *name = colouring->modules.items[i]->name;
        bool is_shared = i == COUNT_OF(module_hues) - 1 && i + 1 < colouring->modules.count;
        struct flame_key key = {is_shared ? "others" : name, module_colour(i, false)};
        array_push(&graph->legend, key);
    }
    array_push(&graph->legend, ((struct flame_key){"pale: inlined", module_colour(0, true)}));
}

void svg_write(const struct export_request *request, FILE *out)
{
    const struct profile *profile = request->profiles[0];
    struct call_tree tree;
    export_build_tree(&tree, request, CALL_KEY_FUNCTION);

    struct colouring colouring = {.tree = &tree, .profile = profile};
    for (size_t i = 1; i < profile->modules.count; i++)
        array_push(&colouring.modules, &profile->modules.items[i]);
    array_sort(&colouring.modules, compare_modules);

    char *title = mem_printf("%s: %s of %s", export_title(request),
                             format_weight(profile->event, profile->total.weight).text,
                             profile_events[profile->event].quantity);
    struct flame_svg graph = {&tree, title, .describe = describe, .context = &colouring};
    struct buffer summary = {0};
    for (size_t i = 0; i < profile->health->summary.count; i++)
        buffer_printf(&summary, "%s%s", i ? ", " : "", profile->health->summary.items[i]);
    array_push(&graph.captions, buffer_text(&summary));
    for (size_t i = 0; i < profile->health->warnings.count; i++)
        array_push(&graph.captions, profile->health->warnings.items[i]);
    add_legend(&graph, &colouring);
    flame_svg_write(&graph, out);

    array_free(&graph.legend);
    array_free(&graph.captions);
    buffer_free(&summary);
    free(title);
    array_free(&colouring.modules);
    call_tree_free(&tree);
}
