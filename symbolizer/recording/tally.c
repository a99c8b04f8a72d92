#include "recording/tally.h"

#include "base/units.h"
#include "recording/details.h"

#define KEY_FLAGS                                                             \
    (SAMPLE_TRUNCATED_TRACE | SAMPLE_BROKEN_TRACE | SAMPLE_MAY_LACK_CALLERS | \
     SAMPLE_CALL_IS_GUESSED | SAMPLE_GATHERED)

enum {
    // A replay costs a second reading, so it must save some megabytes and most of the rows.
    FEWEST_ROWS_FOR_REPLAY = 1 << 15,
    ROWS_PER_STACK_FOR_REPLAY = 4,
};

// The default is the first event that was recorded, so those after one that was seen are out.
static unsigned events_wanted(const struct tally *tally)
{
    if (!tally->needs.only_one_event)
        return ~0U;
    unsigned wanted = tally->needs.samples ? 1U << EVENT_MARK : 0;
    if (tally->selection->event != PROFILE_DEFAULT)
        return wanted | (unsigned)events_with_companions(
                            1U << profile_events[tally->selection->event].source);
    FOR_EACH_PROFILE_EVENT (event) {
        wanted |= 1U << profile_events[event].source;
        if (tally->seen_events >> profile_events[event].source & 1)
            break;
    }
    return (unsigned)events_with_companions(wanted);
}

void tally_init(struct tally *tally, struct catalog *catalog, const struct selection *selection,
                struct needs needs, bool is_replay)
{
    needs.unused_traits &= ~(selection->tags.count ? (unsigned)TRAIT_TAG : 0);
    needs.unused_traits &= ~(selection->vm_tags.count ? (unsigned)TRAIT_VM_TAG : 0);
    needs.unused_traits &=
        ~(selection->locks.count || selection->classes.count ? (unsigned)TRAIT_DETAILS : 0);
    needs.unused_traits &= needs.samples ? 0 : ~0U;
    *tally = (struct tally){
        .catalog = catalog,
        .selection = selection,
        .needs = needs,
        .keeps_wall_samples = needs.samples || ((selection->from.is_set || selection->to.is_set) &&
                                                (selection->event == PROFILE_WALL ||
                                                 selection->event == PROFILE_DEFAULT)),
        .is_replay = is_replay,
        .peers = {catalog, selection, &tally->needs, .is_replay = is_replay},
        .wants_heap = !needs.only_one_event || selection->event == PROFILE_LIVE,
    };
    tally->wanted_events = events_wanted(tally);
    stack_index_init(&tally->stacks);
}

void tally_free(struct tally *tally)
{
    stack_index_free(&tally->stacks);
    interner_free(&tally->keys);
    interner_free(&tally->evidence);
    array_free(&tally->amounts);
    array_free(&tally->samples);
    live_heap_free(&tally->heap);
    peers_free(&tally->peers);
    for (size_t i = 0; i < tally->batches.count; i++)
        array_free(&tally->batches.items[i].entries);
    array_free(&tally->batches);
    array_free(&tally->has_own_row);
    array_free(&tally->last_row_of_stack);
}

// A coalesced wait is uncertain only at its ends, and an allocation that was sure to be sampled not
// at all.
void tally_count(const struct tally *tally, const struct timed_sample *sample,
                 struct amount *amount)
{
    unsigned event = tally_key(tally, sample->row)->event;
    double weight = (double)sample->weight, spread = weight;
    amount->weight += sample->weight;
    if (event >= EVENT_COUNT)
        return;
    if (sample_events[event].weight == WEIGHT_BYTES) {
        amount->objects += sample->allocation_size ? weight / (double)sample->allocation_size : 1;
        spread = (double)excess(sample->weight, sample->allocation_size);
    } else if (sample_events[event].weight == WEIGHT_SPAN) {
        uint64_t hz =
            tally->catalog->images.items[tally_image(tally, sample->row)].record.requested_hz;
        if (hz && sample->weight > NS_PER_SECOND / hz)
            spread = (double)NS_PER_SECOND / (double)hz;
        // Release 1.0 has only the weight.
        amount->longest_ns =
            larger(amount->longest_ns, sample->waited_ns ? sample->waited_ns : sample->weight);
    }
    amount->samples += !sample->is_earlier_piece;
    amount->variance += weight * spread;
}

// Most stacks have one row, which then needs no hashing.
static uint32_t row_of(struct tally *tally, const struct tally_key *key)
{
    if (key->stack >= tally->last_row_of_stack.count)
        array_extend_to(&tally->last_row_of_stack, (size_t)key->stack + 1);
    uint32_t *last = &tally->last_row_of_stack.items[key->stack];
    if (*last && memcmp(tally_key(tally, *last - 1), key, sizeof *key) == 0)
        return *last - 1;
    uint32_t row = intern(&tally->keys, key, sizeof *key);
    *last = row + 1;
    if (row == tally->amounts.count)
        array_push(&tally->amounts, (struct amount){0});
    return row;
}

static void add_to_row(struct tally *tally, const struct timed_sample *sample)
{
    tally_count(tally, sample, &tally->amounts.items[sample->row]);
    if (tally->needs.samples)
        array_push(&tally->samples, *sample);
}

static void count_own_row(struct tally *tally, uint32_t stack)
{
    array_extend_to(&tally->has_own_row, (size_t)stack + 1);
    tally->own_stacks += !tally->has_own_row.items[stack];
    tally->has_own_row.items[stack] = true;
    tally->wants_replay |=
        ++tally->own_rows > FEWEST_ROWS_FOR_REPLAY + ROWS_PER_STACK_FOR_REPLAY * tally->own_stacks;
}

// What has no stack is shared among the holders of its lock, and a stall is judged by its stack.
static bool needs_all_of(const struct sample *sample)
{
    return sample->event == EVENT_HELD || sample->event == EVENT_STALL;
}

static void set_traits(struct tally *tally, const struct reading *reading, struct tally_key *key)
{
    struct catalog *catalog = tally->catalog;
    const struct sample *sample = reading->sample;
    if (sample->event == EVENT_UNCOVERED)
        key->details[0] = (uint32_t)sample->metadata;
    if (sample->event >= EVENT_COUNT)
        return;
    if (needs_trait(&tally->needs, TRAIT_TAG))
        key->tag = catalog_name(catalog, reading->image, sample->user_tag);
    if (needs_trait(&tally->needs, TRAIT_VM_TAG))
        key->vm_tag = catalog_name(catalog, reading->image, sample->vm_tag);
    for (size_t i = 0;
         i < MAX_DETAILS && (needs_trait(&tally->needs, TRAIT_DETAILS) || needs_all_of(sample));
         i++)
        key->details[i] =
            detail_of(catalog, reading->image, sample, &sample_events[sample->event].details[i]);
}

static void set_stack(struct tally *tally, struct reader *reader, const struct reading *reading,
                      struct tally_key *key)
{
    if (reading->sample->frames_count == 0)
        return;
    key->stack = stack_index_add(&tally->stacks, tally->catalog, reader, reading);
    struct evidence evidence;
    if (evidence_of(tally->catalog, reading, &evidence))
        key->evidence = intern(&tally->evidence, &evidence, sizeof evidence) + 1;
}

uint32_t tally_row(struct tally *tally, struct reader *reader, const struct reading *reading,
                   unsigned event)
{
    const struct sample *sample = reading->sample;
    bool is_laid_out = sample->event == EVENT_WALL && tally->keeps_wall_samples;
    uint32_t first = is_laid_out ? reading->thread : peers_first(&tally->peers, reading);
    struct tally_key key = {
        .thread = first == NO_INDEX ? reading->thread : first,
        .flags = sample->flags & KEY_FLAGS,
        .pool = (uint8_t)reading->weighing.pool,
        .event = (uint16_t)event,
        .state = sample->state,
    };
    // Release 1.0 did not say so.
    if (sample->event == EVENT_WALL && sample->state != STATE_BLOCKED &&
        !(reading->process->flags & PROCESS_KEEPS_BOOKS))
        key.flags |= SAMPLE_GATHERED;
    bool may_await_child = tally->catalog->has_families && sample->event == EVENT_WALL &&
                           sample->state == STATE_BLOCKED;
    if (!tally->needs.no_stacks || needs_all_of(sample) || may_await_child)
        set_stack(tally, reader, reading, &key);
    set_traits(tally, reading, &key);
    size_t known = tally->amounts.count;
    uint32_t row = row_of(tally, &key);
    if (row == known && first == NO_INDEX)
        count_own_row(tally, key.stack);
    return row;
}

static void add_wall_to_row(struct tally *tally, const struct timed_sample *sample)
{
    if (tally->keeps_wall_samples)
        array_push(&tally->samples, *sample);
    else
        tally_count(tally, sample, &tally->amounts.items[sample->row]);
}

static void close_batch(struct tally *tally, struct wall_batch *batch)
{
    wall_batch_close(batch);
    for (size_t i = 0; i < batch->entries.count; i++)
        if (batch->entries.items[i].sample.weight)
            add_wall_to_row(tally, &batch->entries.items[i].sample);
    batch->entries.count = batch->ticks = 0;
}

void tally_settle(struct tally *tally)
{
    for (size_t i = 0; i < tally->batches.count; i++)
        close_batch(tally, &tally->batches.items[i]);
}

static void add_wall_sample(struct tally *tally, const struct reading *reading,
                            struct timed_sample entry)
{
    const struct sample *sample = reading->sample;
    if (!(sample->flags & SAMPLE_GATHERED) || sample->frames_count == 0) {
        add_wall_to_row(tally, &entry);
        return;
    }
    array_extend_to(&tally->batches, (size_t)reading->thread + 1);
    struct wall_batch *batch = &tally->batches.items[reading->thread];
    // No batch reaches across a pause.
    if (sample->flags & SAMPLE_FIRST_IN_THREAD && batch->ticks)
        close_batch(tally, batch);
    bool is_tick = !sample_state_is_off_cpu(sample->state);
    if (wall_batch_add(batch, entry, is_tick ? weights_nominal(reading->process, sample) : 0))
        close_batch(tally, batch);
}

bool tally_wants(struct tally *tally, const struct reading *reading, enum sample_event wanted)
{
    unsigned event = reading->sample->event;
    unsigned seen = (unsigned)reading->process->events | (event < EVENT_COUNT ? 1U << event : 0);
    if (seen & ~tally->seen_events) {
        tally->seen_events |= seen;
        tally->wanted_events = events_wanted(tally);
    }
    return !tally->wants_replay && tally->wanted_events >> wanted & 1;
}

static bool is_wanted(struct tally *tally, const struct reading *reading)
{
    unsigned event = reading->sample->event;
    return sample_is_profiled(reading->sample) && event != EVENT_MAP &&
           tally_wants(tally, reading, event < EVENT_COUNT ? event : EVENT_CPU);
}

void tally_add(struct tally *tally, struct reader *reader, const struct reading *reading)
{
    const struct sample *sample = reading->sample;
    struct time_range range = time_range_of(tally->selection, reading->run);
    bool is_in_heap = tally->wants_heap && sample->allocation_id && !tally->wants_replay;
    if (sample->event == EVENT_FREE && is_in_heap && reading->time_ns <= range.to_ns)
        live_heap_release(&tally->heap, reading->image, sample->allocation_id);
    struct timed_sample entry = {.time_ns = reading->time_ns,
                                 .weight = reading->weighing.weight,
                                 .allocation_size = sample->allocation_size,
                                 .follows_sleep = sample->flags & SAMPLE_AFTER_SLEEP};
    if (!is_wanted(tally, reading))
        return;
    if (sample->event != EVENT_WALL && !time_range_clip(range, sample->event, &entry)) {
        // Of locks with one name, the first to be met keeps it, whatever time is selected.
        if (sample->event == EVENT_LOCK || sample->event == EVENT_HELD)
            detail_of(tally->catalog, reading->image, sample, sample_events[sample->event].details);
        return;
    }
    entry.row = tally_row(tally, reader, reading, sample->event);
    if (sample->event == EVENT_WALL)
        add_wall_sample(tally, reading, entry);
    else
        add_to_row(tally, &entry);
    if (sample->event == EVENT_ALLOC && is_in_heap)
        live_heap_allocate(&tally->heap, reading->image, sample->allocation_id, entry);
}

uint32_t tally_unsampled_row(struct tally *tally, uint32_t image)
{
    uint64_t pid = tally->catalog->images.items[image].record.pid;
    struct tally_key key = {.thread = catalog_thread(tally->catalog, image, pid),
                            .pool = POOL_NONE,
                            .event = EVENT_UNSAMPLED};
    return row_of(tally, &key);
}

void tally_show_stack(const struct tally *tally, const struct tally_key *key,
                      const struct selection *selection, struct shown_stack *stack)
{
    const void *evidence =
        key->evidence ? interner_text(&tally->evidence, key->evidence - 1) : NULL;
    stack->recorded.count = 0;
    stack_tree_list(&tally->stacks.tree, key->stack, &stack->recorded);
    stack_show(tally->catalog, stack, evidence, key->flags, selection, key->thread);
}
