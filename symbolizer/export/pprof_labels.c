#include "export/pprof_labels.h"

#include "base/intern.h"
#include "base/text.h"

enum {
    LABEL_STATE = 4,
    LABEL_DETAIL,
};

struct combination {
    uint64_t weight;
    uint32_t number;
};

static struct pprof_labels full_labels(const struct profile *profile, const struct profile_row *row)
{
    const struct profile_thread *thread = &profile->threads.items[row->thread];
    const char *detail = profile_event_source(profile->event)->details[0].name;
    return (struct pprof_labels){{
        {"process", profile->processes.items[thread->process].name},
        {"thread", thread->name},
        {"tag", profile->names.items[row->tag]},
        {"vm_tag", profile->names.items[row->vm_tag]},
        [LABEL_STATE] = {"state", sample_state_name(row->state)},
        [LABEL_DETAIL] = {detail ? detail : "", profile->names.items[row->details[0]]},
    }};
}

// A lock outside any module is named by its address and pid, which are new in every run.
static struct pprof_labels lasting_labels(const struct profile *profile, size_t row)
{
    struct pprof_labels labels = full_labels(profile, &profile->rows.items[row]);
    if (profile_event_source(profile->event)->details[0].kind == DETAIL_VARIABLE &&
        text_starts_with(labels.items[LABEL_DETAIL].text, "0x"))
        labels.items[LABEL_DETAIL].text = "[heap]";
    return labels;
}

struct pprof_labels pprof_labels_of(const struct profile *profile, size_t row,
                                    const struct pprof_series *series)
{
    if (!series)
        return full_labels(profile, &profile->rows.items[row]);
    struct pprof_labels labels = lasting_labels(profile, row);
    for (size_t i = 0; series->is_minor[row] && i < PPROF_LABEL_COUNT; i++)
        if (i != LABEL_STATE && *labels.items[i].text)
            labels.items[i].text = "[other]";
    return labels;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct combination *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->number, b->number);
}

struct pprof_series pprof_series_choose(const struct profile *profile)
{
    struct interner texts = {0}, keys = {0};
    ARRAY(struct combination) combinations = {0};
    ARRAY(uint32_t) number_of_row = {0};
    for (size_t row = 0; row < profile->rows.count; row++) {
        struct pprof_labels labels = lasting_labels(profile, row);
        uint32_t key[PPROF_LABEL_COUNT];
        for (size_t i = 0; i < PPROF_LABEL_COUNT; i++)
            key[i] = intern_text(&texts, labels.items[i].text);
        uint32_t number = intern(&keys, key, sizeof key);
        array_extend_to(&combinations, (size_t)number + 1);
        combinations.items[number].number = number;
        combinations.items[number].weight += profile->rows.items[row].amount.weight;
        array_push(&number_of_row, number);
    }
    array_sort(&combinations, heaviest_first);

    struct pprof_series series = {.is_minor = mem_alloc(profile->rows.count + 1, sizeof(bool))};
    bool *is_minor = mem_alloc(combinations.count + 1, sizeof *is_minor);
    for (size_t i = PPROF_MAX_SERIES; i < combinations.count; i++, series.minor_count++)
        is_minor[combinations.items[i].number] = true;
    for (size_t row = 0; row < number_of_row.count; row++)
        series.is_minor[row] = is_minor[number_of_row.items[row]];
    free(is_minor);
    array_free(&number_of_row);
    array_free(&combinations);
    interner_free(&keys);
    interner_free(&texts);
    return series;
}

void pprof_series_free(struct pprof_series *series)
{
    free(series->is_minor);
}
