#include "recording/tally.h"

#include "recording/details.h"

#define KEY_FLAGS (SAMPLE_TRUNCATED_TRACE | SAMPLE_BROKEN_TRACE | SAMPLE_GATHERED)

// What the samples of one block have in common.
struct block_context {
    uint32_t image;
    const struct process_record *process;
    struct run *run;
    struct time_range range;
    uint32_t tid, thread;  // of the last sample
    uint32_t known_frames; // so many outermost frames are those of the last stack added
};

void tally_init(struct tally *tally, struct catalog *catalog, const struct selection *selection,
                bool keeps_samples)
{
    memset(tally, 0, offsetof(struct tally, fresh_sites));
    tally->catalog = catalog;
    tally->selection = selection;
    tally->keeps_samples = keeps_samples;
    tally->keeps_wall_samples =
        keeps_samples ||
        ((selection->from.is_set || selection->to.is_set) &&
         (selection->event == PROFILE_WALL || selection->event == PROFILE_DEFAULT));
    stack_tree_init(&tally->stacks);
}

void tally_free(struct tally *tally)
{
    stack_tree_free(&tally->stacks);
    interner_free(&tally->keys);
    interner_free(&tally->evidence);
    array_free(&tally->amounts);
    array_free(&tally->samples);
    live_heap_free(&tally->heap);
    for (size_t i = 0; i < tally->batches.count; i++)
        array_free(&tally->batches.items[i].entries);
    array_free(&tally->batches);
    weights_free(&tally->weights);
    cadence_free(&tally->cadence);
}

static uint64_t bound_in(const struct time_bound *bound, const struct run *run)
{
    return bound->is_date ? excess(bound->ns, run->start_realtime_ns) : bound->ns;
}

struct time_range time_range_of(const struct selection *selection, const struct run *run)
{
    return (struct time_range){selection->from.is_set ? bound_in(&selection->from, run) : 0,
                               selection->to.is_set ? bound_in(&selection->to, run) : UINT64_MAX};
}

bool time_range_clip(struct time_range range, unsigned event, struct profile_sample *sample)
{
    if (range.from_ns && sample->time_ns <= range.from_ns)
        return false;
    if (event >= EVENT_COUNT || sample_events[event].weight != WEIGHT_SPAN)
        return sample->time_ns <= range.to_ns;
    if (range.from_ns && sample->weight > sample->time_ns - range.from_ns)
        sample->weight = sample->time_ns - range.from_ns;
    if (sample->time_ns <= range.to_ns)
        return true;
    sample->weight = excess(sample->weight, sample->time_ns - range.to_ns);
    sample->time_ns = range.to_ns;
    return sample->weight > 0;
}

// A coalesced wait is uncertain only at its ends, and an allocation that was sure to be sampled not
// at all.
void tally_count(const struct tally *tally, const struct profile_sample *sample,
                 struct profile_amount *amount)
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
    }
    amount->samples += !sample->is_earlier_piece;
    amount->variance += weight * spread;
}

static uint32_t row_of(struct tally *tally, const struct tally_key *key)
{
    uint32_t row = intern(&tally->keys, key, sizeof *key);
    if (row == tally->amounts.count)
        array_push(&tally->amounts, (struct profile_amount){0});
    return row;
}

static void add_to_row(struct tally *tally, const struct profile_sample *sample)
{
    tally_count(tally, sample, &tally->amounts.items[sample->row]);
    if (tally->keeps_samples)
        array_push(&tally->samples, *sample);
}

static bool is_credible(struct tally *tally, uint64_t weight)
{
    if (weight > MAX_SUMMED_WEIGHT - tally->summed_weight)
        return false;
    tally->summed_weight += weight;
    return true;
}

static uint32_t add_stack(struct tally *tally, struct block_context *block,
                          const struct sample *sample)
{
    if (sample->frames_count == 0)
        return 0;
    uint32_t fresh = sample->frames_count - block->known_frames;
    for (uint32_t i = 0; i < fresh; i++)
        tally->fresh_sites[i] = catalog_site(tally->catalog, block->image, sample->stack[i]);
    uint32_t stack = stack_tree_add(&tally->stacks, tally->fresh_sites, fresh, block->known_frames);
    block->known_frames = sample->frames_count;
    return stack;
}

static uint32_t row_of_sample(struct tally *tally, struct block_context *block,
                              const struct sample *sample, enum pool_kind pool)
{
    struct catalog *catalog = tally->catalog;
    struct tally_key key = {
        .thread = block->thread,
        .stack = add_stack(tally, block, sample),
        .tag = catalog_name(catalog, block->image, sample->user_tag),
        .vm_tag = catalog_name(catalog, block->image, sample->vm_tag),
        .flags = sample->flags & KEY_FLAGS,
        .pool = (uint16_t)pool,
        .event = sample->event,
        .state = sample->state,
    };
    for (size_t i = 0; i < MAX_DETAILS; i++)
        key.details[i] =
            detail_of(catalog, block->image, sample, &sample_events[sample->event].details[i]);
    // Release 1.0 did not say so.
    if (sample->event == EVENT_WALL && sample->state != STATE_BLOCKED &&
        !(block->process->flags & PROCESS_KEEPS_BOOKS))
        key.flags |= SAMPLE_GATHERED;
    struct evidence evidence;
    if (evidence_of(catalog, block->image, sample, &evidence))
        key.evidence = intern(&tally->evidence, &evidence, sizeof evidence) + 1;
    return row_of(tally, &key);
}

// False for a sample that belongs in no profile.
static bool count_in_totals(struct tally *tally, const struct block_context *block,
                            const struct sample *sample)
{
    struct catalog *catalog = tally->catalog;
    catalog->images.items[block->image].samples++;
    tally->truncated_samples += (sample->flags & SAMPLE_TRUNCATED_TRACE) != 0;
    tally->broken_samples += (sample->flags & SAMPLE_BROKEN_TRACE) != 0;
    if (sample->flags & SAMPLE_IGNORE) {
        tally->ignored_samples++;
        return false;
    }
    if (!(sample->flags & SAMPLE_UPDATE_STATS) && sample->event != EVENT_MARK)
        return false;
    tally->totals[sample->event].samples++;
    tally->totals[sample->event].weight += sample->weight;
    if (sample->event == EVENT_CPU)
        catalog->routines.items[catalog->threads.items[block->thread].routine].has_cpu_samples =
            true;
    return true;
}

static void add_wall_to_row(struct tally *tally, const struct profile_sample *sample)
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

static void add_wall_sample(struct tally *tally, struct block_context *block,
                            const struct sample *sample, struct profile_sample entry)
{
    entry.row = row_of_sample(tally, block, sample, POOL_NONE);
    if (!(sample->flags & SAMPLE_GATHERED) || sample->frames_count == 0) {
        add_wall_to_row(tally, &entry);
        return;
    }
    array_extend_to(&tally->batches, (size_t)block->thread + 1);
    struct wall_batch *batch = &tally->batches.items[block->thread];
    bool is_waiting = sample_state_is_off_cpu(sample->state);
    // No batch reaches across a pause.
    if (sample->flags & SAMPLE_FIRST_IN_THREAD && batch->ticks)
        close_batch(tally, batch);
    if (wall_batch_add(batch, entry, is_waiting ? 0 : weights_nominal(block->process, sample)))
        close_batch(tally, batch);
}

static struct weighing weigh(struct tally *tally, const struct block_context *block,
                             const struct sample *sample)
{
    if (!weights_take(sample))
        return (struct weighing){POOL_NONE, sample->weight};
    tally->catalog->images.items[block->image].recorded_cpu_ns += sample->weight;
    cadence_add(&tally->cadence, block->process, block->thread, sample);
    return weights_add(&tally->weights, block->process, block->thread, sample);
}

static void add_sample(struct tally *tally, struct block_context *block,
                       const struct sample *sample)
{
    struct profile_sample entry = {.time_ns = run_time(block->run, sample->timestamp),
                                   .weight = sample->weight,
                                   .allocation_size = sample->allocation_size};
    enum weight_kind kind = sample_events[sample->event].weight;
    bool is_time = kind == WEIGHT_CPU_TIME || kind == WEIGHT_SPAN;
    run_cover(block->run, excess(entry.time_ns, is_time ? entry.weight : 0), entry.time_ns);
    if (sample->event == EVENT_FREE) {
        if (sample->allocation_id && entry.time_ns <= block->range.to_ns)
            live_heap_release(&tally->heap, block->image, sample->allocation_id);
        return;
    }
    if (block->thread == NO_INDEX || sample->tid != block->tid) {
        block->tid = sample->tid;
        block->thread = catalog_thread(tally->catalog, block->image, sample->tid);
    }
    struct weighing weighing = weigh(tally, block, sample);
    entry.weight = weighing.weight;
    if (!count_in_totals(tally, block, sample))
        return;
    if (sample->event == EVENT_WALL) {
        add_wall_sample(tally, block, sample, entry);
        return;
    }
    if (!time_range_clip(block->range, sample->event, &entry))
        return;
    entry.row = row_of_sample(tally, block, sample, weighing.pool);
    add_to_row(tally, &entry);
    if (sample->event == EVENT_ALLOC && sample->allocation_id)
        live_heap_allocate(&tally->heap, block->image, sample->allocation_id, entry);
}

static void add_block(struct tally *tally, uint32_t image, struct bytes bytes)
{
    struct block_decoder *decoder = &tally->decoder;
    struct run *run = catalog_run_of(tally->catalog, image);
    struct block_context block = {.image = image,
                                  .process = &tally->catalog->images.items[image].record,
                                  .run = run,
                                  .range = time_range_of(tally->selection, run),
                                  .thread = NO_INDEX};
    bool has_bad_weight = false;
    block_decoder_init(decoder, bytes);
    for (const struct sample *sample; (sample = block_decode(decoder));) {
        if (sample->frames_count && decoder->shared_frames < block.known_frames)
            block.known_frames = decoder->shared_frames;
        if (!is_credible(tally, sample->weight))
            has_bad_weight = true;
        else if (sample->event < EVENT_COUNT)
            add_sample(tally, &block, sample);
    }
    tally->malformed_records += has_bad_weight || decoder->cursor.failed;
}

static uint32_t stackless_row(struct tally *tally, uint32_t image, uint16_t event, uint32_t detail)
{
    uint64_t pid = tally->catalog->images.items[image].record.pid;
    struct tally_key key = {
        .thread = catalog_thread(tally->catalog, image, pid), .details = {detail}, .event = event};
    return row_of(tally, &key);
}

uint32_t tally_unsampled_row(struct tally *tally, uint32_t image)
{
    return stackless_row(tally, image, EVENT_UNSAMPLED, 0);
}

static void add_stackless(struct tally *tally, uint32_t row, uint64_t timestamp, uint64_t cpu_ns)
{
    const struct run *run = catalog_run_of(tally->catalog, tally_image(tally, row));
    struct profile_sample entry = {
        .time_ns = run_time(run, timestamp), .weight = cpu_ns, .row = row};
    if (!is_credible(tally, cpu_ns)) {
        tally->malformed_records++;
        return;
    }
    tally->catalog->images.items[tally_image(tally, row)].recorded_cpu_ns += cpu_ns;
    if (time_range_clip(time_range_of(tally->selection, run), EVENT_CPU, &entry))
        add_to_row(tally, &entry);
}

static void add_uncovered(struct tally *tally, uint32_t image,
                          const struct uncovered_record *record)
{
    uint32_t routine =
        catalog_routine(tally->catalog, image, record->routine_module, record->routine_address);
    tally->catalog->routines.items[routine].uncovered_ns += record->cpu_ns;
    add_stackless(tally, stackless_row(tally, image, EVENT_UNCOVERED, routine), record->timestamp,
                  record->cpu_ns);
}

void tally_add(struct tally *tally, uint32_t image, const struct record *record)
{
    if (record->type == RECORD_SAMPLES)
        add_block(tally, image, record->body);
    else if (record->type == RECORD_UNCOVERED && record->uncovered.cpu_ns)
        add_uncovered(tally, image, &record->uncovered);
    else if (record->type == RECORD_STATUS && record->status.unsampled_cpu_ns)
        add_stackless(tally, tally_unsampled_row(tally, image), record->status.timestamp,
                      record->status.unsampled_cpu_ns);
}
