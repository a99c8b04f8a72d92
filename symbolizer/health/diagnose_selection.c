// Why a profile is empty or lacks processes, and which selectors name nothing.
#include "health/parts.h"

#include "base/nearest.h"
#include "health/pauses.h"

#include <inttypes.h>

// So much CPU time meets a tick unless something keeps it from that.
#define SURELY_SAMPLED_NS (100 * NS_PER_MS)

static const char *why_no_samples(const struct diagnosis *d)
{
    bool overwrites = d->settings.any_overwrites;
    if (has_unanswered_pause(d->recording))
        return "none has been written yet";
    if (d->health->is_paused || (d->run->paused_cpu_ns && d->run->samples == 0))
        return "sampling was paused; 'sampler resume' starts it in a running program";
    if (d->recording->is_running)
        return overwrites ? "a flight recorder writes only at exit, after 'sampler pause' and on "
                            "sampler_flush()"
                          : "none has been written yet";
    if (overwrites && has_outcome(d->recording, OUTCOME_KILLED))
        return "none was written before the end";
    if (d->run->lost_samples || d->run->damaged_chunks)
        return "any that were taken are lost";
    if (d->profile->event == PROFILE_WALL)
        return "no thread was watched for long enough";
    if (d->profile->event == PROFILE_LOCK || d->profile->event == PROFILE_HELD)
        return why_no_waits(d);
    if (profile_event_is_bytes(d->profile->event))
        return why_no_memory(d);
    return d->run->actual_cpu_ns >= SURELY_SAMPLED_NS + 2 * d->profile->period
               ? "none was taken in the CPU time that was used"
               : "the program used too little CPU time. Give it more work, or record the wall "
                 "event if it mostly waits";
}

static void explain_miss(const char *kind, const struct nearest *nearest, struct buffer *out)
{
    buffer_printf(out, " The dump has no %s '%s'", kind, nearest->typed);
    if (nearest->best)
        buffer_printf(out, "; did you mean '%s'?", nearest->best);
    else
        buffer_append_char(out, '.');
}

static void explain_tags(const struct text_list *wanted, const struct interner *names,
                         struct buffer *out)
{
    for (size_t i = 0; i < wanted->count; i++) {
        struct nearest nearest = {.typed = wanted->items[i]};
        bool found = name_matches(nearest.typed, "");
        for (uint32_t name = 1; name < names->keys.count; name++) {
            found |= name_matches(nearest.typed, interner_text(names, name));
            nearest_consider(&nearest, interner_text(names, name));
        }
        if (!found)
            explain_miss("tag", &nearest, out);
    }
}

static void explain_pids(const struct pid_set *pids, const struct catalog *catalog,
                         struct buffer *out)
{
    for (size_t i = 0; i < pids->count; i++) {
        bool found = false;
        for (size_t k = 0; k < catalog->images.count; k++)
            found |= catalog->images.items[k].record.pid == pids->items[i];
        if (!found)
            buffer_printf(out, " The dump has no process %" PRIu64 "; 'sampler info' lists them.",
                          pids->items[i]);
    }
}

static void explain_misses(const struct selection *selection, const struct catalog *catalog,
                           struct buffer *out)
{
    explain_pids(&selection->pids, catalog, out);
    explain_pids(&selection->pid_trees, catalog, out);
    for (size_t i = 0; i < selection->programs.count; i++) {
        struct nearest nearest = {.typed = selection->programs.items[i]};
        bool found = false;
        for (size_t k = 0; k < catalog->images.count; k++) {
            found |= name_matches(nearest.typed, catalog->images.items[k].program);
            nearest_consider(&nearest, catalog->images.items[k].program);
        }
        if (!found)
            explain_miss("program", &nearest, out);
    }
    for (size_t i = 0; i < selection->threads.count; i++) {
        struct nearest nearest = {.typed = selection->threads.items[i]};
        bool found = false;
        for (size_t k = 0; k < catalog->threads.count; k++) {
            found |= thread_matches(nearest.typed, &catalog->threads.items[k]);
            nearest_consider(&nearest, catalog->threads.items[k].name);
        }
        if (!found)
            explain_miss("thread", &nearest, out);
    }
    explain_tags(&selection->tags, &catalog->names, out);
    explain_tags(&selection->vm_tags, &catalog->names, out);
}

static void name_those_without_the_event(const struct diagnosis *d)
{
    const struct catalog *catalog = &d->recording->catalog;
    size_t first = 0, count = 0;
    bool is_asked_for = false;
    for (size_t i = 0; i < catalog->processes.count; i++) {
        const struct image *last = &catalog->images.items[catalog->processes.items[i].last_image];
        bool has_asked = image_asked_for(last, d->profile->event);
        is_asked_for |= has_asked;
        if (last->has_record && !has_asked && count++ == 0)
            first = i;
    }
    if (count && is_asked_for)
        diagnosis_add(d, d->warnings,
                      "%s ran without the %s event, which only the others recorded.",
                      processes_label(d, first, count),
                      sample_events[profile_event_source(d->profile->event)->leader].name);
}

void diagnose_selection(const struct diagnosis *d)
{
    const struct profile *profile = d->profile;
    const struct selection *selection = d->recording->selection;
    struct buffer misses = {0};
    name_those_without_the_event(d);
    explain_misses(selection, &d->recording->catalog, &misses);
    bool is_empty = profile->rows.count == 0;
    if (selection->only_mine && !is_empty && !profile->own_weight)
        diagnosis_add(d, d->warnings,
                      "No sample is in code that counts as yours. Name its source directory or its "
                      "module with --mine-path.");
    if (is_empty && selection->locks.count)
        buffer_append_text(&misses, " 'sampler report --by lock' lists the locks.");
    if (is_empty && selection->classes.count)
        buffer_append_text(&misses, " 'sampler report --by class' lists the classes.");
    if (d->recording->census.totals[profile_events[profile->event].source].samples == 0 &&
        !profile->unfiltered_weight)
        diagnosis_add(d, d->warnings, "There are no %s samples: %s.",
                      profile_event_name(profile->event), why_no_samples(d));
    else if (is_empty && (profile->unfiltered_weight || misses.size))
        diagnosis_add(d, d->warnings, "No samples match the selectors.%s", buffer_text(&misses));
    else if (is_empty && !profile_events[profile->event].is_snapshot &&
             (selection->from.is_set || selection->to.is_set))
        diagnosis_add(
            d, d->warnings, "No samples lie in that time; the dump covers %s from %s.",
            format_duration(d->run->duration_ns).text,
            format_date(profile->start_realtime_ns + d->recording->catalog.runs.items[0].begin_ns)
                .text);
    else if (misses.size)
        diagnosis_add(d, d->warnings, "%s", misses.data + 1);
    buffer_free(&misses);
}
