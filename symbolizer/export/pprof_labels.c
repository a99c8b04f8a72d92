#include "export/pprof_labels.h"

#include "base/intern.h"
#include "base/text.h"

struct combination {
    uint64_t weight;
    uint32_t number;
};

static const char *text_of(const struct dimension *dimension, const struct profile *profile,
                           size_t row)
{
    uint32_t id = dimension_of_row(dimension, profile, &profile->rows.items[row]);
    return (dimension->pprof_text ? dimension->pprof_text : dimension->text)(profile, id);
}

// A lock without a variable or an origin is named by its address and pid, which are new in every
// run.
static const char *lasting_text_of(const struct dimension *dimension, const struct profile *profile,
                                   size_t row)
{
    const char *text = text_of(dimension, profile, row);
    const struct detail_type *detail = dimension_detail(dimension, profile->event);
    return detail && detail->kind == DETAIL_LOCK && text_starts_with(text, "0x") ? "[heap]" : text;
}

struct pprof_label pprof_label_of(const struct dimension *dimension, const struct profile *profile,
                                  size_t row, const struct pprof_series *series)
{
    struct pprof_label label = {dimension->pprof_key ? dimension->pprof_key : dimension->name,
                                (series ? lasting_text_of : text_of)(dimension, profile, row)};
    if (series && series->is_minor[row] && !dimension->is_state && *label.text)
        label.text = "[other]";
    return label;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct combination *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->number, b->number);
}

struct pprof_series pprof_series_choose(const struct profile *profile)
{
    struct dimension_list labels = dimensions_of_samples(profile->event);
    struct interner texts = {0}, keys = {0};
    ARRAY(struct combination) combinations = {0};
    ARRAY(uint32_t) number_of_row = {0};
    for (size_t row = 0; row < profile->rows.count; row++) {
        uint32_t key[MAX_DIMENSIONS];
        for (size_t i = 0; i < labels.count; i++)
            key[i] = intern_text(&texts, lasting_text_of(labels.items[i], profile, row));
        uint32_t number = intern(&keys, key, labels.count * sizeof *key);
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
