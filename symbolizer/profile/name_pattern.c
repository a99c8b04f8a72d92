#include "profile/name_pattern.h"

#include "profile/name_match.h"

#define FLAGS (REG_EXTENDED | REG_NOSUB)

// Brackets that pair up, or a cut that explains why they do not.
static bool looks_like_name(const char *text)
{
    int depth = 0;
    for (const char *at = text; *at && depth >= 0; at++)
        depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    return (depth == 0 && !strchr("*+?", *text) && !strchr(text, '\\')) ||
           text_starts_with(text, "..") || text_ends_with(text, "..");
}

bool name_pattern_check(const char *text, struct error *err)
{
    regex_t expression;
    int code = regcomp(&expression, text, FLAGS);
    if (code == 0)
        regfree(&expression);
    else
        regerror(code, &expression, err->message, sizeof err->message);
    return code == 0 || looks_like_name(text);
}

bool name_pattern_may_be_label(const char *text)
{
    return strpbrk(text, " ()[]{}<>*+") && *text != '^' && !strchr(text, '\\');
}

static bool expression_matches(const struct name_pattern *pattern, const char *name)
{
    return pattern->has_expression && regexec(&pattern->expression, name, 0, NULL, 0) == 0;
}

static void find_label(struct name_pattern *pattern, const struct profile *profile)
{
    enum name_match best = MATCH_CUT;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        enum name_match match = name_match_of(function, pattern->text);
        if (match > best)
            pattern->functions.count = 0;
        if (match < best)
            continue;
        best = match;
        // Words that find their function as an expression too go on finding others.
        pattern->is_label = match > MATCH_CUT && (strpbrk(pattern->text, "()[]{}*+|") ||
                                                  !expression_matches(pattern, function->name));
        if (function->source)
            array_push(&pattern->functions, function->source->id);
    }
}

void name_patterns_add(struct name_patterns *patterns, const struct text_list *texts,
                       const struct profile *labelled)
{
    for (size_t i = 0; i < texts->count; i++) {
        struct name_pattern pattern = {.text = texts->items[i]};
        pattern.has_expression = regcomp(&pattern.expression, pattern.text, FLAGS) == 0;
        if (labelled && name_pattern_may_be_label(pattern.text))
            find_label(&pattern, labelled);
        array_push(patterns, pattern);
    }
}

void name_patterns_free(struct name_patterns *patterns)
{
    for (size_t i = 0; i < patterns->count; i++) {
        if (patterns->items[i].has_expression)
            regfree(&patterns->items[i].expression);
        array_free(&patterns->items[i].functions);
    }
    array_free(patterns);
}

bool name_pattern_matches(const struct name_pattern *pattern,
                          const struct symbol_function *function, bool full_names)
{
    for (size_t i = 0; i < pattern->functions.count; i++)
        if (pattern->functions.items[i] == function->id)
            return true;
    if (pattern->is_label)
        return false;
    const char *shown = full_names ? function->name : function->short_name;
    for (uint32_t i = 0; i < function->member_count; i++)
        if (expression_matches(pattern, full_names ? function->members[i].name
                                                   : function->members[i].short_name))
            return true;
    struct profile_function unlabelled = {.name = shown,
                                          .label = shown,
                                          .full_name = function->name,
                                          .linkage_name = function->linkage_name,
                                          .file = function->file,
                                          .line = function->line,
                                          .is_scripted = function->is_scripted,
                                          .source = function};
    return expression_matches(pattern, shown) ||
           name_match_of(&unlabelled, pattern->text) != MATCH_NONE;
}

bool name_pattern_matches_marker(const struct name_pattern *pattern, const char *name)
{
    return strcmp(pattern->text, name) == 0 ||
           (!pattern->is_label && expression_matches(pattern, name));
}
