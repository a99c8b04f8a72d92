// Explains the names of folded code, and says where code may have been folded unseen.
#include "health/parts.h"

#include <string.h>

#define NOTABLE_SHARE 0.01
// Wrappers are common, so a doubt is worth a note only where much depends on it.
#define DOUBTFUL_SHARE 0.05

enum {
    MOST_NAMES_LISTED = 12
};

static void explain_folded(const struct diagnosis *d, const struct symbol_function *function,
                           uint64_t weight)
{
    struct buffer names = {0};
    struct interner listed = {0};
    for (size_t i = 0; i < function->member_count; i++) {
        size_t known = listed.keys.count;
        const char *name = function->members[i].short_name;
        if (intern_text(&listed, name) == known && known < MOST_NAMES_LISTED)
            buffer_printf(&names, "%s%s", known ? ", " : "", name);
    }
    if (listed.keys.count > MOST_NAMES_LISTED)
        buffer_printf(&names, " and %zu more", listed.keys.count - MOST_NAMES_LISTED);
    diagnosis_add(d, d->notes,
                  "Names joined by | are identical functions that the linker or compiler folded "
                  "into one, such as %s (%s). Any of them may have run, and lines are those of "
                  "one. To keep them apart, link without --icf and compile with -fno-ipa-icf or "
                  "without -fmerge-functions.",
                  buffer_text(&names), format_percent(weight, d->profile->total.weight).text);
    buffer_free(&names);
    interner_free(&listed);
}

// Instances of one template have one short name, which is true whichever of them ran.
static bool shows_several_names(const struct profile_function *function)
{
    const struct symbol_function *source = function->source;
    return source->member_count && !source->is_ambiguous &&
           strcmp(function->name, source->members->short_name) != 0;
}

static void note_folded_code(const struct diagnosis *d, const uint64_t *weights)
{
    const struct symbol_function *heaviest = NULL;
    uint64_t most = 0;
    for (size_t i = 0; i < d->profile->functions.count; i++) {
        const struct profile_function *function = &d->profile->functions.items[i];
        if (function->source && weights[i] > most && shows_several_names(function)) {
            heaviest = function->source;
            most = weights[i];
        }
    }
    if (heaviest && share_of(most, d->profile->total.weight) >= NOTABLE_SHARE)
        explain_folded(d, heaviest, most);
}

static void note_doubts(const struct diagnosis *d, const uint64_t *weights)
{
    struct buffer doubts = {0};
    bool lacks_debug_info = false;
    for (size_t i = 0; i < d->profile->functions.count; i++) {
        const struct profile_function *function = &d->profile->functions.items[i];
        if (!function->source || !function->source->possible_twins ||
            share_of(weights[i], d->profile->total.weight) < DOUBTFUL_SHARE)
            continue;
        buffer_printf(&doubts, "%s%s may also stand for %s", doubts.size ? "; " : "",
                      function->label, function->source->possible_twins);
        lacks_debug_info |= !*function->file;
    }
    if (doubts.size)
        diagnosis_add(d, d->notes,
                      "%s. Those have no code of their own, or only a jump, so the compiler may "
                      "have folded identical functions into one. %s",
                      doubts.data,
                      lacks_debug_info ? "Debug info tells a wrapper from folded code."
                                       : "With gcc, -fno-ipa-icf keeps them apart.");
    buffer_free(&doubts);
}

void diagnose_folding(const struct diagnosis *d)
{
    const struct profile *profile = d->profile;
    uint64_t *weights = mem_alloc(profile->functions.count + 1, sizeof *weights);
    // What is inlined into a function is its code too.
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        const struct profile_frame *frame = profile_leaf(profile, row->stack);
        do
            weights[frame->function] += row->amount.weight;
        while (frame++->is_inlined);
    }
    note_folded_code(d, weights);
    note_doubts(d, weights);
    free(weights);
}
