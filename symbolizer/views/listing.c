#include "views/listing.h"

#include "views/annotation.h"

#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_SHOWN_WHOLE = 40,
    LONGEST_TAIL = 500, // lines from a function's last sample to its end
    MOST_CALLS_A_LINE = 3,
    DEEPEST_CALL_INDENT = 8,
    MOST_HOTTEST_LINES = 3,
    MOST_INLINED_PARTS = 3,
    INLINED_PERCENT_FACTOR = 5, // inlined code must be this much hotter than a line, to be listed
};

struct listing {
    const struct profile *profile;
    const struct listing_options *options;
    struct canvas *canvas;
    uint64_t function_weight;
    double least_weight;
    struct source_shelf sources;
};

struct line_range {
    uint64_t first, last;
};

// One part's table in the making.
struct excerpt {
    const struct listing *listing;
    const struct annotated_part *part;
    struct source_file source; // the shelf's
    struct line_range *ranges; // at most one for each sampled line, and one for the start
    size_t range_count;
    size_t next_line; // into the part's lines
    size_t shared_indent;
    uint64_t hottest; // so far
    struct table table;
};

static size_t indent_of(const char *text)
{
    return strspn(text, " ");
}

// Debug info says where a function starts but not where it ends. That is taken to be the first
// closing brace, after its samples, that is indented no more than its start.
static uint32_t guess_last_line(const struct source_file *source, uint32_t first, uint32_t sampled)
{
    size_t indent = indent_of(source_file_line(source, first));
    for (uint32_t line = sampled; line <= source->lines.count && line - sampled < LONGEST_TAIL;
         line++) {
        const char *text = source_file_line(source, line);
        bool is_outermost = indent_of(text) <= indent;
        if (is_outermost &&
            (line == first ? text_ends_with(text, "}") : text[indent_of(text)] == '}'))
            return line;
    }
    return sampled;
}

static void add_range(struct excerpt *excerpt, uint64_t first, uint64_t last)
{
    struct line_range *previous =
        excerpt->range_count ? &excerpt->ranges[excerpt->range_count - 1] : NULL;
    // A gap's mark would take as much room as one line.
    uint64_t joinable_gap = excerpt->source.lines.count ? 1 : 0;
    if (excerpt->range_count && first <= previous->last + 1 + joinable_gap)
        previous->last = last > previous->last ? last : previous->last;
    else
        excerpt->ranges[excerpt->range_count++] = (struct line_range){first, last};
}

static void choose_ranges(struct excerpt *excerpt)
{
    const struct listing_options *options = excerpt->listing->options;
    const struct annotated_part *part = excerpt->part;
    const struct profile_function *function =
        &excerpt->listing->profile->functions.items[part->function];
    uint32_t first = part->lines.items[0].line,
             last = part->lines.items[part->lines.count - 1].line;
    bool has_text = last <= excerpt->source.lines.count;
    if (has_text && function->line && function->line <= first &&
        strcmp(function->file, part->file) == 0) {
        first = function->line;
        last = guess_last_line(&excerpt->source, first, last);
    }
    size_t longest = part->is_inlined_callee ? LONGEST_SHOWN_WHOLE / 4 : LONGEST_SHOWN_WHOLE;
    if (has_text && (options->shows_all || last - first < longest)) {
        add_range(excerpt, first, last);
        return;
    }
    if (has_text)
        add_range(excerpt, first, first);
    for (size_t i = 0; i < part->lines.count; i++) {
        uint64_t line = part->lines.items[i].line;
        uint64_t context = line <= excerpt->source.lines.count ? options->context : 0;
        uint64_t end = has_text || last < excerpt->source.lines.count ? last : line;
        if ((double)part->lines.items[i].cost.total >= excerpt->listing->least_weight)
            add_range(excerpt, line - first > context ? line - context : first,
                      end - line > context ? line + context : end);
    }
}

static size_t find_shared_indent(const struct excerpt *excerpt)
{
    size_t shared = SIZE_MAX;
    for (size_t i = 0; i < excerpt->range_count; i++) {
        const struct line_range *range = &excerpt->ranges[i];
        for (uint64_t line = range->first; line <= range->last; line++) {
            const char *text = source_file_line(&excerpt->source, (uint32_t)line);
            if (text[indent_of(text)] && indent_of(text) < shared)
                shared = indent_of(text);
        }
    }
    return shared;
}

static void add_amounts(struct excerpt *excerpt, const struct annotated_cost *cost,
                        enum style style)
{
    const struct profile *profile = excerpt->listing->profile;
    struct quantity share = format_percent(cost->total, profile->total.weight);
    struct quantity total = format_weight(profile->event, cost->total);
    struct quantity self = format_weight(profile->event, cost->self);
    table_add(&excerpt->table, style, cost->total ? share.text : "");
    table_add(&excerpt->table, style, cost->total ? total.text : "");
    table_add(&excerpt->table, style, cost->self ? self.text : "");
}

static void add_calls(struct excerpt *excerpt, const struct annotated_line *line, size_t indent)
{
    const struct profile *profile = excerpt->listing->profile;
    for (size_t i = 0; i < line->calls.count && i < MOST_CALLS_A_LINE; i++) {
        const struct annotated_call *call = &line->calls.items[i];
        if ((double)call->cost.total < excerpt->listing->least_weight)
            break;
        add_amounts(excerpt, &(struct annotated_cost){0}, STYLE_PLAIN);
        table_add(&excerpt->table, STYLE_PLAIN, "");
        const char *lead = arena_printf(&excerpt->table.texts, "%*s%s %s in %s", (int)indent, "",
                                        excerpt->listing->canvas->has_unicode ? "└" : "`-",
                                        format_weight(profile->event, call->cost.total).text,
                                        call->is_inlined ? "inlined " : "");
        table_add_cell(&excerpt->table,
                       (struct cell){.branches = lead,
                                     .text = profile->functions.items[call->function].name,
                                     .style = STYLE_FAINT});
    }
}

static void add_line(struct excerpt *excerpt, uint32_t number)
{
    static const struct annotated_line unsampled;
    const struct annotated_part *part = excerpt->part;
    const struct annotated_line *line = &unsampled;
    if (excerpt->next_line < part->lines.count &&
        part->lines.items[excerpt->next_line].line == number)
        line = &part->lines.items[excerpt->next_line++];

    const char *text = source_file_line(&excerpt->source, number);
    text += text[indent_of(text)] ? excerpt->shared_indent : indent_of(text);
    enum style style = style_of_share(line->cost.total, excerpt->listing->function_weight);
    if (line->cost.total > excerpt->hottest) {
        excerpt->hottest = line->cost.total;
        table_mark_row(&excerpt->table);
    }
    add_amounts(excerpt, &line->cost, style);
    table_add(&excerpt->table, STYLE_FAINT,
              arena_printf(&excerpt->table.texts, "%" PRIu32, number));
    bool is_hot = line->cost.total && (double)line->cost.total >= excerpt->listing->least_weight;
    table_add_cell(&excerpt->table, (struct cell){.text = text, .style = style, .wraps = is_hot});
    add_calls(excerpt, line,
              indent_of(text) < DEEPEST_CALL_INDENT ? indent_of(text) : DEEPEST_CALL_INDENT);
}

// Stands for the lines before `end` that are not shown, and carries their weight.
static void add_gap(struct excerpt *excerpt, uint64_t end, bool even_if_cold)
{
    const struct annotated_part *part = excerpt->part;
    struct annotated_cost hidden = {0};
    for (;
         excerpt->next_line < part->lines.count && part->lines.items[excerpt->next_line].line < end;
         excerpt->next_line++) {
        hidden.self += part->lines.items[excerpt->next_line].cost.self;
        hidden.total += part->lines.items[excerpt->next_line].cost.total;
    }
    if (!hidden.total && !even_if_cold)
        return;
    // Under recursion one stack is on several lines.
    if (hidden.total > part->cost.total)
        hidden.total = part->cost.total;
    add_amounts(excerpt, &hidden, STYLE_FAINT);
    table_add(&excerpt->table, STYLE_FAINT, "...");
    table_end_row(&excerpt->table);
}

static void print_excerpt(struct excerpt *excerpt)
{
    choose_ranges(excerpt);
    excerpt->shared_indent = find_shared_indent(excerpt);
    table_add_column(&excerpt->table, "Total%", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&excerpt->table, "Total", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&excerpt->table, "Self", COLUMN_NUMBER, COLUMN_USEFUL);
    table_add_column(&excerpt->table, "Line", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&excerpt->table, "Source", COLUMN_TEXT, COLUMN_ESSENTIAL);
    for (size_t i = 0; i < excerpt->range_count; i++) {
        const struct line_range *range = &excerpt->ranges[i];
        add_gap(excerpt, range->first, i > 0 && excerpt->source.lines.count);
        for (uint64_t line = range->first; line <= range->last; line++)
            add_line(excerpt, (uint32_t)line);
    }
    add_gap(excerpt, UINT64_MAX, false);
    table_flush(&excerpt->table, excerpt->listing->canvas);
}

// In a long listing, says where to look.
static void print_hottest_lines(const struct excerpt *excerpt)
{
    const struct annotated_part *part = excerpt->part;
    const struct annotated_line *hottest[MOST_HOTTEST_LINES] = {0};
    for (size_t i = 0; i < part->lines.count; i++) {
        const struct annotated_line *line = &part->lines.items[i];
        for (size_t rank = 0; line && rank < MOST_HOTTEST_LINES; rank++) {
            const struct annotated_line *holder = hottest[rank];
            if (!holder || line->cost.total > holder->cost.total) {
                hottest[rank] = line;
                line = holder;
            }
        }
    }
    struct buffer text = {0};
    for (size_t rank = 0; rank < MOST_HOTTEST_LINES && hottest[rank]; rank++)
        buffer_printf(
            &text, "%s%" PRIu32 " (%s)", rank ? ", " : "", hottest[rank]->line,
            format_percent(hottest[rank]->cost.total, excerpt->listing->profile->total.weight)
                .text);
    canvas_line(excerpt->listing->canvas, STYLE_PLAIN, "Hottest lines: %s", buffer_text(&text));
    buffer_free(&text);
}

static void print_part(struct listing *listing, const struct annotated_part *part)
{
    const struct profile *profile = listing->profile;
    struct canvas *canvas = listing->canvas;
    struct excerpt excerpt = {.listing = listing, .part = part};
    excerpt.ranges = mem_alloc(part->lines.count + 1, sizeof *excerpt.ranges);
    canvas_blank_line(canvas);
    // Inlined code is often a system library's, whose sources nobody expects to have.
    excerpt.source = *source_shelf_take(
        &listing->sources, part->file, profile->functions.items[part->function].module,
        part->lines.items[part->lines.count - 1].line, !part->is_inlined_callee);
    const char *path = excerpt.source.path ? excerpt.source.path : part->file;
    if (part->is_inlined_callee)
        canvas_paragraph(canvas, STYLE_HEADING, "%s, inlined from %s%s",
                         profile->functions.items[part->function].name, path,
                         excerpt.source.lines.count ? "" : " (not found)");
    else
        canvas_paragraph(canvas, STYLE_HEADING, "%s", path);
    size_t rows_before = canvas->rows_used;
    print_excerpt(&excerpt);
    if (canvas->rows_used - rows_before > LONGEST_SHOWN_WHOLE)
        print_hottest_lines(&excerpt);
    free(excerpt.ranges);
}

static uint64_t weight_without_lines(const struct annotation *annotation, bool *has_lines)
{
    uint64_t weight = 0;
    for (size_t i = 0; i < annotation->parts.count; i++) {
        const struct annotated_part *part = &annotation->parts.items[i];
        *has_lines |= *part->file != '\0';
        if (!*part->file && !part->is_inlined_callee)
            weight += part->cost.total;
    }
    return weight;
}

void listing_print_title(const struct profile *profile, uint32_t index, uint64_t self,
                         uint64_t total, struct canvas *canvas)
{
    const struct profile_function *function = &profile->functions.items[index];
    canvas_paragraph(
        canvas, STYLE_PLAIN, "%s in %s: total %s (%s), self %s (%s)", function->label,
        profile->modules.items[function->module].name, format_weight(profile->event, total).text,
        format_percent(total, profile->total.weight).text, format_weight(profile->event, self).text,
        format_percent(self, profile->total.weight).text);
}

static bool explain_missing_lines(const struct profile *profile,
                                  const struct profile_function *function, struct error *err)
{
    const struct profile_module *module = &profile->modules.items[function->module];
    if (function->is_synthetic || module->is_jit || module->is_interpreted)
        return error_set(err, "%s has no source lines", function->label);
    if (module->status >= MODULE_STATUS_STALE)
        return error_set(err, "%s has no source lines, as %s is %s; name a copy with --debug-dir",
                         function->label, module->path, module_status_name(module->status));
    return error_set(err,
                     "%s has no source lines in %s; build it with -g, install its debug package, "
                     "or name its debug file's directory with --debug-dir. --asm needs no lines",
                     function->label, module->path);
}

bool listing_print(const struct profile *profile, const struct listing_options *options,
                   uint32_t function, struct canvas *canvas, struct error *err)
{
    struct annotation annotation = annotation_build(profile, &options->view, function);
    bool has_lines = false;
    uint64_t lineless = weight_without_lines(&annotation, &has_lines);
    if (!has_lines) {
        annotation_free(&annotation);
        return explain_missing_lines(profile, &profile->functions.items[function], err);
    }
    double min_percent = options->shows_all ? 0 : options->view.min_percent;
    struct listing listing = {
        .profile = profile,
        .options = options,
        .canvas = canvas,
        .function_weight = annotation.cost.total,
        .least_weight = (double)annotation.cost.total * min_percent / 100,
        .sources = {profile, &options->search, .notes = options->is_embedded ? canvas : NULL},
    };
    if (!options->is_embedded)
        view_print_heading(profile, NULL, canvas);
    listing_print_title(profile, function, annotation.cost.self, annotation.cost.total, canvas);
    if (lineless)
        canvas_paragraph(canvas, STYLE_FAINT,
                         "%s of it is in code to which the compiler gave no line.",
                         format_weight(profile->event, lineless).text);
    size_t inlined_left = options->shows_all ? SIZE_MAX : MOST_INLINED_PARTS;
    for (size_t i = 0; i < annotation.parts.count && inlined_left; i++) {
        const struct annotated_part *part = &annotation.parts.items[i];
        bool is_hot = (double)part->own_weight >= listing.least_weight * INLINED_PERCENT_FACTOR;
        if (!*part->file || (part->is_inlined_callee && !is_hot))
            continue;
        print_part(&listing, part);
        inlined_left -= part->is_inlined_callee;
    }
    source_shelf_free(&listing.sources);
    annotation_free(&annotation);
    return true;
}

void listing_write_title(const struct profile *profile, uint32_t function, uint64_t self,
                         uint64_t total, struct json *json)
{
    json_begin_object(json, "function");
    json_string(json, "name", profile->functions.items[function].label);
    view_write_function(profile, function, json);
    json_uint(json, "self", self);
    json_uint(json, "total", total);
    json_end_object(json);
}

void listing_write_json(const struct profile *profile, const struct view_options *options,
                        uint32_t function, struct json *json)
{
    struct annotation annotation = annotation_build(profile, options, function);
    listing_write_title(profile, function, annotation.cost.self, annotation.cost.total, json);
    json_begin_array(json, "lines");
    for (size_t i = 0; i < annotation.parts.count; i++) {
        const struct annotated_part *part = &annotation.parts.items[i];
        for (const struct annotated_line *line = part->lines.items; line != array_end(&part->lines);
             line++) {
            json_begin_object(json, NULL);
            json_string(json, "function", profile->functions.items[part->function].label);
            view_write_line(json, "source", (struct source_line){part->file, line->line});
            json_uint(json, "self", line->cost.self);
            json_uint(json, "total", line->cost.total);
            json_end_object(json);
        }
    }
    json_end_array(json);
    annotation_free(&annotation);
}
