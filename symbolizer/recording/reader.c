#include "recording/reader.h"

#include "base/hash.h"
#include "base/progress.h"

enum {
    LAST_PACKED_RECORD = 127,
    RECORDS_PER_PROGRESS = 64,
};

struct reader *reader_create(struct catalog *catalog, struct dump_set *files,
                             struct dump_file *only_file)
{
    struct reader *reader = mem_alloc(1, sizeof *reader);
    reader->catalog = catalog;
    reader->files = files;
    reader->only_file = only_file;
    reader->shows_progress = true;
    return reader;
}

struct reader *reader_replay(const struct reader *first, struct scales *scales)
{
    struct reader *reader = reader_create(first->catalog, first->files, NULL);
    reader->scales = scales;
    scales_restart(scales);
    dump_set_rewind(reader->files);
    return reader;
}

void reader_destroy(struct reader *reader)
{
    weights_free(&reader->weights);
    free(reader);
}

static bool is_credible(struct reader *reader, uint64_t weight)
{
    if (weight > MAX_SUMMED_WEIGHT - reader->summed_weight)
        return false;
    reader->summed_weight += weight;
    return true;
}

static struct weighing weigh(struct reader *reader, const struct sample *sample)
{
    const struct reading *reading = &reader->reading;
    if (!weights_take(sample))
        return (struct weighing){POOL_NONE, sample->weight};
    struct weighing weighing =
        weights_add(&reader->weights, reading->process, reading->thread, sample);
    if (!reader->scales || sample->flags & SAMPLE_IGNORE)
        return weighing;
    return (struct weighing){
        POOL_NONE, scales_apply(reader->scales, reading->thread, weighing.pool, weighing.weight)};
}

static void take_sample(struct reader *reader, const struct sample *sample)
{
    struct reading *reading = &reader->reading;
    reading->sample = sample;
    reading->time_ns = run_time(reading->run, sample->timestamp);
    reading->weighing = weigh(reader, sample);
}

static bool next_in_block(struct reader *reader)
{
    struct block_decoder *decoder = &reader->decoder;
    struct reading *reading = &reader->reading;
    for (const struct sample *sample; (sample = block_decode(decoder));) {
        uint32_t shared = sample->frames_count ? decoder->shared_frames : SAMPLE_MAX_FRAMES;
        reader->known_frames = (uint32_t)smaller(reader->known_frames, shared);
        reader->known_digests = (uint32_t)smaller(reader->known_digests, shared);
        if (!is_credible(reader, sample->weight)) {
            reader->has_bad_weight = true;
        } else if (sample->event < EVENT_COUNT) {
            if (reading->thread == NO_INDEX || sample->tid != reader->tid)
                reading->thread = catalog_thread(reader->catalog, reading->image, sample->tid);
            reader->tid = sample->tid;
            take_sample(reader, sample);
            return true;
        }
    }
    reader->malformed_records += reader->has_bad_weight || decoder->cursor.failed;
    reader->is_in_block = false;
    return false;
}

static void open_block(struct reader *reader, struct bytes block)
{
    block_decoder_init(&reader->decoder, block);
    reader->is_in_block = true;
    reader->has_bad_weight = false;
    reader->known_frames = reader->known_digests = 0;
    uint32_t edition = reader->catalog->images.items[reader->reading.image].edition;
    reader->digests[SAMPLE_MAX_FRAMES] = hash_pair(edition, 0);
    reader->reading.thread = NO_INDEX;
}

static bool take_stackless(struct reader *reader, struct sample sample)
{
    struct reading *reading = &reader->reading;
    if (!is_credible(reader, sample.weight)) {
        reader->malformed_records++;
        return false;
    }
    reader->stackless = sample;
    reader->stackless.flags = SAMPLE_UPDATE_STATS;
    reading->thread = catalog_thread(reader->catalog, reading->image, reading->process->pid);
    take_sample(reader, &reader->stackless);
    return true;
}

static bool take_uncovered(struct reader *reader, const struct uncovered_record *record)
{
    uint32_t routine = catalog_routine(reader->catalog, reader->reading.image,
                                       record->routine_module, record->routine_address);
    return take_stackless(reader, (struct sample){.timestamp = record->timestamp,
                                                  .weight = record->cpu_ns,
                                                  .event = EVENT_UNCOVERED,
                                                  .metadata = routine});
}

// Returns whether the record is a reading by itself.
static bool take_image_record(struct reader *reader, const struct dump_file *file,
                              const struct record *record)
{
    struct catalog *catalog = reader->catalog;
    struct reading *reading = &reader->reading;
    reading->image = catalog_image(catalog, file);
    if (!reader->scales)
        catalog_add(catalog, reading->image, record);
    else if (record->type == RECORD_THREAD)
        catalog_bind_thread(catalog, reading->image, &record->thread);
    reading->process = &catalog->images.items[reading->image].record;
    reading->run = catalog_run_of(catalog, reading->image);
    if (record->type == RECORD_SAMPLES)
        open_block(reader, record->body);
    else if (record->type == RECORD_UNCOVERED && record->uncovered.cpu_ns)
        return take_uncovered(reader, &record->uncovered);
    else if (record->type == RECORD_STATUS && record->status.unsampled_cpu_ns)
        return take_stackless(reader, (struct sample){.timestamp = record->status.timestamp,
                                                      .weight = record->status.unsampled_cpu_ns,
                                                      .event = EVENT_UNSAMPLED});
    return false;
}

static void take_run_record(struct reader *reader, const struct dump_file *file,
                            const struct record *record)
{
    struct catalog *catalog = reader->catalog;
    if (record->type >= RECORD_FIRST_PACKED && record->type <= LAST_PACKED_RECORD)
        reader->malformed_records += !symbols_add_packed(catalog->symbols, record);
    if (record->type == RECORD_WARNING)
        catalog_add_warning(catalog, &record->warning);
    if (record->type == RECORD_COMMAND) {
        uint32_t run = catalog_run(catalog, file);
        catalog->runs.items[run].has_command = true;
        catalog->runs.items[run].command = record->command;
    }
}

static bool is_of_image(const struct dump_file *file, uint64_t type)
{
    if (type == RECORD_WARNING)
        return file->image_id;
    return type >= RECORD_SAMPLES && type <= RECORD_SOURCE_LINE && type != RECORD_COMMAND;
}

// The file that the record came from; NULL at the end.
static const struct dump_file *next_record(struct reader *reader, struct record *ret)
{
    enum {
        STEPS = 1000
    };
    struct dump_set *files = reader->files;
    if (reader->only_file ? !dump_file_next(reader->only_file, ret) : !dump_set_next(files, ret))
        return NULL;
    const struct dump_file *file =
        reader->only_file ? reader->only_file : &files->files.items[files->current];
    if (++reader->records % RECORDS_PER_PROGRESS == 0 && reader->shows_progress)
        progress_update("reading",
                        (uint64_t)(file - files->files.items) * STEPS +
                            file->offset * STEPS / file->size,
                        files->files.count * STEPS);
    return file;
}

const struct reading *reader_next(struct reader *reader)
{
    while (!reader->is_in_block || !next_in_block(reader)) {
        struct record record;
        const struct dump_file *file = next_record(reader, &record);
        if (!file) {
            progress_clear();
            return NULL;
        }
        if (is_of_image(file, record.type)) {
            if (take_image_record(reader, file, &record))
                break;
        } else if (!reader->scales) {
            take_run_record(reader, file, &record);
        }
    }
    return &reader->reading;
}

struct site_stack reader_stack(struct reader *reader)
{
    const struct sample *sample = reader->reading.sample;
    uint32_t count = sample->frames_count, *sites = reader->sites + SAMPLE_MAX_FRAMES - count;
    if (count == 0)
        return (struct site_stack){sites, 0, 0};
    uint32_t fresh = count - reader->known_frames;
    for (uint32_t i = 0; i < fresh; i++)
        sites[i] = catalog_site(reader->catalog, reader->reading.image, sample->stack[i]);
    reader->known_frames = count;
    return (struct site_stack){sites, count, fresh};
}

const uint64_t *reader_digests(struct reader *reader)
{
    const struct sample *sample = reader->reading.sample;
    uint32_t count = sample->frames_count;
    uint64_t *digests = reader->digests + SAMPLE_MAX_FRAMES - count;
    if (count == 0)
        return digests;
    uint32_t fresh = count - reader->known_digests;
    for (uint64_t digest = digests[fresh]; fresh--;)
        digests[fresh] = digest = hash_step(digest, sample->stack[fresh]);
    reader->known_digests = count;
    return digests;
}
