#include "recording/census.h"

static void add_stackless(struct catalog *catalog, const struct reading *reading)
{
    const struct sample *sample = reading->sample;
    catalog->images.items[reading->image].recorded_cpu_ns += sample->weight;
    if (sample->event == EVENT_UNCOVERED)
        catalog->routines.items[sample->metadata].uncovered_ns += sample->weight;
}

void census_add(struct census *census, struct catalog *catalog, const struct reading *reading)
{
    const struct sample *sample = reading->sample;
    if (sample->event >= EVENT_COUNT) {
        add_stackless(catalog, reading);
        return;
    }
    enum weight_kind kind = sample_events[sample->event].weight;
    bool is_time = kind == WEIGHT_CPU_TIME || kind == WEIGHT_SPAN;
    run_cover(reading->run, excess(reading->time_ns, is_time ? sample->weight : 0),
              reading->time_ns);
    struct image *image = &catalog->images.items[reading->image];
    image->last_sample_ns = larger(image->last_sample_ns, reading->time_ns);
    if (is_bookkeeping(sample->event, sample->weight))
        return;
    if (weights_take(sample)) {
        image->recorded_cpu_ns += sample->weight;
        cadence_add(&census->cadence, reading->process, reading->thread, sample);
    }
    image->samples++;
    census->truncated_samples += (sample->flags & SAMPLE_TRUNCATED_TRACE) != 0;
    census->broken_samples += (sample->flags & SAMPLE_BROKEN_TRACE) != 0;
    census->ignored_samples += (sample->flags & SAMPLE_IGNORE) != 0;
    if (!sample_is_profiled(sample))
        return;
    census->totals[sample->event].samples++;
    census->totals[sample->event].weight += sample->weight;
    if (sample->event == EVENT_WALL && sample->state == STATE_BLOCKED)
        census->blocked_ns += sample->weight;
    if (sample->event != EVENT_CPU)
        return;
    image->cpu_samples++;
    image->cpu_samples_ns += sample->weight;
    catalog->routines.items[catalog->threads.items[reading->thread].routine].has_cpu_samples = true;
}

void census_free(struct census *census)
{
    cadence_free(&census->cadence);
}
