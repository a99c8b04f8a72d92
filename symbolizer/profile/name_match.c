#include "profile/name_match.h"

#include "profile/unique_names.h"
#include "symbols/demangle.h"

#include <fnmatch.h>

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

// glibc has a version of each string function for each kind of CPU, and one body for two of them.
static bool matches_variant(const char *name, const char *typed)
{
    static const char variant[] =
        "?(_@(sse|avx|evex|erms|fma|generic|simd|sve|a64fx|mops|neon|thunderx|emag)*|_chk*)?(@*)";
    if (!*typed || typed[strspn(typed, "abcdefghijklmnopqrstuvwxyz0123456789_")] ||
        !strstr(name, text_starts_with(typed, "mem") ? "mem" : typed))
        return false;
    bool is_copy = strcmp(typed, "memcpy") == 0 || strcmp(typed, "memmove") == 0;
    char *pattern = mem_printf("?(__GI_)*(_)?(libc_|ieee754_)%s%s",
                               is_copy && *name == '_' ? "@(memcpy|memmove)" : typed, variant);
    bool matches = fnmatch(pattern, name, FNM_EXTMATCH) == 0;
    free(pattern);
    return matches;
}

// As a program's source spells it. To be freed.
static char *everyday_spelling(const char *name)
{
    static const char *const unspoken[] = {"__cxx11::", "__1::", "_V2::", "basic_"};
    char *plain = shorten_name(name);
    for (size_t i = 0; i < COUNT_OF(unspoken); i++)
        for (char *at = plain; (at = strstr(at, unspoken[i]));)
            memmove(at, at + strlen(unspoken[i]), strlen(at + strlen(unspoken[i])) + 1);
    return plain;
}

static bool matches_standard_name(const char *name, const char *typed)
{
    if (!text_starts_with(name, "std::") || !strstr(typed, "::"))
        return false;
    char *plain = everyday_spelling(name), *wanted = everyday_spelling(typed);
    bool matches = strcmp(plain, wanted) == 0 || matches_after("::", plain, wanted);
    free(plain);
    free(wanted);
    return matches;
}

static bool has_each_part(const char *full_name, char *parts)
{
    bool has_all = true;
    for (const char *part; has_all && (part = strsep(&parts, ","));)
        has_all = strstr(full_name, strchr(part, '#') ? strchr(part, '#') : part + (*part == ' '));
    return has_all;
}

// Which line leads to a function is known only within a profile, so any is taken.
static bool is_place_of(const struct profile_function *function, const char *place)
{
    char *line = mem_printf("%s:%u", function->file, function->line);
    bool matches =
        strcmp(place, function->file) == 0 || matches_after("/", function->file, place) ||
        strcmp(place, line) == 0 || matches_after("/", line, place) ||
        (function->source && strcmp(place, function->source->module->name) == 0) ||
        strcmp(place, destructor_variant(function)) == 0 || text_starts_with(place, "from ");
    free(line);
    return matches;
}

// See unique_names.c for the forms: a name, then "[parts]", "(place)" or both. A label from a
// wider selection must find its function too.
static bool matches_description(const struct profile_function *function, const char *typed)
{
    const char *name = function->is_scripted ? function->linkage_name : function->name;
    if (!text_starts_with(typed, name) || !typed[strlen(name)])
        return false;
    const char *rest = typed + strlen(name), *closing = strrchr(rest, ']');
    bool matches = true;
    if (text_starts_with(rest, " [") && closing) {
        char *parts = mem_strndup(rest + 2, (size_t)(closing - rest) - 2);
        matches = *parts && has_each_part(function->full_name, parts);
        free(parts);
        rest = closing + 1;
    }
    if (!text_starts_with(rest, " (") || !text_ends_with(rest, ")"))
        return matches && !*rest;
    char *place = mem_strndup(rest + 2, strlen(rest) - 3);
    matches &= *place && is_place_of(function, place);
    free(place);
    return matches;
}

static bool matches_number(const struct profile_function *function, const char *typed)
{
    size_t length = strlen(function->name);
    char suffix[16];
    snprintf(suffix, sizeof suffix, " #%u", function->number);
    return function->number && text_starts_with(typed, function->name) &&
           strcmp(typed + length, suffix) == 0;
}

enum name_match name_match_of(const struct profile_function *function, const char *typed)
{
    if (strcmp(function->label, typed) == 0 || matches_number(function, typed))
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
    if (matches_description(function, typed))
        return MATCH_DESCRIBED;
    if (matches_variant(function->name, typed) || matches_standard_name(function->name, typed))
        return MATCH_ALIAS;
    return matches_cut(function->label, typed) ? MATCH_CUT : MATCH_NONE;
}
