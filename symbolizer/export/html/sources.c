// The source text of the functions that matter, for export --source.
#include "export/html/writer.h"
#include "views/ranking.h"
#include "views/source_shelf.h"

enum {
    LEAST_PART = 1000, // of an event's total, for a function to matter
    CONTEXT_LINES = 2, // as in report/profile/views/listing.js
    LONGEST_GAP = 40,  // between two lines of a function, that is filled in
};

struct anchor {
    const char *file;
    uint32_t function, line;
};

struct excerpts {
    struct source_shelf shelf;
    ARRAY(bool *) is_taken; // by the shelf's file, and by line from 1
};

static int compare_anchors(const void *left, const void *right)
{
    const struct anchor *a = left, *b = right;
    if (a->function != b->function)
        return COMPARE(a->function, b->function);
    return a->file != b->file ? strcmp(a->file, b->file) : COMPARE(a->line, b->line);
}

static void take_lines(struct excerpts *excerpts, const struct anchor *anchor, uint32_t last)
{
    struct source_shelf *shelf = &excerpts->shelf;
    const struct profile_function *function = &shelf->profile->functions.items[anchor->function];
    const struct source_file *file =
        source_shelf_take(shelf, anchor->file, function->module, last, function->is_mine);
    bool is_below = function->file == anchor->file && function->line <= anchor->line;
    uint64_t first = larger(1, is_below ? function->line : 0);
    size_t index = (size_t)(file - shelf->files.items);
    if (index == excerpts->is_taken.count)
        array_push(&excerpts->is_taken, mem_alloc(file->lines.count + 1, sizeof(bool)));
    for (uint64_t line = larger(first, excess(anchor->line, CONTEXT_LINES));
         line <= smaller((uint64_t)last + CONTEXT_LINES, file->lines.count); line++)
        excerpts->is_taken.items[index][line] = true;
}

static void take_profile(struct excerpts *excerpts, const struct profile *profile)
{
    struct view_options options = {.by = BY_FUNCTION, .lists_library_calls = true};
    struct ranking functions = ranking_build(profile, &options);
    bool *matters = mem_alloc(profile->functions.count, sizeof *matters);
    for (size_t i = 0; i < functions.count; i++)
        matters[functions.items[i].id] =
            functions.items[i].total.weight >= profile->total.weight / LEAST_PART;
    ARRAY(struct anchor) anchors = {0};
    for (size_t i = 0; i < profile->locations.count; i++)
        for (uint32_t k = 0; k < profile->locations.items[i].frame_count; k++) {
            const struct profile_frame *frame = &profile->locations.items[i].frames[k];
            const struct profile_function *function = &profile->functions.items[frame->function];
            // Python has names such as <string> for code that is in no file.
            if (!matters[frame->function] || !frame->line || !*frame->file || *frame->file == '<')
                continue;
            array_push(&anchors, ((struct anchor){frame->file, frame->function, frame->line}));
            if (function->file == frame->file && function->line)
                array_push(&anchors,
                           ((struct anchor){frame->file, frame->function, function->line}));
        }
    array_sort(&anchors, compare_anchors);
    excerpts->shelf.profile = profile;
    for (const struct anchor *at = anchors.items; at != array_end(&anchors); at++) {
        bool reaches_next = at + 1 != array_end(&anchors) && at[1].function == at->function &&
                            at[1].file == at->file && at[1].line - at->line <= LONGEST_GAP;
        take_lines(excerpts, at, at[reaches_next].line);
    }
    array_free(&anchors);
    free(matters);
    array_free(&functions);
}

static void write_file(const struct source_file *file, const char *path, const bool *is_taken,
                       struct json *json)
{
    json_begin_object(json, NULL);
    json_string(json, "path", path);
    json_string(json, "doubt", file->doubt);
    json_begin_array(json, "lines");
    for (uint32_t line = 1; line <= file->lines.count; line++) {
        if (!is_taken[line])
            continue;
        json_begin_array(json, NULL);
        json_uint(json, NULL, line);
        json_string(json, NULL, source_file_line(file, line));
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void page_write_sources(struct page_writer *w)
{
    if (!w->request->sources) {
        json_null(&w->json, "sources");
        return;
    }
    struct excerpts excerpts = {.shelf.search = w->request->sources};
    for (size_t i = 0; i < w->request->profile_count; i++)
        take_profile(&excerpts, w->request->profiles[i]);
    json_begin_array(&w->json, "sources");
    for (uint32_t i = 0; i < excerpts.is_taken.count; i++) {
        const struct source_file *file = &excerpts.shelf.files.items[i];
        if (file->lines.count)
            write_file(file, interner_text(&excerpts.shelf.paths, i), excerpts.is_taken.items[i],
                       &w->json);
        free(excerpts.is_taken.items[i]);
    }
    json_end_array(&w->json);
    array_free(&excerpts.is_taken);
    source_shelf_free(&excerpts.shelf);
}
