#include "views/lookup.h"

#include "base/nearest.h"
#include "profile/name_match.h"
#include "views/ranking.h"

#include <string.h>

enum {
    MOST_ALTERNATIVES = 3
};

// Keeps the best matches, in their order.
static void keep_matches(const struct profile *profile, const char *typed, struct ranking *ranking)
{
    enum name_match best = MATCH_CUT;
    size_t kept = 0;
    for (size_t i = 0; i < ranking->count; i++) {
        enum name_match match =
            name_match_of(&profile->functions.items[ranking->items[i].id], typed);
        if (match > best) {
            best = match;
            kept = 0;
        }
        if (match == best)
            ranking->items[kept++] = ranking->items[i];
    }
    ranking->count = kept;
}

static const char *nearest_name(const struct profile *profile, const struct ranking *ranking,
                                const char *typed)
{
    struct nearest nearest = {.typed = typed};
    const char *best = NULL;
    for (size_t i = 0; i < ranking->count; i++) {
        const struct profile_function *function = &profile->functions.items[ranking->items[i].id];
        const char *name = function->is_scripted ? function->linkage_name : function->name;
        const char *before = nearest.best;
        const char *separator = strrchr(name, function->is_scripted ? '.' : ':');
        nearest_consider(&nearest, name);
        if (separator)
            nearest_consider(&nearest, separator + 1);
        if (nearest.best != before)
            best = name;
    }
    return best;
}

static void name_alternatives(const struct ranking *matches, const char *typed)
{
    print_message("'%s' matches %zu functions; showing the heaviest. Next are:", typed,
                  matches->count);
    for (size_t i = 1; i < matches->count && i <= MOST_ALTERNATIVES; i++)
        print_message("  %s", matches->items[i].name);
}

bool lookup_function(const struct profile *profile, const struct view_options *options,
                     const char *typed, uint32_t *ret, struct error *err)
{
    struct view_options by_total = {.by = BY_FUNCTION,
                                    .sort_by_total = true,
                                    .hide_inlined = options->hide_inlined,
                                    .lists_library_calls = true};
    struct ranking ranking = ranking_build(profile, &by_total);
    struct ranking matches = ranking;
    keep_matches(profile, typed, &matches);
    if (matches.count) {
        *ret = matches.items[0].id;
        if (matches.count > 1)
            name_alternatives(&matches, typed);
    } else {
        const char *nearest = nearest_name(profile, &ranking, typed);
        const char *event = profile_event_name(profile->event);
        if (nearest)
            error_set(err, "no %s sample has a function '%s'; did you mean '%s'?", event, typed,
                      nearest);
        else
            error_set(err,
                      "no %s sample has a function '%s'; 'sampler report --limit 0' lists them",
                      event, typed);
    }
    array_free(&ranking);
    return matches.count > 0;
}
