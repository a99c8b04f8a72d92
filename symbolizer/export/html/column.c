#include "export/html/column.h"

#include "export/deflate.h"
#include "export/html/base64.h"
#include "export/protobuf.h"

void column_add(struct page_column *column, uint64_t value)
{
    uint64_t last = column->last;
    column->last = value;
    column->count++;
    if (column->has_differences)
        value = value >= last ? 2 * (value - last) : 2 * (last - value) - 1;
    varint_append(&column->bytes, value);
}

void column_write(struct page_column *column, const char *key, struct json *json)
{
    struct buffer compressed = {0}, text = {0};
    deflate_append(&compressed, &column->bytes, DEFLATE_ZLIB);
    base64_append(&text, &compressed);
    json_begin_object(json, key);
    json_uint(json, "count", column->count);
    json_bool(json, "differences", column->has_differences);
    json_string(json, "packed", text.data);
    json_end_object(json);
    buffer_free(&text);
    buffer_free(&compressed);
    buffer_free(&column->bytes);
}

struct node_order column_write_tree(const struct stack_tree *tree, struct json *json)
{
    const struct stack_node *nodes = tree->nodes.items;
    uint32_t count = (uint32_t)tree->nodes.count;
    struct node_order order = {mem_alloc(count, sizeof(uint32_t)),
                               mem_alloc(count, sizeof(uint32_t))};
    uint32_t *descendants = mem_alloc(count, sizeof *descendants);
    uint32_t *last_taken = mem_alloc(count, sizeof *last_taken); // the place, under each node
    uint32_t *depths = mem_alloc(count, sizeof *depths);         // by place
    for (uint32_t node = count - 1; node > 0; node--)
        descendants[nodes[node].caller] += descendants[node] + 1;
    for (uint32_t node = 1; node < count; node++) {
        uint32_t parent = nodes[node].caller, place = last_taken[parent] + 1;
        last_taken[parent] = place + descendants[node];
        order.places[node] = last_taken[node] = place;
        order.nodes[place] = node;
        depths[place] = depths[order.places[parent]] + 1;
    }
    struct page_column column = NEARBY_VALUES;
    for (uint32_t place = 0; place < count; place++)
        column_add(&column, depths[place]);
    column_write(&column, "depth", json);
    free(depths);
    free(last_taken);
    free(descendants);
    return order;
}

void node_order_free(struct node_order *order)
{
    free(order->places);
    free(order->nodes);
}
