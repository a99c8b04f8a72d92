#include "views/stall_view.h"

#include "recording/contents.h"
#include "views/stall_path.h"

#include <inttypes.h>

enum {
    LINES_A_STALL = 3,
    RESERVED_ROWS = 5, // the titles, the notes and the shell's next prompt
    FEWEST_STALLS = 3,
    THREAD_WIDTH = 22,
    PIPE_PATH_WIDTH = 160,
};

// Dates are printed to the millisecond, and the window must hold all of the stall.
static struct quantity length_to_paste(const struct listed_stall *stall)
{
    struct quantity text;
    snprintf(text.text, sizeof text.text, "+%llums",
             (stall->date % NS_PER_MS + stall->length_ns + NS_PER_MS - 1) / NS_PER_MS);
    return text;
}

static struct quantity date_to_paste(const struct listed_stall *stall)
{
    struct quantity text = format_moment(stall->date, 'T');
    size_t length = strlen(text.text);
    snprintf(text.text + length, sizeof text.text - length, "%.6s", format_zone(stall->date).text);
    return text;
}

static void append_figures(struct buffer *out, const struct stall_list *list,
                           const struct listed_stall *stall)
{
    uint64_t running_ns = 0, sum_ns = 0;
    for (unsigned state = 0; state < STATE_COUNT; state++) {
        running_ns += sample_state_is_off_cpu(state) ? 0 : stall->by_state[state];
        sum_ns += stall->by_state[state];
    }
    const uint64_t parts[] = {running_ns,
                              stall->by_state[STATE_BLOCKED] + stall->by_state[STATE_STOPPED],
                              stall->by_state[STATE_RUNNABLE]};
    buffer_printf(out, "%s %7s%c", format_moment(stall->date, ' ').text,
                  format_duration(stall->length_ns).text,
                  stall->end == STALL_CAME_BACK ? ' ' : '+');
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_printf(out, " %*.0f%%", i == 2 ? 7 : 6, 100 * share_of(parts[i], sum_ns));
    buffer_printf(out, "  %s", list->profile->threads.items[stall->thread].label);
}

static void print_stall(const struct view_request *request, const struct stall_list *list,
                        const struct listed_stall *stall, struct canvas *canvas)
{
    bool is_one_line = canvas->columns == CANVAS_UNLIMITED;
    struct buffer figures = {0}, path = {0}, selectors = {0};
    append_figures(&figures, list, stall);
    stall_describe(&path, request->recording->selection, list, stall,
                   is_one_line ? PIPE_PATH_WIDTH : excess(canvas->columns, 2));
    buffer_printf(&selectors, "-e wall --thread %" PRIu64 " --from %s --to %s",
                  list->profile->threads.items[stall->thread].tid, date_to_paste(stall).text,
                  length_to_paste(stall).text);
    if (is_one_line) {
        size_t label_width = text_width(list->profile->threads.items[stall->thread].label);
        canvas_line(canvas, STYLE_PLAIN, "%s%*s  %s  %s", figures.data,
                    (int)excess(THREAD_WIDTH, label_width), "", path.data, selectors.data);
    } else {
        canvas_line(canvas, STYLE_PLAIN, "%s", figures.data);
        canvas_line(canvas, STYLE_WARM, "  %s", path.data);
        canvas_paragraph(canvas, STYLE_FAINT, "  %s", selectors.data);
    }
    buffer_free(&figures);
    buffer_free(&path);
    buffer_free(&selectors);
}

static void print_notes(const struct stall_list *list, size_t shown, struct canvas *canvas)
{
    struct interner names = {0};
    struct buffer waits = {0};
    bool has_open_end = false, has_usual_work = false;
    for (const struct listed_stall *stall = list->stalls.items; stall != list->stalls.items + shown;
         stall++) {
        const char *name = list->profile->functions.items[stall->usual_wait].name;
        size_t known = names.keys.count;
        if (intern_text(&names, name) == known)
            buffer_printf(&waits, "%s%s", known ? ", " : "", name);
        has_open_end |= stall->end != STALL_CAME_BACK;
        has_usual_work |= !path_stands_out(&stall->path);
    }
    if (shown < list->stalls.count)
        canvas_line(canvas, STYLE_FAINT, "%s more; --limit 0 shows all",
                    format_count(list->stalls.count - shown).text);
    canvas_paragraph(
        canvas, STYLE_FAINT,
        "Taken for the usual wait: %s; --idle FUNC names another. Stalls under %s cannot be "
        "seen.%s%s",
        buffer_text(&waits), format_duration(list->shortest_ns).text,
        has_usual_work ? " Rows of usual work come last, since each may be several quick requests."
                       : "",
        has_open_end ? " After +, the thread or its records ended first." : "");
    buffer_free(&waits);
    interner_free(&names);
}

void stalls_print(const struct view_request *request, struct canvas *canvas)
{
    struct stall_list list =
        stall_list_find(request->recording, request->profile, &request->options->idle);
    size_t room = canvas_rows_left(canvas, RESERVED_ROWS, 0) /
                  (canvas->columns == CANVAS_UNLIMITED ? 1 : LINES_A_STALL);
    size_t shown =
        view_rows_to_show(request->options, list.stalls.count, larger(room, FEWEST_STALLS));
    if (list.looping_threads == 0)
        canvas_paragraph(
            canvas, STYLE_PLAIN, "No selected thread comes back to %s.",
            request->options->idle.count
                ? "a function that --idle names"
                : "one wait again and again; --idle FUNC names where it waits for work");
    else if (shown == 0)
        canvas_paragraph(canvas, STYLE_PLAIN,
                         "No thread was away from its usual wait for %s or more. Shorter stalls "
                         "cannot be seen at this sampling rate.",
                         format_duration(list.shortest_ns).text);
    else
        canvas_line(canvas, STYLE_HEADING, "Began (%s)%9s %7s  Running Blocked Runnable  Thread",
                    format_zone(list.stalls.items->date).text, "", "Length");
    for (size_t i = 0; i < shown; i++)
        print_stall(request, &list, &list.stalls.items[i], canvas);
    if (shown)
        print_notes(&list, shown, canvas);
    stall_list_free(&list);
}

static void write_path(const struct view_request *request, const struct profile *profile,
                       const struct unusual_path *whole, struct json *json)
{
    struct shown_path path = stall_path_choose(request->recording->selection, profile, whole);
    bool is_unusual = path.first_unusual < path.functions.count;
    json_string(json, "function",
                is_unusual ? profile->functions.items[path.functions.items[path.culprit]].label
                           : NULL);
    json_uint(json, "function_total", is_unusual ? whole->weight : 0);
    json_begin_array(json, "path");
    for (size_t i = 0; i < path.functions.count; i++)
        json_string(json, NULL, profile->functions.items[path.functions.items[i]].label);
    json_end_array(json);
    array_free(&path.functions);
}

static void write_stall(const struct view_request *request, const struct profile *profile,
                        const struct listed_stall *stall, struct json *json)
{
    static const char *const ends[] = {[STALL_CAME_BACK] = "returned",
                                       [STALL_THREAD_ENDED] = "exited",
                                       [STALL_GOES_ON] = "unfinished"};
    const struct profile_thread *thread = &profile->threads.items[stall->thread];
    json_begin_object(json, NULL);
    json_uint(json, "start_ns", stall->begin_ns);
    json_uint(json, "start_realtime_ns", stall->date);
    json_uint(json, "length_ns", stall->length_ns);
    json_string(json, "end", ends[stall->end]);
    json_string(json, "thread", thread->name);
    json_uint(json, "tid", thread->tid);
    json_uint(json, "pid", profile->processes.items[thread->process].pid);
    json_begin_object(json, "states");
    for (unsigned state = 0; state < STATE_COUNT; state++)
        json_uint(json, sample_state_name(state), stall->by_state[state]);
    json_end_object(json);
    write_path(request, profile, &stall->path, json);
    json_string(json, "usual_wait", profile->functions.items[stall->usual_wait].label);
    json_string(json, "from", date_to_paste(stall).text);
    json_string(json, "to", length_to_paste(stall).text);
    json_end_object(json);
}

void stalls_write_json(const struct view_request *request, struct json *json)
{
    struct stall_list list =
        stall_list_find(request->recording, request->profile, &request->options->idle);
    size_t shown = view_rows_to_show(request->options, list.stalls.count, list.stalls.count);
    json_uint(json, "shortest_stall", list.shortest_ns);
    json_begin_array(json, "stalls");
    for (size_t i = 0; i < shown; i++)
        write_stall(request, list.profile, &list.stalls.items[i], json);
    json_end_array(json);
    stall_list_free(&list);
}
