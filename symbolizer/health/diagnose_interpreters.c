// What is missing of a program's interpreted frames.
#include "health/parts.h"
#include "recording/interpreted.h"

#define BAD_DROPPED 0.01

static bool has_module(const struct profile *profile, const struct symbol_module *module)
{
    for (size_t i = 1; i < profile->modules.count; i++)
        if (profile->modules.items[i].source == module)
            return true;
    return false;
}

static bool has_scheduler(const struct profile *profile, const struct language *language)
{
    for (size_t i = 1; i < profile->functions.count; i++) {
        const struct symbol_function *function = profile->functions.items[i].source;
        if (function && language->is_scheduler(function))
            return true;
    }
    return false;
}

const struct language *language_read(const struct diagnosis *d)
{
    const struct catalog *catalog = &d->recording->catalog;
    for (size_t i = 0; i < catalog->interpreters.count; i++)
        if (catalog->interpreters.items[i].is_read)
            return catalog->interpreters.items[i].language;
    return NULL;
}

static void name_unread_versions(const struct diagnosis *d)
{
    const struct catalog *catalog = &d->recording->catalog;
    bool hides_native = d->recording->selection->frames == FRAMES_INTERPRETED;
    for (size_t i = 0; i < catalog->interpreters.count; i++) {
        const struct interpreter *each = &catalog->interpreters.items[i];
        if (!each->is_read && (hides_native || has_module(d->profile, each->binary)))
            diagnosis_add(d, d->notes,
                          "The frames of this build of %s %s cannot be read, so it has only native "
                          "stacks. Sampler knows the usual builds of %s.",
                          each->language->title, each->version, each->language->versions);
    }
    if (hides_native && !catalog->interpreters.count)
        diagnosis_add(d, d->notes, "No Python was seen, so --python-only leaves only [native].");
}

void diagnose_interpreters(const struct diagnosis *d)
{
    const struct language *language = language_read(d);
    enum profile_event event = d->profile->event;
    name_unread_versions(d);
    if (!language)
        return;
    if (share_of(d->health->dropped_frames, d->health->samples) >= BAD_DROPPED)
        diagnosis_add(d, d->warnings,
                      "Many %s frames could not be read, and show as [dropped]; "
                      "--all-frames shows the native ones there.",
                      language->title);
    if (event == PROFILE_WALL && has_scheduler(d->profile, language))
        diagnosis_add(d, d->notes,
                      "A suspended task is on no thread's stack, so the time for which tasks wait "
                      "shows as the event loop's.");
    if ((event == PROFILE_LOCK || event == PROFILE_HELD) && d->run->threads > d->run->processes)
        diagnosis_add(d, d->notes,
                      "Of %s's locks this event sees only the GIL; waits for %s show under the "
                      "wall event. A holder is charged where it let go, which is often the I/O "
                      "after its work; the cpu event shows what ran.",
                      language->title, language->unseen_locks);
}
