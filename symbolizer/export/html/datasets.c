// A dataset is one event's history. Its samples belong to rows, which are the tally's, and so the
// same in each way to show their stacks. A row has a context: its thread, its tag and so on.
#include "export/html/column.h"
#include "export/html/stacks.h"
#include "profile/history.h"
#include "views/culprits.h"

struct dataset {
    struct page_writer *w;
    enum profile_event event;
    struct history history;
    struct id_list sources;     // by row: the tally's
    struct dimension_list list; // of its contexts
    struct interner contexts;   // each a value for each of those
    uint32_t *context_of_row;   // plus one; 0 for a row that the export's selectors leave out
};

static bool has_locks(enum profile_event event)
{
    return profile_event_source(event)->details[0].kind == DETAIL_LOCK;
}

static void write_samples(struct dataset *set)
{
    const struct sample_list *samples = &set->history.shares.samples;
    uint32_t *row_of_source = mem_alloc(set->history.shares.amounts.count, sizeof(uint32_t));
    struct page_column time = NEARBY_VALUES, weight = NEARBY_VALUES, row = {0}, extent = {0},
                       counts = {0};
    for (const struct timed_sample *sample = samples->items; sample != array_end(samples);
         sample++) {
        if (!row_of_source[sample->row]) {
            array_push(&set->sources, sample->row);
            row_of_source[sample->row] = (uint32_t)set->sources.count;
        }
        column_add(&time, sample->time_ns);
        column_add(&weight, sample->weight);
        column_add(&row, row_of_source[sample->row] - 1);
        column_add(&extent, sample->allocation_size);
        column_add(&counts,
                   !sample->is_earlier_piece &&
                       tally_key(&set->w->recording->tally, sample->row)->event < EVENT_COUNT);
    }
    struct page_column delay = {0}, life = {0};
    for (size_t i = 0; i < set->history.lifetimes.count; i++) {
        struct lifetime lifetime = set->history.lifetimes.items[i];
        column_add(&delay, lifetime.since_ns - samples->items[i].time_ns);
        column_add(&life,
                   lifetime.until_ns == UINT64_MAX ? 0 : lifetime.until_ns - lifetime.since_ns + 1);
    }
    struct json *json = &set->w->json;
    json_begin_object(json, "samples");
    column_write(&time, "time", json);
    column_write(&weight, "weight", json);
    column_write(&row, "row", json);
    column_write(&extent, "extent", json);
    column_write(&counts, "counts", json);
    column_write(&delay, "delay", json);
    column_write(&life, "life", json);
    json_end_object(json);
    free(row_of_source);
}

// `rows` gets the profile's row, or NO_INDEX, for each of the set's.
static struct profile *build(const struct dataset *set, const struct selection *selection,
                             struct id_list *rows)
{
    const struct shares *shares = &set->history.shares;
    uint32_t *by_source = mem_alloc(shares->amounts.count, sizeof *by_source);
    struct profile *profile =
        profile_of_shares(set->w->recording, set->event, selection, shares, by_source);
    for (size_t i = 0; i < set->sources.count; i++)
        array_push(rows, by_source[set->sources.items[i]]);
    free(by_source);
    return profile;
}

static void add_contexts(struct dataset *set, const struct profile *profile,
                         const struct id_list *rows)
{
    values_switch_profile(&set->w->values);
    for (size_t i = 0; i < rows->count; i++) {
        if (rows->items[i] == NO_INDEX || set->context_of_row[i])
            continue;
        uint32_t values[MAX_DIMENSIONS];
        for (size_t k = 0; k < set->list.count; k++)
            values[k] = value_of_row(&set->w->values, set->list.items[k], profile,
                                     &profile->rows.items[rows->items[i]]);
        set->context_of_row[i] =
            intern(&set->contexts, values, set->list.count * sizeof *values) + 1;
    }
}

// Of all threads, as culprits_find() takes them.
static void write_culprits(const struct dataset *set, const struct selection *selection)
{
    struct selection wider = selection_of_processes(selection);
    struct id_list rows = {0};
    struct frame_list frames = {0};
    struct page_column lock = {0}, culprit = {0};
    struct profile *profile = has_locks(set->event) ? build(set, &wider, &rows) : NULL;
    for (size_t i = 0; i < rows.count; i++) {
        const struct profile_row *row =
            rows.items[i] == NO_INDEX ? NULL : &profile->rows.items[rows.items[i]];
        const struct profile_function *function =
            row ? culprit_in(profile, row->stack, &frames) : NULL;
        column_add(&lock,
                   row ? intern_text(&set->w->texts, profile->names.items[row->details[0]]) : 0);
        column_add(&culprit, function ? intern_text(&set->w->texts, function->label) : 0);
    }
    json_begin_object(&set->w->json, "waits");
    column_write(&lock, "lock", &set->w->json);
    column_write(&culprit, "culprit", &set->w->json);
    json_end_object(&set->w->json);
    profile_destroy(profile);
    array_free(&frames);
    array_free(&rows);
}

static void write_variant(struct dataset *set, const struct selection *selection)
{
    static const char *const flags[] = {
        [FRAMES_MIXED] = "", [FRAMES_ALL] = "all-frames", [FRAMES_INTERPRETED] = "python-only"};
    struct json *json = &set->w->json;
    struct id_list rows = {0};
    struct profile *profile = build(set, selection, &rows);
    json_begin_object(json, NULL);
    json_bool(json, "mine", selection->only_mine);
    json_string(json, "frameChoice", flags[selection->frames]);
    page_write_stacks(set->w, profile, &rows);
    add_contexts(set, profile, &rows);
    profile_destroy(profile);
    array_free(&rows);
    write_culprits(set, selection);
    json_end_object(json);
}

static void write_variants(struct dataset *set)
{
    const struct recording *recording = set->w->recording;
    struct selection selection = *recording->selection;
    for (selection.frames = FRAMES_MIXED; selection.frames <= FRAMES_INTERPRETED;
         selection.frames++) {
        if (selection.frames != recording->selection->frames &&
            !recording->catalog.interpreters.count)
            continue;
        for (int only_mine = false; only_mine <= set->w->offers_mine; only_mine++) {
            selection.only_mine = only_mine;
            write_variant(set, &selection);
        }
    }
}

static void write_rows(struct dataset *set)
{
    const struct tally *tally = &set->w->recording->tally;
    struct page_column context = {0}, image = {0}, pool = {0};
    for (size_t i = 0; i < set->sources.count; i++) {
        const struct tally_key *key = tally_key(tally, set->sources.items[i]);
        column_add(&context, set->context_of_row[i]);
        column_add(&image, tally_image(tally, set->sources.items[i]));
        if (set->event == PROFILE_HELD)
            column_add(&pool, 2ULL * key->details[0] + !key->stack);
    }
    struct json *json = &set->w->json;
    json_begin_object(json, "rows");
    column_write(&context, "context", json);
    column_write(&image, "image", json);
    column_write(&pool, "pool", json);
    json_end_object(json);
}

// Context 0 stands for none.
static void write_contexts(struct dataset *set)
{
    json_begin_object(&set->w->json, "contexts");
    for (size_t k = 0; k < set->list.count; k++) {
        struct page_column column = {0};
        column_add(&column, 0);
        for (uint32_t i = 0; i < set->contexts.keys.count; i++)
            column_add(&column,
                       ((const uint32_t *)(const void *)interner_text(&set->contexts, i))[k]);
        column_write(&column, set->list.items[k]->name, &set->w->json);
    }
    json_end_object(&set->w->json);
}

static void write_dataset(struct page_writer *w, enum profile_event event, bool has_stacks)
{
    struct dataset set = {w, event, history_of(w->recording, event),
                          .list = dimensions_of_samples(event)};
    json_begin_object(&w->json, profile_event_name(event));
    write_samples(&set);
    set.context_of_row = mem_alloc(set.sources.count, sizeof *set.context_of_row);
    json_begin_array(&w->json, "variants");
    if (has_stacks)
        write_variants(&set);
    json_end_array(&w->json);
    write_rows(&set);
    write_contexts(&set);
    json_end_object(&w->json);
    free(set.context_of_row);
    interner_free(&set.contexts);
    array_free(&set.sources);
    history_free(&set.history);
}

// The chart of memory needs the heap and the mappings, and a table of locks both their sides.
void page_write_datasets(struct page_writer *w)
{
    unsigned with_stacks = 0, without = 0;
    for (size_t i = 0; i < w->request->profile_count; i++) {
        enum profile_event event = w->request->profiles[i]->event;
        with_stacks |=
            has_locks(event) ? 1U << PROFILE_LOCK | 1U << PROFILE_HELD : 1U << dataset_of(event);
        without |= profile_event_is_bytes(event) ? 1U << PROFILE_LIVE | 1U << PROFILE_MAPPED : 0;
    }
    json_begin_object(&w->json, "datasets");
    FOR_EACH_PROFILE_EVENT (event)
        if ((with_stacks | without) >> event & 1 && recording_has_event(w->recording, event))
            write_dataset(w, event, with_stacks >> event & 1);
    json_end_object(&w->json);
}
