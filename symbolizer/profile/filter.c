#include "profile/filter.h"

enum verdict {
    KNOWN = 1 << 0,
    ACCEPTED = 1 << 1,
    FOCUSED = 1 << 2,
    IGNORED = 1 << 3,
};

void filter_init(struct filter *filter, const struct selection *selection, struct catalog *catalog,
                 const struct profile *unfocused)
{
    *filter = (struct filter){.selection = selection, .catalog = catalog};
    name_patterns_add(&filter->patterns, &selection->focus, unfocused);
    name_patterns_add(&filter->patterns, &selection->ignore, unfocused);
}

void filter_free(struct filter *filter)
{
    name_patterns_free(&filter->patterns);
    array_free(&filter->threads);
    array_free(&filter->tags);
    array_free(&filter->vm_tags);
    array_free(&filter->functions);
    array_free(&filter->sites);
}

static uint8_t *verdict_at(struct verdicts *verdicts, size_t index)
{
    if (index >= verdicts->count)
        array_extend_to(verdicts, index + 1);
    return &verdicts->items[index];
}

static bool accepts_thread(struct filter *filter, uint32_t thread)
{
    uint8_t *verdict = verdict_at(&filter->threads, thread);
    if (!*verdict)
        *verdict =
            selection_takes_thread(filter->selection, filter->catalog, thread) ? ACCEPTED : KNOWN;
    return *verdict & ACCEPTED;
}

static bool accepts_name(const struct filter *filter, const struct text_list *wanted,
                         struct verdicts *verdicts, uint32_t name)
{
    if (wanted->count == 0)
        return true;
    uint8_t *verdict = verdict_at(verdicts, name);
    for (size_t i = 0; i < wanted->count && !(*verdict & KNOWN); i++)
        if (name_matches(wanted->items[i], interner_text(&filter->catalog->names, name)))
            *verdict |= ACCEPTED;
    *verdict |= KNOWN;
    return *verdict & ACCEPTED;
}

bool filter_accepts_traits(struct filter *filter, uint32_t thread, uint32_t tag, uint32_t vm_tag,
                           unsigned state)
{
    const struct selection *selection = filter->selection;
    return (selection->states == 0 || selection->states >> state & 1) &&
           accepts_thread(filter, thread) &&
           accepts_name(filter, &selection->tags, &filter->tags, tag) &&
           accepts_name(filter, &selection->vm_tags, &filter->vm_tags, vm_tag);
}

// Takes a function or else a marker's name.
static uint8_t judge(const struct filter *filter, const struct symbol_function *function,
                     const char *marker)
{
    uint8_t verdict = KNOWN;
    for (size_t i = 0; i < filter->patterns.count; i++) {
        const struct name_pattern *pattern = &filter->patterns.items[i];
        if (function ? name_pattern_matches(pattern, function, filter->selection->full_names)
                     : name_pattern_matches_marker(pattern, marker))
            verdict |= i < filter->selection->focus.count ? FOCUSED : IGNORED;
    }
    return verdict;
}

static uint8_t judge_site(struct filter *filter, uint32_t index)
{
    const struct site *site = &filter->catalog->sites.items[index];
    if (!site->module)
        return judge(filter, NULL, marker_name(site->frame));
    struct symbol_chain chain = catalog_resolve(filter->catalog, index);
    uint8_t all = 0;
    for (uint32_t i = 0; i < chain.count; i++) {
        const struct symbol_function *function = chain.frames[i].function;
        uint8_t *verdict = verdict_at(&filter->functions, function->id);
        if (!*verdict)
            *verdict = judge(filter, function, NULL);
        all |= *verdict;
    }
    return all;
}

bool filter_accepts_stack(struct filter *filter, const struct id_list *sites)
{
    uint8_t all = filter->selection->focus.count ? 0 : FOCUSED;
    for (size_t i = 0; i < sites->count && filter->patterns.count; i++) {
        uint8_t *verdict = verdict_at(&filter->sites, sites->items[i]);
        if (!*verdict)
            *verdict = judge_site(filter, sites->items[i]);
        all |= *verdict;
    }
    return (all & (FOCUSED | IGNORED)) == FOCUSED;
}
