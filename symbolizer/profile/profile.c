#include "profile/profile.h"

#include "base/progress.h"
#include "profile/child_waits.h"
#include "profile/own_stacks.h"
#include "profile/shares.h"
#include "recording/settings.h"

struct builder {
    struct profile *profile;
    struct recording *recording;
    struct filter filter;
    struct owners owners;
    struct child_waits child_waits;
    struct tables tables;
    struct stack_tree stacks; // of the profile's locations
    struct interner rows;     // the part of a struct profile_row before its amount
    struct shown_stack stack;
    struct id_list own_locations;
    // Of that stack.
    uint32_t dropped_frames;
    bool is_child_wait, has_own_frame;
};

// The profile's stack for a row of the tally; 0 if the row is not selected.
static uint32_t select_stack(struct builder *builder, const struct tally_key *key)
{
    struct id_list *shown = &builder->stack.shown;
    if (!filter_accepts_traits(&builder->filter, key->thread, key->tag, key->vm_tag, key->state))
        return 0;
    tally_show_stack(&builder->recording->tally, key, builder->filter.selection, &builder->stack);
    if (key->event != EVENT_MARK && !filter_accepts_stack(&builder->filter, shown))
        return 0;
    builder->is_child_wait =
        key->event == EVENT_WALL &&
        child_waits_has(&builder->child_waits,
                        builder->recording->catalog.threads.items[key->thread].image, key->state,
                        shown);
    if (builder->is_child_wait && builder->filter.selection->omits_child_waits)
        return 0;
    builder->dropped_frames = 0;
    for (size_t i = 0; i < shown->count; i++)
        builder->dropped_frames +=
            builder->recording->catalog.sites.items[shown->items[i]].frame == FRAME_DROPPED;
    struct owner_place owner = owners_find(&builder->owners, shown);
    if (builder->profile->only_mine) {
        struct id_list *own = &builder->own_locations;
        builder->has_own_frame = own_stack_make(&builder->tables, shown, owner, own);
        return stack_tree_add(&builder->stacks, own->items, own->count);
    }
    for (size_t i = owner.site; i < shown->count; i++)
        shown->items[i] = tables_outer_location(&builder->tables, shown->items[i],
                                                i == owner.site ? owner.frame : 0);
    return stack_tree_add(&builder->stacks, shown->items + owner.site, shown->count - owner.site);
}

static void count_selected(struct builder *builder, const struct tally_key *key, uint32_t stack,
                           const struct amount *amount)
{
    struct profile *profile = builder->profile;
    const struct profile_location *leaf =
        &profile->locations.items[builder->stacks.nodes.items[stack].frame];
    amount_add(&profile->total, amount);
    profile->child_wait_weight += builder->is_child_wait ? amount->weight : 0;
    profile->own_weight += builder->has_own_frame ? amount->weight : 0;
    profile->modules.items[leaf->module].self_weight += amount->weight;
    unsigned flags = builder->stack.is_whole ? 0 : key->flags;
    profile->truncated_samples += flags & SAMPLE_TRUNCATED_TRACE ? amount->samples : 0;
    profile->broken_samples += flags & SAMPLE_BROKEN_TRACE ? amount->samples : 0;
    if (flags & SAMPLE_MAY_LACK_CALLERS && !builder->stack.inserted)
        profile->doubtful_samples += amount->samples;
    profile->guessed_call_weight += key->flags & SAMPLE_CALL_IS_GUESSED ? amount->weight : 0;
    profile->dropped_frames += builder->dropped_frames * amount->samples;
    if (!profile->functions.items[leaf->frames->function].is_named)
        profile->unnamed_samples += amount->samples;
}

// Returns whether they are selected.
static bool add_details(struct builder *builder, uint32_t source, struct profile_row *row)
{
    const struct tally *tally = &builder->recording->tally;
    const struct tally_key *key = tally_key(tally, source);
    const struct detail_type *types = profile_event_source(builder->profile->event)->details;
    bool is_selected = true;
    for (size_t i = 0; i < MAX_DETAILS && types[i].name; i++) {
        row->details[i] =
            types[i].kind == DETAIL_LOCK
                ? tables_lock(&builder->tables, tally_image(tally, source), key->details[i])
                : tables_name(&builder->tables, key->details[i]);
        is_selected &= selection_takes_detail(builder->filter.selection, types[i].kind,
                                              builder->profile->names.items[row->details[i]]);
    }
    return is_selected;
}

// The profile's row, or NO_INDEX.
static uint32_t add_row(struct builder *builder, uint32_t source, const struct amount *amount)
{
    struct profile *profile = builder->profile;
    const struct tally_key *key = tally_key(&builder->recording->tally, source);
    const struct needs *needs = &builder->recording->needs;
    profile->unfiltered_weight += amount->weight;
    struct profile_row row = {.state = key->state};
    if (!(amount->weight || amount->samples) || !add_details(builder, source, &row) ||
        !(row.stack = select_stack(builder, key)))
        return NO_INDEX;
    row.thread = tables_thread(&builder->tables, key->thread);
    row.tag = tables_name(&builder->tables, needs_trait(needs, TRAIT_TAG) ? key->tag : 0);
    row.vm_tag = tables_name(&builder->tables, needs_trait(needs, TRAIT_VM_TAG) ? key->vm_tag : 0);
    row.is_child_wait = builder->is_child_wait;
    uint32_t index = intern(&builder->rows, &row, offsetof(struct profile_row, amount));
    if (index == profile->rows.count)
        array_push(&profile->rows, row);
    amount_add(&profile->rows.items[index].amount, amount);
    count_selected(builder, key, row.stack, amount);
    return index;
}

static int compare_times(const void *a, const void *b)
{
    const struct timed_sample *x = a, *y = b;
    return x->time_ns != y->time_ns ? COMPARE(x->time_ns, y->time_ns) : COMPARE(x->row, y->row);
}

static void sort_by_time(struct timed_sample *samples, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (samples[i].time_ns < samples[i - 1].time_ns) {
            qsort(samples, count, sizeof *samples, compare_times);
            return;
        }
}

// A thread's samples are nearly always in order already, so they are dealt out, not sorted.
static void add_samples(struct profile *profile, const struct sample_list *samples,
                        const uint32_t *rows)
{
    size_t *ends = mem_alloc(profile->threads.count + 1, sizeof *ends);
    for (size_t i = 0; i < samples->count; i++)
        if (rows[samples->items[i].row] != NO_INDEX)
            ends[profile->rows.items[rows[samples->items[i].row]].thread + 1]++;
    for (size_t thread = 1; thread <= profile->threads.count; thread++)
        ends[thread] += ends[thread - 1];
    array_extend_to(&profile->samples, ends[profile->threads.count]);
    for (size_t i = 0; i < samples->count; i++) {
        struct timed_sample sample = samples->items[i];
        sample.row = rows[sample.row];
        if (sample.row != NO_INDEX)
            profile->samples.items[ends[profile->rows.items[sample.row].thread]++] = sample;
    }
    for (size_t thread = 0, begin = 0; profile->samples.count && thread < profile->threads.count;
         begin = ends[thread++])
        sort_by_time(profile->samples.items + begin, ends[thread] - begin);
    free(ends);
}

static void add_rows(struct builder *builder, const struct shares *shares, uint32_t *rows)
{
    for (uint32_t i = 0; i < shares->amounts.count; i++) {
        size_t locations = builder->profile->locations.count;
        rows[i] = add_row(builder, i, &shares->amounts.items[i]);
        if (builder->profile->locations.count > locations)
            progress_update("resolving names", i, shares->amounts.count);
    }
    progress_clear();
}

static int compare_marks(const void *a, const void *b)
{
    const struct profile_mark *x = a, *y = b;
    return x->time_ns != y->time_ns ? COMPARE(x->time_ns, y->time_ns) : COMPARE(x->name, y->name);
}

static void add_marks(struct builder *builder)
{
    const struct tally *tally = &builder->recording->tally;
    for (size_t i = 0; i < tally->samples.count; i++) {
        const struct timed_sample *sample = &tally->samples.items[i];
        const struct tally_key *key = tally_key(tally, sample->row);
        uint32_t stack = key->event == EVENT_MARK ? select_stack(builder, key) : 0;
        if (stack == 0)
            continue;
        struct profile_mark mark = {.time_ns = sample->time_ns,
                                    .thread = tables_thread(&builder->tables, key->thread),
                                    .stack = stack,
                                    .name = tables_name(&builder->tables, key->details[0]),
                                    .tag = tables_name(&builder->tables, key->tag)};
        array_push(&builder->profile->marks, mark);
    }
    array_sort(&builder->profile->marks, compare_marks);
}

static void describe_span(struct profile *profile, const struct recording *recording)
{
    uint64_t start = UINT64_MAX, begin = UINT64_MAX, end = 0;
    for (size_t i = 0; i < recording->catalog.runs.count; i++) {
        const struct run *run = &recording->catalog.runs.items[i];
        struct time_range range = recording_range(recording, run);
        uint64_t from = run->begin_ns > range.from_ns ? run->begin_ns : range.from_ns;
        uint64_t to = run->end_ns < range.to_ns ? run->end_ns : range.to_ns;
        start = run->start_realtime_ns < start ? run->start_realtime_ns : start;
        begin = from <= to && from < begin ? from : begin;
        end = from <= to && to > end ? to : end;
    }
    profile->start_realtime_ns = start;
    profile->begin_ns = begin < end ? begin : end;
    profile->end_ns = end;
}

static void describe_window(struct profile *profile, const struct recording *recording)
{
    const struct selection *selection = recording->selection;
    for (size_t i = 0; i < recording->catalog.runs.count; i++) {
        const struct run *run = &recording->catalog.runs.items[i];
        if (run->start_realtime_ns != profile->start_realtime_ns)
            continue;
        const struct time_bound *from = &selection->from, *to = &selection->to;
        uint64_t start = run->start_realtime_ns;
        profile->has_window = from->is_set || to->is_set;
        profile->from_date =
            from->is_date
                ? from->ns
                : start + smaller(from->is_set ? from->ns : profile->begin_ns, UINT64_MAX - start);
        profile->to_date =
            to->is_date ? to->ns
                        : start + smaller(to->is_set ? to->ns : run->end_ns, UINT64_MAX - start);
    }
}

static void describe_run(struct profile *profile, const struct recording *recording)
{
    struct recorded_settings settings = settings_of_event(&recording->catalog, profile->event);
    profile->program = recording_program(recording);
    profile->command_line = recording_first_image(recording)->command_line;
    if (profile->event == PROFILE_MAPPED)
        profile->period = 1;
    else if (profile_event_is_bytes(profile->event))
        profile->period = settings.alloc_interval.most;
    else if (!profile_events[profile->event].is_incidental && settings.requested_hz.least)
        profile->period = NS_PER_SECOND / settings.requested_hz.least;
    describe_span(profile, recording);
    describe_window(profile, recording);
}

static void start(struct builder *builder, struct recording *recording, enum profile_event event,
                  const struct selection *selection)
{
    *builder = (struct builder){.recording = recording};
    struct profile *unfocused = profile_of_labels(recording, event, selection);
    filter_init(&builder->filter, selection, &recording->catalog, unfocused);
    profile_destroy(unfocused);
    owners_init(&builder->owners, selection, event, &recording->catalog);
    child_waits_init(&builder->child_waits, &recording->catalog);
    builder->profile = mem_alloc(1, sizeof *builder->profile);
    builder->profile->event = event;
    builder->profile->only_mine = selection->only_mine;
    tables_init(&builder->tables, builder->profile, recording, selection);
    stack_tree_init(&builder->stacks);
}

static struct profile *finish(struct builder *builder)
{
    for (size_t i = 0; i < builder->stacks.nodes.count; i++) {
        struct stack_node node = builder->stacks.nodes.items[i];
        array_push(&builder->profile->stacks, ((struct profile_stack){node.caller, node.frame}));
    }
    tables_finish(&builder->tables);
    filter_free(&builder->filter);
    owners_free(&builder->owners);
    child_waits_free(&builder->child_waits);
    array_free(&builder->own_locations);
    stack_tree_free(&builder->stacks);
    interner_free(&builder->rows);
    shown_stack_free(&builder->stack);
    describe_run(builder->profile, builder->recording);
    return builder->profile;
}

static bool choose_event(const struct recording *recording, enum profile_event *event,
                         struct error *err)
{
    if (*event == PROFILE_DEFAULT)
        *event = recording->selection->event;
    FOR_EACH_PROFILE_EVENT (next)
        if (*event == PROFILE_DEFAULT && recording_has_event(recording, next))
            *event = next;
    const struct sample_event_type *source = profile_event_source(*event);
    const char *name = recording->files.names.items[0],
               *wanted = sample_events[source->leader].name;
    if (recording->selection->locks.count && source->details[0].kind != DETAIL_LOCK)
        return error_set(err, "--lock needs --event lock or held");
    if (recording->selection->classes.count && source->details[0].kind != DETAIL_CLASS)
        return error_set(err, "--class needs --event alloc, live or peak");
    if (recording_has_event(recording, *event))
        return true;
    if (recording_events(recording) >> source->leader & 1)
        return error_set(err,
                         "%s is from a release that did not record the %s event; record it again",
                         name, profile_event_name(*event));
    return error_set(err,
                     "%s has no %s samples; record them with 'sampler record -e %s' or "
                     "SAMPLER_EVENTS=%s",
                     name, wanted, wanted, wanted);
}

struct profile *profile_build(struct recording *recording, enum profile_event event,
                              struct error *err)
{
    return profile_build_wider(recording, event, recording->selection, err);
}

struct profile *profile_build_wider(struct recording *recording, enum profile_event event,
                                    const struct selection *selection, struct error *err)
{
    if (!choose_event(recording, &event, err))
        return NULL;
    struct builder builder;
    start(&builder, recording, event, selection);
    struct profile *profile = builder.profile;
    if (profile_event_is_bytes(event))
        profile->memory = memory_use_of(recording);
    struct shares shares;
    shares_compute(&shares, recording, selection, event, profile->memory.heap.peak_date);
    uint32_t *rows = mem_alloc(shares.amounts.count, sizeof *rows);
    add_rows(&builder, &shares, rows);
    add_samples(profile, &shares.samples, rows);
    free(rows);
    shares_free(&shares);
    if (recording->needs.samples)
        add_marks(&builder);
    return finish(&builder);
}

struct profile *profile_of_shares(struct recording *recording, enum profile_event event,
                                  const struct selection *selection, const struct shares *shares,
                                  uint32_t *rows)
{
    struct builder builder;
    start(&builder, recording, event, selection);
    add_rows(&builder, shares, rows);
    return finish(&builder);
}

struct profile *profile_of_labels(struct recording *recording, enum profile_event event,
                                  const struct selection *selection)
{
    bool has_label = false;
    for (size_t i = 0; i < selection->focus.count; i++)
        has_label |= name_pattern_may_be_label(selection->focus.items[i]);
    for (size_t i = 0; i < selection->ignore.count; i++)
        has_label |= name_pattern_may_be_label(selection->ignore.items[i]);
    struct selection unfocused = *selection;
    struct error ignored;
    unfocused.focus = unfocused.ignore = (struct text_list){0};
    return has_label ? profile_build_wider(recording, event, &unfocused, &ignored) : NULL;
}

void profile_destroy(struct profile *profile)
{
    if (!profile)
        return;
    array_free(&profile->rows);
    array_free(&profile->stacks);
    array_free(&profile->locations);
    array_free(&profile->functions);
    array_free(&profile->modules);
    array_free(&profile->threads);
    array_free(&profile->processes);
    array_free(&profile->names);
    array_free(&profile->samples);
    array_free(&profile->marks);
    arena_free(&profile->arena);
    profile_destroy(profile->owner_of_health);
    recording_close(profile->owned_recording);
    free(profile);
}

void profile_stack_frames(const struct profile *profile, uint32_t stack, struct frame_list *list)
{
    list->count = 0;
    for (; stack; stack = profile->stacks.items[stack].caller) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[stack].location];
        for (uint32_t i = 0; i < location->frame_count; i++)
            array_push(list, &location->frames[i]);
    }
}
