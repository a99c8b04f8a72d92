// What the page has on its time axis beside samples, and the processes that it selects by.
#include "analysis/process_tree.h"
#include "analysis/short_commands.h"
#include "export/html/column.h"
#include "export/html/writer.h"
#include "health/outcome.h"
#include "profile/snapshots.h"
#include "views/stall_path.h"

enum {
    COMMAND_WIDTH = 26,
    STALL_PATH_WIDTH = 120,
};

static void write_runs(struct page_writer *w)
{
    const struct catalog *catalog = &w->recording->catalog;
    json_begin_array(&w->json, "runs");
    for (const struct run *run = catalog->runs.items; run != array_end(&catalog->runs); run++) {
        struct time_range range = time_range_of(w->recording->selection, run);
        json_begin_object(&w->json, NULL);
        json_uint(&w->json, "start",
                  run->start_realtime_ns - w->request->profiles[0]->start_realtime_ns);
        json_uint(&w->json, "begin", run->begin_ns);
        json_uint(&w->json, "end", run->end_ns);
        json_uint(&w->json, "from", range.from_ns);
        page_write_time(&w->json, "to", range.to_ns);
        json_end_object(&w->json);
    }
    json_end_array(&w->json);
}

static void write_images(struct page_writer *w)
{
    const struct catalog *catalog = &w->recording->catalog;
    json_begin_array(&w->json, "images");
    for (uint32_t i = 0; i < catalog->images.count; i++) {
        const struct image *image = &catalog->images.items[i];
        json_begin_object(&w->json, NULL);
        json_uint(&w->json, "run", image->run);
        json_uint(&w->json, "process", image->process);
        bool is_selected = selection_takes_image(w->recording->selection, catalog, i);
        json_string(&w->json, "program",
                    is_selected ? value_key(&w->values, image->program) : NULL);
        json_uint(&w->json, "end", image_memory_end(catalog, i));
        page_write_time(&w->json, "leaksFrom", image_leaks_from(w->recording, i));
        json_end_object(&w->json);
    }
    json_end_array(&w->json);
}

static void write_resident(struct page_writer *w)
{
    const struct catalog *catalog = &w->recording->catalog;
    struct page_column image = NEARBY_VALUES, time = NEARBY_VALUES, size = NEARBY_VALUES;
    struct curve *curves = resident_by_image(w->recording);
    for (uint32_t i = 0; i < catalog->images.count; i++) {
        uint64_t bytes = 0;
        for (size_t k = 0; k < curves[i].steps.count; k++) {
            column_add(&image, i);
            column_add(&time, curves[i].steps.items[k].date -
                                  catalog_run_of(catalog, i)->start_realtime_ns);
            column_add(&size, bytes += curves[i].steps.items[k].change);
        }
        array_free(&curves[i].steps);
    }
    free(curves);
    json_begin_object(&w->json, "resident");
    column_write(&image, "image", &w->json);
    column_write(&time, "time", &w->json);
    column_write(&size, "size", &w->json);
    json_end_object(&w->json);
}

static void write_processes(struct page_writer *w)
{
    const struct catalog *catalog = &w->recording->catalog;
    json_begin_array(&w->json, "processes");
    for (size_t i = 0; i < catalog->processes.count; i++) {
        uint32_t parent = catalog->processes.items[i].parent;
        json_begin_object(&w->json, NULL);
        json_uint(&w->json, "pid", process_first_image(catalog, i)->record.pid);
        json_int(&w->json, "parent", parent == NO_INDEX ? -1 : (int64_t)parent);
        json_end_object(&w->json);
    }
    json_end_array(&w->json);
}

static void write_tree_row(struct page_writer *w, const struct process_tree *tree,
                           struct short_commands *commands, uint32_t process)
{
    const struct process_node *node = &tree->nodes[process];
    const struct image *image = process_last_image(tree->catalog, process);
    struct json *json = &w->json;
    struct buffer title = {0};
    if (w->request->with_command_line)
        short_commands_append(commands, process, COMMAND_WIDTH, &title);
    json_begin_object(json, NULL);
    json_uint(json, "process", process);
    json_uint(json, "depth", node->depth);
    json_string(json, "title", title.size ? title.data : image->program);
    json_string(json, "command", w->request->with_command_line ? image->command_line : "");
    json_uint(json, "start", node->start_ns);
    json_uint(json, "end", node->end_ns);
    json_uint(json, "cpu", node->cpu_ns);
    json_uint(json, "familyCpu", node->family_cpu_ns);
    json_bool(json, "onChain", node->is_on_chain);
    json_string(json, "outcome", process_outcome_name(process_outcome(w->recording, process)));
    json_end_object(json);
    buffer_free(&title);
}

static void write_process_tree(struct page_writer *w)
{
    struct process_tree tree = process_tree_make(w->recording, w->request->profiles[0]);
    struct short_commands commands;
    short_commands_init(&commands, tree.catalog);
    json_begin_array(&w->json, "processTree");
    for (uint32_t i = tree.root; (i = process_tree_next(&tree, i, true)) != NO_INDEX;)
        write_tree_row(w, &tree, &commands, i);
    json_end_array(&w->json);
    short_commands_free(&commands);
    process_tree_free(&tree);
}

// Leaves the object open.
static void begin_moment(struct page_writer *w, const struct profile *profile, uint32_t index,
                         uint64_t time_ns)
{
    const struct profile_thread *thread = &profile->threads.items[index];
    json_begin_object(&w->json, NULL);
    json_uint(&w->json, "time", time_ns);
    json_uint(&w->json, "image", w->recording->catalog.threads.items[thread->source].image);
    json_string(&w->json, "key", value_key(&w->values, thread->label));
    json_string(&w->json, "thread", thread->label);
}

static void write_marks(struct page_writer *w)
{
    const struct profile *profile = w->request->profiles[0];
    json_begin_array(&w->json, "marks");
    for (const struct profile_mark *mark = profile->marks.items; mark != array_end(&profile->marks);
         mark++) {
        begin_moment(w, profile, mark->thread, mark->time_ns);
        json_string(&w->json, "text", profile->names.items[mark->name]);
        json_end_object(&w->json);
    }
    json_end_array(&w->json);
}

static void write_stalls_of(struct page_writer *w, const struct profile *wall)
{
    struct stall_list list = stall_list_find(w->recording, wall, &(struct text_list){0});
    for (const struct listed_stall *stall = list.stalls.items; stall != array_end(&list.stalls);
         stall++) {
        struct buffer text = {0};
        stall_describe(&text, w->recording->selection, &list, stall, STALL_PATH_WIDTH);
        begin_moment(w, list.profile, stall->thread, stall->begin_ns);
        json_string(&w->json, "text", text.data);
        json_uint(&w->json, "length", stall->length_ns);
        json_bool(&w->json, "standsOut", path_stands_out(&stall->path));
        json_bool(&w->json, "cameBack", stall->end == STALL_CAME_BACK);
        json_string(&w->json, "usualWait", list.profile->functions.items[stall->usual_wait].label);
        json_end_object(&w->json);
        buffer_free(&text);
    }
    stall_list_free(&list);
}

void page_write_tracks(struct page_writer *w)
{
    write_runs(w);
    write_images(w);
    write_resident(w);
    write_processes(w);
    write_process_tree(w);
    write_marks(w);
    json_begin_array(&w->json, "stalls");
    for (size_t i = 0; i < w->request->profile_count; i++)
        if (w->request->profiles[i]->event == PROFILE_WALL)
            write_stalls_of(w, w->request->profiles[i]);
    json_end_array(&w->json);
}
