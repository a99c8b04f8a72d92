#include "health/assess.h"

#include "health/parts.h"
#include "health/pauses.h"

// The most serious first.
static void (*const parts[])(const struct diagnosis *) = {
    summarize,
    diagnose_stalls,
    diagnose_dump,
    diagnose_selection,
    diagnose_attachment,
    diagnose_books,
    diagnose_ticks,
    diagnose_rate,
    diagnose_memory,
    diagnose_sampling,
    diagnose_unseen_waits,
    diagnose_disk,
    diagnose_interpreters,
    diagnose_modules,
    diagnose_generated,
    diagnose_folding,
};

static void move_to_arena(struct text_list *list, struct arena *arena)
{
    struct text_list kept = {arena_alloc(arena, list->count + 1, sizeof *list->items), list->count,
                             0};
    for (size_t i = 0; i < list->count; i++)
        kept.items[i] = list->items[i];
    array_free(list);
    *list = kept;
}

static void assess(struct profile *profile, const struct recording *recording)
{
    struct health *health = arena_alloc(&profile->arena, 1, sizeof *health);
    *health = (struct health){.run = run_figures_of(recording),
                              .is_running = recording->is_running,
                              .is_paused = run_is_paused(recording),
                              .samples = profile->total.samples,
                              .truncated_samples = profile->truncated_samples,
                              .broken_samples = profile->broken_samples,
                              .doubtful_samples = profile->doubtful_samples,
                              .unnamed_samples = profile->unnamed_samples,
                              .dropped_frames = profile->dropped_frames};
    struct diagnosis d = {profile,
                          recording,
                          health,
                          &health->run,
                          settings_of_event(&recording->catalog, profile->event),
                          &health->summary,
                          &health->warnings,
                          &health->notes};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i](&d);
    move_to_arena(&health->summary, &profile->arena);
    move_to_arena(&health->warnings, &profile->arena);
    move_to_arena(&health->notes, &profile->arena);
    profile->health = health;
}

struct profile *assessed_profile(struct recording *recording, enum profile_event event,
                                 struct error *err)
{
    struct profile *profile = profile_build(recording, event, err);
    if (!profile)
        return NULL;
    assess(profile, recording);
    if (!recording_drop_stacks(recording))
        return profile;
    struct profile *by_traits = profile_build(recording, profile->event, err);
    if (!by_traits) {
        profile_destroy(profile);
        return NULL;
    }
    by_traits->health = profile->health;
    by_traits->owner_of_health = profile;
    return by_traits;
}

struct profile *assessed_profile_load(const struct recording_request *request, struct error *err)
{
    struct recording *recording = recording_open(request, err);
    struct profile *profile = recording ? assessed_profile(recording, PROFILE_DEFAULT, err) : NULL;
    if (profile)
        profile->owned_recording = recording;
    else
        recording_close(recording);
    return profile;
}
