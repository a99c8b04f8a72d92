#include "views/lookup.h"

#include "base/nearest.h"
#include "views/ranking.h"

#include <string.h>

enum {
    MOST_ALTERNATIVES = 3
};

// Better matches are greater.
enum match {
    MATCH_NONE,
    MATCH_CUT,
    MATCH_UNQUALIFIED,
    MATCH_NAME,
    MATCH_LABEL,
};

static bool matches_after(const char *separator, const char *name, const char *typed)
{
    size_t length = strlen(name), end_length = strlen(separator) + strlen(typed);
    return length > end_length && text_ends_with(name, typed) &&
           text_starts_with(name + length - end_length, separator);
}

static bool matches_unqualified(const struct profile_function *function, const char *typed)
{
    if (!function->is_scripted)
        return matches_after("::", function->name, typed);
    return matches_after(".", function->linkage_name, typed) ||
           matches_after(".", function->name, typed);
}

static bool matches_cut(const char *name, const char *typed)
{
    size_t before = text_starts_with(typed, "..") ? 2 : 0;
    size_t after = text_ends_with(typed + before, "..") ? 2 : 0;
    if (!before && !after)
        return false;
    char *kept = mem_strndup(typed + before, strlen(typed) - before - after);
    bool matches = before && after ? strstr(name, kept) != NULL
                                   : (before ? text_ends_with : text_starts_with)(name, kept);
    free(kept);
    return matches;
}

static enum match match_of(const struct profile_function *function, const char *typed)
{
    if (strcmp(function->label, typed) == 0)
        return MATCH_LABEL;
    if (strcmp(function->name, typed) == 0 || strcmp(function->full_name, typed) == 0 ||
        strcmp(function->linkage_name, typed) == 0)
        return MATCH_NAME;
    if (matches_unqualified(function, typed))
        return MATCH_UNQUALIFIED;
    for (size_t i = 0; function->source && i < function->source->member_count; i++) {
        const struct function_names *member = &function->source->members[i];
        if (strcmp(member->short_name, typed) == 0 || strcmp(member->name, typed) == 0 ||
            strcmp(member->linkage_name, typed) == 0)
            return MATCH_NAME;
        if (matches_after("::", member->short_name, typed))
            return MATCH_UNQUALIFIED;
    }
    return matches_cut(function->label, typed) ? MATCH_CUT : MATCH_NONE;
}

// Keeps the best matches, in their order.
static void keep_matches(const struct profile *profile, const char *typed, struct ranking *ranking)
{
    enum match best = MATCH_CUT;
    size_t kept = 0;
    for (size_t i = 0; i < ranking->count; i++) {
        enum match match = match_of(&profile->functions.items[ranking->items[i].id], typed);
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
    struct view_options by_total = {
        .by = BY_FUNCTION, .sort_by_total = true, .hide_inlined = options->hide_inlined};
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
