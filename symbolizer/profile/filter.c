#include "profile/filter.h"

#include "base/nearest.h"

#include <fnmatch.h>
#include <inttypes.h>

enum verdict {
    KNOWN = 1 << 0,
    ACCEPTED = 1 << 1,
    FOCUSED = 1 << 2,
    IGNORED = 1 << 3,
};

static bool compile_all(struct filter *filter, const struct text_list *texts, struct error *err)
{
    for (size_t i = 0; i < texts->count; i++) {
        regex_t *pattern = &filter->patterns.items[filter->patterns.count];
        if (regcomp(pattern, texts->items[i], REG_EXTENDED | REG_NOSUB) != 0)
            return error_set(err, "bad regular expression '%s'", texts->items[i]);
        filter->patterns.count++;
    }
    return true;
}

bool filter_init(struct filter *filter, const struct selection *selection, struct catalog *catalog,
                 struct error *err)
{
    *filter = (struct filter){.selection = selection, .catalog = catalog};
    array_reserve(&filter->patterns, selection->focus.count + selection->ignore.count + 1);
    if (compile_all(filter, &selection->focus, err) && compile_all(filter, &selection->ignore, err))
        return true;
    filter_free(filter);
    return false;
}

void filter_free(struct filter *filter)
{
    for (size_t i = 0; i < filter->patterns.count; i++)
        regfree(&filter->patterns.items[i]);
    array_free(&filter->patterns);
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

// A name with brackets or backslashes in it can be given as it is.
static bool name_matches(const char *wanted, const char *name)
{
    return strcmp(wanted, name) == 0 || (*name && fnmatch(wanted, name, 0) == 0);
}

static bool thread_matches(const char *wanted, const struct thread *thread)
{
    char tid[24];
    snprintf(tid, sizeof tid, "%" PRIu64, thread->tid);
    return strcmp(wanted, tid) == 0 || name_matches(wanted, thread->name);
}

static bool judge_thread(const struct filter *filter, const struct thread *thread)
{
    const struct selection *selection = filter->selection;
    bool has_pid = selection->pids.count == 0, has_thread = selection->threads.count == 0;
    for (size_t i = 0; i < selection->pids.count; i++)
        has_pid |=
            selection->pids.items[i] == filter->catalog->images.items[thread->image].record.pid;
    for (size_t i = 0; i < selection->threads.count; i++)
        has_thread |= thread_matches(selection->threads.items[i], thread);
    return has_pid && has_thread;
}

static bool accepts_thread(struct filter *filter, uint32_t thread)
{
    uint8_t *verdict = verdict_at(&filter->threads, thread);
    if (!*verdict)
        *verdict = judge_thread(filter, &filter->catalog->threads.items[thread]) ? ACCEPTED : KNOWN;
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

bool filter_accepts_labels(struct filter *filter, uint32_t thread, uint32_t tag, uint32_t vm_tag,
                           unsigned state)
{
    const struct selection *selection = filter->selection;
    return (selection->states == 0 || selection->states >> state & 1) &&
           accepts_thread(filter, thread) &&
           accepts_name(filter, &selection->tags, &filter->tags, tag) &&
           accepts_name(filter, &selection->vm_tags, &filter->vm_tags, vm_tag);
}

static uint8_t judge_name(const struct filter *filter, const char *name)
{
    uint8_t verdict = KNOWN;
    for (size_t i = 0; i < filter->patterns.count; i++)
        if (regexec(&filter->patterns.items[i], name, 0, NULL, 0) == 0)
            verdict |= i < filter->selection->focus.count ? FOCUSED : IGNORED;
    return verdict;
}

// Folded code answers to each of its names.
static uint8_t judge_function(const struct filter *filter, const struct symbol_function *function)
{
    bool is_full = filter->selection->full_names;
    uint8_t verdict = judge_name(filter, is_full ? function->name : function->short_name);
    for (uint32_t i = 0; i < function->member_count; i++)
        verdict |= judge_name(filter, is_full ? function->members[i].name
                                              : function->members[i].short_name);
    return verdict;
}

// A pattern sees the name that is shown, so that a template argument does not match by surprise.
static uint8_t judge_site(struct filter *filter, uint32_t index)
{
    const struct site *site = &filter->catalog->sites.items[index];
    if (!site->module)
        return judge_name(filter, marker_name(site->frame));
    struct symbol_chain chain = catalog_resolve(filter->catalog, index);
    uint8_t all = 0;
    for (uint32_t i = 0; i < chain.count; i++) {
        const struct symbol_function *function = chain.frames[i].function;
        uint8_t *verdict = verdict_at(&filter->functions, function->id);
        if (!*verdict)
            *verdict = judge_function(filter, function);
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
        bool found = false;
        for (uint32_t name = 1; name < names->keys.count; name++) {
            found |= name_matches(nearest.typed, interner_text(names, name));
            nearest_consider(&nearest, interner_text(names, name));
        }
        if (!found)
            explain_miss("tag", &nearest, out);
    }
}

void filter_explain_misses(const struct selection *selection, const struct catalog *catalog,
                           struct buffer *out)
{
    for (size_t i = 0; i < selection->pids.count; i++) {
        bool found = false;
        for (size_t k = 0; k < catalog->images.count; k++)
            found |= catalog->images.items[k].record.pid == selection->pids.items[i];
        if (!found)
            buffer_printf(out, " The dump has no process %" PRIu64 "; 'sampler info' lists them.",
                          selection->pids.items[i]);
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
