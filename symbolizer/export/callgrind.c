// Callgrind's text format: cost by source line, and by call from a line to a function.
#include "base/map.h"
#include "export/export.h"
#include "profile/source_frames.h"

#include <inttypes.h>

#define SELF UINT32_MAX

struct cost {
    struct source_frame frame;
    uint32_t callee; // or SELF
    uint64_t weight, samples;
};

// Objects, files and functions are each spelled once, and by number from then on.
enum name_kind {
    OBJECT_NAME,
    FILE_NAME,
    FUNCTION_NAME,
};

struct callgrind {
    const struct profile *profile;
    FILE *out;
    struct source_frames frames;
    ARRAY(struct cost) costs;
    struct map cost_index; // frame and callee -> index plus one
    uint32_t *home_files;  // by function
    struct map spelled;    // number and kind
};

static void add_cost(struct callgrind *c, uint32_t frame, uint32_t callee, uint64_t weight,
                     uint64_t samples)
{
    uint64_t *index = map_at(&c->cost_index, frame, callee);
    if (!*index) {
        array_push(&c->costs, ((struct cost){*source_frames_get(&c->frames, frame), callee, 0, 0}));
        *index = c->costs.count;
    }
    c->costs.items[*index - 1].weight += weight;
    c->costs.items[*index - 1].samples += samples;
}

// Readers sum the calls to a function for its total, so only its outermost call carries weight.
static void add_rows(struct callgrind *c)
{
    const struct profile *profile = c->profile;
    const struct profile_stack *stacks = profile->stacks.items;
    size_t *last_row = mem_alloc(profile->functions.count, sizeof *last_row); // plus one
    ARRAY(uint32_t) path = {0};
    for (size_t r = 0; r < profile->rows.count; r++) {
        const struct profile_row *row = &profile->rows.items[r];
        path.count = 0;
        for (uint32_t stack = row->stack; stack; stack = stacks[stack].caller) {
            uint32_t location = stacks[stack].location;
            for (uint32_t i = 0; i < profile->locations.items[location].frame_count; i++)
                array_push(&path, source_frames_at(&c->frames, location)[i]);
        }
        for (size_t i = path.count; i-- > 0;) {
            last_row[source_frames_get(&c->frames, path.items[i])->function] = r + 1;
            uint32_t callee = i ? source_frames_get(&c->frames, path.items[i - 1])->function : SELF;
            bool is_recursive = i && last_row[callee] == r + 1;
            add_cost(c, path.items[i], callee, is_recursive ? 0 : row->amount.weight,
                     row->amount.samples);
        }
    }
    array_free(&path);
    free(last_row);
}

// Readers know a function by its name and file. That is the file of its costliest line, since it
// may be declared in another.
static void choose_home_files(struct callgrind *c)
{
    size_t count = c->profile->functions.count;
    uint64_t *heaviest = mem_alloc(count, sizeof *heaviest);
    c->home_files = mem_alloc(count, sizeof *c->home_files);
    for (size_t i = 0; i < c->costs.count; i++) {
        const struct cost *cost = &c->costs.items[i];
        if (cost->frame.file && cost->weight >= heaviest[cost->frame.function]) {
            heaviest[cost->frame.function] = cost->weight;
            c->home_files[cost->frame.function] = cost->frame.file;
        }
    }
    free(heaviest);
}

static int compare_costs(const void *first, const void *second)
{
    const struct cost *a = first, *b = second;
    const uint32_t keys[][2] = {{a->frame.function, b->frame.function},
                                {a->frame.file, b->frame.file},
                                {a->frame.line, b->frame.line},
                                {a->callee, b->callee}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return COMPARE(keys[i][0], keys[i][1]);
    return COMPARE(a->frame.is_inlined, b->frame.is_inlined);
}

static void put_name(struct callgrind *c, const char *key, enum name_kind kind, uint32_t number,
                     const char *name)
{
    fprintf(c->out, "%s=(%u)", key, number + 1);
    if ((*map_at(&c->spelled, number, kind))++ == 0) {
        fputc(' ', c->out);
        text_print_safe(c->out, *name ? name : "???");
    }
    fputc('\n', c->out);
}

static void put_file(struct callgrind *c, const char *key, uint32_t file)
{
    put_name(c, key, FILE_NAME, file, interner_text(&c->frames.files, file));
}

static void put_function(struct callgrind *c, uint32_t index, bool is_callee)
{
    const struct profile_function *function = &c->profile->functions.items[index];
    const char *object = c->profile->modules.items[function->module].path;
    put_name(c, is_callee ? "cob" : "ob", OBJECT_NAME, function->module, object);
    put_file(c, is_callee ? "cfi" : "fl", c->home_files[index]);
    put_name(c, is_callee ? "cfn" : "fn", FUNCTION_NAME, index, function->label);
}

static void put_costs(struct callgrind *c)
{
    uint32_t file = 0;
    for (size_t i = 0; i < c->costs.count; i++) {
        const struct cost *cost = &c->costs.items[i];
        uint32_t home = c->home_files[cost->frame.function];
        if (i == 0 || cost->frame.function != cost[-1].frame.function) {
            fputc('\n', c->out);
            put_function(c, cost->frame.function, false);
            file = home;
        }
        uint32_t wanted = cost->frame.file ? cost->frame.file : home;
        if (wanted != file)
            put_file(c, wanted == home ? "fe" : "fi", wanted);
        file = wanted;
        if (cost->callee != SELF) {
            put_function(c, cost->callee, true);
            // A count of 0 would turn the call's cost into the line's own.
            fprintf(c->out, "calls=%" PRIu64 " %u\n", cost->samples ? cost->samples : 1,
                    c->profile->functions.items[cost->callee].line);
        }
        fprintf(c->out, "%u %" PRIu64 "\n", cost->frame.line, cost->weight);
    }
}

void callgrind_write(const struct export_request *request, FILE *out)
{
    const struct profile *profile = request->profiles[0];
    struct callgrind c = {.profile = profile, .out = out, .frames = source_frames_make(profile)};
    add_rows(&c);
    array_sort(&c.costs, compare_costs);
    choose_home_files(&c);

    fputs("# callgrind format\nversion: 1\ncreator: sampler " SAMPLER_VERSION "\ncmd: ", out);
    text_print_safe(out, export_title(request));
    fprintf(out, "\npositions: line\nevents: %s_%s\nsummary: %" PRIu64 "\n",
            profile_event_name(profile->event),
            profile_event_is_bytes(profile->event) ? "bytes" : "ns", profile->total.weight);
    put_costs(&c);

    map_free(&c.spelled);
    free(c.home_files);
    map_free(&c.cost_index);
    array_free(&c.costs);
    source_frames_free(&c.frames);
}
