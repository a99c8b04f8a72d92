#include "unit.h"

#include "events/live_set.h"
#include "random.h"

#include <pthread.h>

enum {
    ADDRESSES = 5000,
    THREADS = 4,
};

// Malloc's spacing, page alignment, and one at which all addresses share a counter of the filter.
static const uintptr_t strides[] = {16, 4096, (uintptr_t)16 * LIVE_FILTER_SIZE};

struct model {
    uintptr_t base, stride;
    uint64_t random, last_id;
    uint64_t ids[ADDRESSES]; // 0 if absent
    unsigned disagreements;
};

static const void *address_of(const struct model *model, size_t index)
{
    return (const void *)(model->base + index * model->stride);
}

// Check's assertions are too slow for this loop, and not for threads.
static void *exercise(void *argument)
{
    struct model *model = argument;
    for (unsigned step = 0; step < 20 * ADDRESSES; step++) {
        size_t index = random_below(&model->random, ADDRESSES);
        const void *address = address_of(model, index);
        uint64_t expected = model->ids[index];
        model->disagreements += expected && !live_set_may_hold(address);
        model->ids[index] = random_below(&model->random, 2) ? ++model->last_id : 0;
        uint64_t found =
            model->ids[index] ? live_set_put(address, model->ids[index]) : live_set_take(address);
        model->disagreements += found != expected;
    }
    return NULL;
}

TEST_LOOP(agrees_with_a_plain_array, sizeof strides / sizeof *strides)
{
    static struct model model;
    model = (struct model){.base = 0x10000, .stride = strides[_i]};
    exercise(&model);
    ck_assert_uint_eq(model.disagreements, 0);
}

TEST(threads_do_not_disturb_each_others_addresses)
{
    static struct model models[THREADS];
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++) {
        models[i] = (struct model){.base = 16 * (i + 1), .stride = 16UL * THREADS, .random = i};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, exercise, &models[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_uint_eq(models[i].disagreements, 0);
    }
}

TEST(filter_forgets_what_was_taken)
{
    const void *address = (const void *)0x1230;
    ck_assert(!live_set_may_hold(address));
    live_set_put(address, 1);
    live_set_put(address, 2);
    ck_assert_uint_eq(live_set_take(address), 2);
    ck_assert(!live_set_may_hold(address));
}

TEST(null_is_never_held)
{
    ck_assert_uint_eq(live_set_take(NULL), 0);
    live_set_put((const void *)strides[2], 1);
    ck_assert_uint_eq(live_set_take(NULL), 0);
}

TEST(fork_child_starts_empty)
{
    const void *address = (const void *)0x1230;
    live_set_put(address, 1);
    live_set_after_fork();
    ck_assert(!live_set_may_hold(address));
    ck_assert_uint_eq(live_set_take(address), 0);
    ck_assert_uint_eq(live_set_put(address, 2), 0);
    ck_assert_uint_eq(live_set_take(address), 2);
}
