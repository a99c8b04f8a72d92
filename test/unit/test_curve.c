#include "random.h"
#include "recording/curve.h"
#include "unit.h"

static struct curve_outline outline_of(struct curve *curve, uint64_t from, uint64_t to)
{
    struct curve_outline outline = curve_outline(&curve, 1, from, to);
    array_free(&curve->steps);
    return outline;
}

TEST(steps_may_come_in_any_order)
{
    struct curve curve = {0};
    curve_add(&curve, 300, -70ULL);
    curve_add(&curve, 200, 50);
    curve_add(&curve, 100, 30);
    curve_add(&curve, 900, 500);
    struct curve_outline outline = outline_of(&curve, 0, 479);
    ck_assert_uint_eq(outline.peak, 80);
    ck_assert_uint_eq(outline.peak_date, 200);
    ck_assert_uint_eq(outline.last, 10);
    for (size_t i = 0; i < CURVE_COLUMNS; i++)
        ck_assert_uint_eq(outline.columns[i], i < 10 ? 0 : i < 20 ? 30 : i < 30 ? 80 : 10);
}

TEST(steps_of_one_date_are_one_step)
{
    struct curve curve = {0};
    curve_add(&curve, 5, 1000);
    curve_add(&curve, 5, -990ULL);
    ck_assert_uint_eq(outline_of(&curve, 0, 9).peak, 10);
}

TEST(curves_peak_together_when_their_sum_does)
{
    struct curve a = {0}, b = {0};
    curve_add(&a, 1, 30);
    curve_add(&a, 2, -10ULL);
    curve_add(&b, 3, 25);
    curve_add(&a, 4, -20ULL);
    struct curve_outline sum = curve_outline((struct curve *[]){&a, &b}, 2, 0, 9);
    ck_assert_uint_eq(sum.peak, 45);
    ck_assert_uint_eq(sum.peak_date, 3);
    array_free(&a.steps);
    array_free(&b.steps);
}

TEST(a_long_curve_is_thinned_and_keeps_its_peak)
{
    struct curve curve = {0};
    uint64_t random = 1, size = 0, peak = 0, peak_date = 0, date = 1;
    for (; date < 9000000; date++) {
        uint64_t next = random_below(&random, date < 4000000 ? 1000000000 : 1000);
        curve_add(&curve, date, next - size);
        size = next;
        peak_date = size > peak ? date : peak_date;
        peak = size > peak ? size : peak;
    }
    ck_assert_uint_lt(curve.steps.count, date / 2);
    struct curve_outline outline = outline_of(&curve, 0, date);
    ck_assert_uint_eq(outline.peak, peak);
    ck_assert_uint_eq(outline.peak_date, peak_date);
    ck_assert_uint_eq(outline.last, size);
}
