#include "export/html/stacks.h"

#include "export/html/column.h"
#include "profile/named_callers.h"

// As in report/profile/model/stacks.js.
enum {
    IS_SYNTHETIC = 1,
    IS_LIBRARY_CALL = 2,
    NEEDS_NAMED_CALLER = 4,
    IS_TELLING_CALLER = 8,
};

static void write_modules(const struct profile *profile, struct json *json)
{
    const struct dimension *by = dimension_named("module");
    json_begin_array(json, "modules");
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        json_begin_array(json, NULL);
        json_string(json, NULL, by->text(profile, i));
        for (size_t k = 0; k < MAX_DIMENSION_COLUMNS; k++)
            json_string(json, NULL, by->columns[k].text(profile, i));
        json_end_array(json);
    }
    json_end_array(json);
}

static void write_functions(struct page_writer *w, const struct profile *profile)
{
    struct page_column id = NEARBY_VALUES, name = NEARBY_VALUES, module = {0}, file = {0},
                       line = {0}, flags = {0}, creator = {0};
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        column_add(&id, function->source ? intern(&w->functions, &function->source->id,
                                                  sizeof function->source->id)
                                         : intern_text(&w->functions, function->name));
        column_add(&name, intern_text(&w->texts, function->label));
        if (id.last == w->function_names.count)
            array_push(&w->function_names, (uint32_t)name.last);
        column_add(&module, function->module);
        column_add(&file, intern_text(&w->texts, function->file));
        column_add(&line, function->line);
        column_add(&flags, (function->is_synthetic ? IS_SYNTHETIC : 0U) |
                               (function->is_library_call ? IS_LIBRARY_CALL : 0U) |
                               (needs_named_caller(profile, function) ? NEEDS_NAMED_CALLER : 0U) |
                               (is_telling_caller(profile, function) ? IS_TELLING_CALLER : 0U));
        column_add(&creator, function->creator ? intern_text(&w->texts, function->creator) : 0);
    }
    json_begin_object(&w->json, "functions");
    column_write(&id, "id", &w->json);
    column_write(&name, "name", &w->json);
    column_write(&module, "module", &w->json);
    column_write(&file, "file", &w->json);
    column_write(&line, "line", &w->json);
    column_write(&flags, "flags", &w->json);
    column_write(&creator, "creator", &w->json);
    json_end_object(&w->json);
}

static void write_frames(struct page_writer *w, const struct source_frames *frames)
{
    struct page_column function = NEARBY_VALUES, file = {0}, line = {0}, inlined = {0};
    for (uint32_t i = 0; i < source_frames_count(frames); i++) {
        const struct source_frame *frame = source_frames_get(frames, i);
        column_add(&function, frame->function);
        column_add(&file, frame->line
                              ? intern_text(&w->texts, interner_text(&frames->files, frame->file))
                              : 0);
        column_add(&line, frame->line);
        column_add(&inlined, frame->is_inlined);
    }
    json_begin_object(&w->json, "frames");
    column_write(&function, "func", &w->json);
    column_write(&file, "file", &w->json);
    column_write(&line, "line", &w->json);
    column_write(&inlined, "inlined", &w->json);
    json_end_object(&w->json);
}

static void write_rows(struct call_tree *tree, const struct node_order *order,
                       const struct id_list *rows, struct json *json)
{
    struct page_column node = NEARBY_VALUES, child_wait = {0};
    for (size_t i = 0; i < rows->count; i++) {
        const struct profile_row *row =
            rows->items[i] == NO_INDEX ? NULL : &tree->profile->rows.items[rows->items[i]];
        column_add(&node, row ? order->places[call_tree_add_stack(tree, 0, row->stack, 0)] : 0);
        column_add(&child_wait, row && row->is_child_wait);
    }
    json_begin_object(json, "rows");
    column_write(&node, "node", json);
    column_write(&child_wait, "childWait", json);
    json_end_object(json);
}

void page_write_stacks(struct page_writer *w, const struct profile *profile,
                       const struct id_list *rows)
{
    struct call_tree tree;
    call_tree_init(&tree, profile,
                   (struct call_tree_options){.key = CALL_KEY_LINE, .has_only_paths = true});
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++)
        call_tree_add_stack(&tree, 0, stack, 0);
    write_modules(profile, &w->json);
    write_functions(w, profile);
    write_frames(w, &tree.source_frames);

    json_begin_object(&w->json, "nodes");
    struct node_order order = column_write_tree(&tree.paths, &w->json);
    struct page_column frame = {0};
    for (size_t place = 0; place < tree.paths.nodes.count; place++)
        column_add(&frame, call_tree_subject(&tree, order.nodes[place])->key);
    column_write(&frame, "frame", &w->json);
    json_end_object(&w->json);

    write_rows(&tree, &order, rows, &w->json);
    node_order_free(&order);
    call_tree_free(&tree);
}
