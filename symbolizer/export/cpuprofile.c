// Chrome DevTools' formats: .cpuprofile for time, and .heapprofile for bytes, which the former
// cannot hold. A node's id is its index in the call tree plus one.
#include "export/timeline.h"

// A .cpuprofile has no weights: a sample lasts until the next one, and (idle) fills the gaps.
struct tick {
    uint32_t node;
    uint64_t time_us;
};

#define IDLE_NODE UINT32_MAX

struct devtools {
    const struct profile *profile;
    struct json json;
    struct call_tree tree;
    struct interner scripts;
    ARRAY(struct tick) ticks;
};

static void write_call_frame(struct devtools *d, const char *name, const char *file, uint32_t line)
{
    char *script = mem_printf("%u", intern_text(&d->scripts, file));
    char *url = mem_printf("%s%s", *file == '/' ? "file://" : "", file);
    json_begin_object(&d->json, "callFrame");
    json_string(&d->json, "functionName", name);
    json_string(&d->json, "scriptId", script);
    json_string(&d->json, "url", url);
    json_int(&d->json, "lineNumber", (int64_t)line - 1);
    json_int(&d->json, "columnNumber", line ? 0 : -1);
    json_end_object(&d->json);
    free(url);
    free(script);
}

// Leaves the node's object open.
static void begin_node(struct devtools *d, const char *key, uint32_t index)
{
    const struct call_subject *subject = call_tree_subject(&d->tree, index);
    const struct profile_function *function = subject->function;
    json_begin_object(&d->json, key);
    json_uint(&d->json, "id", index + 1);
    if (!function)
        write_call_frame(d, index ? subject->name : "(root)", "", 0);
    else if (*function->file)
        write_call_frame(d, subject->name, function->file, function->line);
    else
        write_call_frame(d, subject->name, d->profile->modules.items[function->module].name, 0);
}

static uint64_t id_of(const struct devtools *d, uint32_t node)
{
    return (node == IDLE_NODE ? d->tree.nodes.count : node) + 1;
}

// One thread keeps its real times. Several follow one another, each under a heading, since the
// format knows only one.
static void add_ticks(struct devtools *d)
{
    const struct profile *profile = d->profile;
    struct timeline timeline = timeline_make(profile, NS_PER_US);
    bool is_alone = timeline.thread_count == 1;
    uint64_t now = profile->begin_ns / NS_PER_US;
    for (size_t t = 0; t < timeline.thread_count; t++) {
        uint32_t root =
            is_alone ? 0 : call_tree_add_heading(&d->tree, 0, profile->threads.items[t].label);
        for (size_t i = 0; i < timeline.threads[t].steps.count; i++) {
            const struct timeline_step *step = &timeline.threads[t].steps.items[i];
            // A shorter gap is jitter, and would cut the chart of a busy thread into slivers.
            if (is_alone && step->start_ns > now * NS_PER_US + profile->period) {
                array_push(&d->ticks, ((struct tick){IDLE_NODE, now}));
                now = step->start_ns / NS_PER_US;
            }
            uint32_t node = step->mark ? call_tree_add_heading(&d->tree, root, step->mark) : root;
            node = call_tree_add_stack(&d->tree, node, step->stack, 1);
            array_push(&d->ticks, ((struct tick){node, now}));
            now += step->length;
        }
    }
    array_push(&d->ticks, ((struct tick){IDLE_NODE, now}));
    timeline_free(&timeline);
}

static void write_nodes(struct devtools *d)
{
    struct json *json = &d->json;
    const struct call_node *nodes = d->tree.nodes.items;
    uint64_t idle_ticks = d->ticks.count - nodes[0].total;
    json_begin_array(json, "nodes");
    for (uint32_t i = 0; i < d->tree.nodes.count; i++) {
        begin_node(d, NULL, i);
        json_uint(json, "hitCount", nodes[i].self);
        if (i == 0 || nodes[i].first_child) {
            json_begin_array(json, "children");
            for (uint32_t child = nodes[i].first_child; child; child = nodes[child].next_sibling)
                json_uint(json, NULL, id_of(d, child));
            if (i == 0)
                json_uint(json, NULL, id_of(d, IDLE_NODE));
            json_end_array(json);
        }
        json_end_object(json);
    }
    json_begin_object(json, NULL);
    json_uint(json, "id", id_of(d, IDLE_NODE));
    write_call_frame(d, "(idle)", "", 0);
    json_uint(json, "hitCount", idle_ticks);
    json_end_object(json);
    json_end_array(json);
}

static void write_time_profile(struct devtools *d)
{
    struct json *json = &d->json;
    add_ticks(d);
    call_tree_finish(&d->tree, CALL_ORDER_NAME);
    write_nodes(d);

    const struct tick *ticks = d->ticks.items;
    uint64_t origin = d->profile->start_realtime_ns / NS_PER_US;
    json_uint(json, "startTime", origin + ticks[0].time_us);
    json_uint(json, "endTime", origin + ticks[d->ticks.count - 1].time_us);
    json_begin_array(json, "samples");
    for (size_t i = 0; i < d->ticks.count; i++)
        json_uint(json, NULL, id_of(d, ticks[i].node));
    json_end_array(json);
    json_begin_array(json, "timeDeltas");
    for (size_t i = 0; i < d->ticks.count; i++)
        json_uint(json, NULL, i ? ticks[i].time_us - ticks[i - 1].time_us : 0);
    json_end_array(json);
}

static void write_heap_profile(struct devtools *d)
{
    call_tree_add_rows(&d->tree, NULL);
    call_tree_finish(&d->tree, CALL_ORDER_NAME);
    const struct call_node *nodes = d->tree.nodes.items;
    uint32_t node = 0;
    do {
        begin_node(d, node ? NULL : "head", node);
        json_uint(&d->json, "selfSize", nodes[node].self);
        json_begin_array(&d->json, "children");
        uint32_t open_nodes = nodes[node].depth + 1;
        node = call_tree_next(&d->tree, node, true);
        for (; open_nodes > nodes[node].depth; open_nodes--) {
            json_end_array(&d->json);
            json_end_object(&d->json);
        }
    } while (node);
    json_begin_array(&d->json, "samples");
    json_end_array(&d->json);
}

void cpuprofile_write(const struct export_request *request, FILE *out)
{
    struct devtools d = {.profile = request->profiles[0], .json.out = out};
    call_tree_init(&d.tree, d.profile, (struct call_tree_options){.key = CALL_KEY_FUNCTION});
    json_begin_object(&d.json, NULL);
    if (profile_event_is_bytes(d.profile->event))
        write_heap_profile(&d);
    else
        write_time_profile(&d);
    json_end_object(&d.json);
    array_free(&d.ticks);
    interner_free(&d.scripts);
    call_tree_free(&d.tree);
}
