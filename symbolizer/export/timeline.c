#include "export/timeline.h"

struct builder {
    const struct profile *profile;
    struct timeline timeline;
    ARRAY(const struct profile_mark *) marks; // by thread, then by time
    size_t next_mark;
};

static int compare_marks(const void *first, const void *second)
{
    const struct profile_mark *a = *(const struct profile_mark *const *)first;
    const struct profile_mark *b = *(const struct profile_mark *const *)second;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a, b);
}

static void add_step(struct builder *builder, uint32_t thread, struct timeline_step step)
{
    array_push(&builder->timeline.threads[thread].steps, step);
    builder->timeline.threads[thread].length += step.length;
}

// Adds a sample's step, after the thread's marks up to a time.
static void add_with_marks(struct builder *builder, uint32_t thread, struct timeline_step step,
                           uint64_t until_ns)
{
    for (; builder->next_mark < builder->marks.count; builder->next_mark++) {
        const struct profile_mark *mark = builder->marks.items[builder->next_mark];
        if (mark->thread != thread || mark->time_ns > until_ns)
            break;
        struct timeline_step sliver = step;
        sliver.mark = arena_printf(&builder->timeline.arena, "mark: %s",
                                   builder->profile->names.items[mark->name]);
        sliver.length = step.length ? 1 : 0;
        step.length -= sliver.length;
        add_step(builder, thread, sliver);
    }
    if (step.length)
        add_step(builder, thread, step);
}

static bool is_of_thread(const struct profile *profile, size_t sample, uint32_t thread)
{
    return sample < profile->samples.count &&
           profile->rows.items[profile->samples.items[sample].row].thread == thread;
}

struct timeline timeline_make(const struct profile *profile, uint64_t unit)
{
    struct builder builder = {.profile = profile, .timeline.thread_count = profile->threads.count};
    builder.timeline.threads = mem_alloc(profile->threads.count, sizeof *builder.timeline.threads);
    for (size_t i = 0; i < profile->marks.count; i++)
        array_push(&builder.marks, &profile->marks.items[i]);
    array_sort(&builder.marks, compare_marks);

    uint64_t sum = 0;
    size_t next = 0;
    for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
        if (!is_of_thread(profile, next, thread))
            add_with_marks(&builder, thread, (struct timeline_step){0}, UINT64_MAX);
        while (is_of_thread(profile, next, thread)) {
            const struct timed_sample *sample = &profile->samples.items[next++];
            struct timeline_step step = {
                .stack = profile->rows.items[sample->row].stack,
                .start_ns = sample->time_ns > sample->weight ? sample->time_ns - sample->weight : 0,
                .length = divide_keeping_total(&sum, sample->weight, unit),
            };
            bool is_last = !is_of_thread(profile, next, thread);
            add_with_marks(&builder, thread, step, is_last ? UINT64_MAX : sample->time_ns);
        }
    }
    array_free(&builder.marks);
    return builder.timeline;
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->thread_count; i++)
        array_free(&timeline->threads[i].steps);
    free(timeline->threads);
    arena_free(&timeline->arena);
}
