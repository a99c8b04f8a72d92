// The interactive comparison. report/diff/data.d.ts describes its data.
#include "export/diff_export.h"
#include "export/html/column.h"
#include "export/html/page.h"
#include "views/changes.h"

static void write_tree(const struct diff_graph *graph, struct json *json)
{
    const struct call_tree *tree = &graph->tree;
    json_begin_array(json, "functions");
    for (size_t i = 0; i < tree->subjects.count; i++) {
        const struct call_subject *subject = &tree->subjects.items[i];
        const char *module = i ? graph->pairing.pairs.items[subject->key].module : NULL;
        json_begin_array(json, NULL);
        json_string(json, NULL, subject->name);
        json_string(json, NULL, module ? module : "");
        json_end_array(json);
    }
    json_end_array(json);

    json_begin_object(json, "nodes");
    struct node_order order = column_write_tree(&tree->paths, json);
    struct page_column function = {0}, width = {0}, before = {0}, after = {0}, noise = {0};
    for (size_t place = 0; place < tree->paths.nodes.count; place++) {
        uint32_t node = order.nodes[place];
        // A path that only a single run has counts for its caller.
        bool is_merged = node < graph->weights.count;
        column_add(&function, tree->paths.nodes.items[node].frame);
        column_add(&width, tree->nodes.items[node].self);
        column_add(&before, is_merged ? graph->weights.items[node].sides[SIDE_OLD] : 0);
        column_add(&after, is_merged ? graph->weights.items[node].sides[SIDE_NEW] : 0);
        column_add(&noise, is_merged ? diff_graph_noise(graph, node) : 0);
    }
    column_write(&function, "func", json);
    column_write(&width, "width", json);
    column_write(&before, "old", json);
    column_write(&after, "new", json);
    column_write(&noise, "noise", json);
    json_end_object(json);
    node_order_free(&order);
}

void diff_html_write(const struct diff_request *request, FILE *out)
{
    const struct comparison *comparison = request->comparison;
    struct view_options every_row = *comparison->options;
    every_row.limit = 0;
    struct json json = page_begin(diff_page_body, diff_page_script, out);
    changes_write_json(comparison, &every_row, &json);
    json_string(&json, "measure", view_measure_name(comparison->sides->event));
    json_string(&json, "byTitle", every_row.by->title);
    json_bool(&json, "hasCallers", every_row.by->of_frame);
    json_bool(&json, "byTotal", every_row.sort_by_total);
    json_bool(&json, "hidesInlined", every_row.hide_inlined);
    page_write_texts(&json, "options", &request->selectors);
    write_tree(request->graph, &json);
    page_end(&json);
}
