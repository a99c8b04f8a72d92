#include "recording/curve.h"

#include <stdbool.h>

enum {
    MOST_STEPS = 1 << 22,
    THIN_STRETCHES = 1 << 17,
};

static int compare_dates(const void *left, const void *right)
{
    const struct curve_step *a = left, *b = right;
    return COMPARE(a->date, b->date);
}

static void sort(struct curve *curve)
{
    for (size_t i = curve->sorted ? curve->sorted : 1; i < curve->steps.count; i++)
        if (curve->steps.items[i].date < curve->steps.items[i - 1].date) {
            array_sort(&curve->steps, compare_dates);
            break;
        }
    curve->sorted = curve->steps.count;
}

// Each short stretch keeps two steps: up to its highest point, and from there to its end.
static void thin_out(struct curve *curve)
{
    sort(curve);
    struct curve_step *steps = curve->steps.items;
    size_t count = curve->steps.count, kept = 0;
    uint64_t width = (steps[count - 1].date - steps[0].date) / THIN_STRETCHES;
    for (size_t i = 0; i < count;) {
        struct curve_step top = {0}, end = {0};
        bool has_top = false;
        for (uint64_t first = steps[i].date; i < count && steps[i].date - first <= width; i++) {
            end = (struct curve_step){steps[i].date, end.change + steps[i].change};
            bool is_whole = i + 1 == count || steps[i + 1].date != end.date;
            if (is_whole && (!has_top || (int64_t)end.change > (int64_t)top.change))
                top = end;
            has_top |= is_whole;
        }
        steps[kept++] = top;
        if (end.date != top.date)
            steps[kept++] = (struct curve_step){end.date, end.change - top.change};
    }
    curve->sorted = curve->steps.count = kept;
}

void curve_add(struct curve *curve, uint64_t date, uint64_t change)
{
    if (curve->steps.count == MOST_STEPS)
        thin_out(curve);
    if (change)
        array_push(&curve->steps, ((struct curve_step){date, change}));
}

// Takes all steps up to `date`, and returns that of the next.
static uint64_t advance(struct curve *const *curves, size_t *places, size_t count, uint64_t date,
                        uint64_t *sum)
{
    uint64_t next = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        const struct curve_step *steps = curves[i]->steps.items;
        for (; places[i] < curves[i]->steps.count && steps[places[i]].date <= date; places[i]++)
            *sum += steps[places[i]].change;
        if (places[i] < curves[i]->steps.count && steps[places[i]].date < next)
            next = steps[places[i]].date;
    }
    return next;
}

struct curve_outline curve_outline(struct curve *const *curves, size_t count, uint64_t from,
                                   uint64_t to)
{
    struct curve_outline outline = {.peak_date = from};
    size_t *places = mem_alloc(count, sizeof *places);
    for (size_t i = 0; i < count; i++)
        sort(curves[i]);
    uint64_t sum = 0, width = (to - from) / CURVE_COLUMNS + 1;
    for (uint64_t date = from, next; date <= to && date != UINT64_MAX; date = next) {
        next = advance(curves, places, count, date, &sum);
        // Where records are lost, more may end than began.
        outline.last = (int64_t)sum > 0 ? sum : 0;
        if (outline.last > outline.peak) {
            outline.peak = outline.last;
            outline.peak_date = date;
        }
        uint64_t last_column = next > to ? CURVE_COLUMNS - 1 : (next - 1 - from) / width;
        for (uint64_t column = (date - from) / width; column <= last_column; column++)
            if (outline.last > outline.columns[column])
                outline.columns[column] = outline.last;
    }
    free(places);
    return outline;
}
