#include "store/async_stacks.h"

#include "unit.h"

#include <pthread.h>

enum {
    DEPTH = 8,
    POOL_SIZE = 4096,
};

// The stack's frames count up from `seed`, which is its function too.
static uint64_t add(uint64_t seed)
{
    frame_t frames[DEPTH];
    for (unsigned i = 0; i < DEPTH; i++)
        frames[i] = seed + i;
    return async_stacks_add(frames, DEPTH, seed);
}

static bool holds(uint64_t handle, uint64_t seed)
{
    frame_t frames[ASYNC_MAX_FRAMES];
    uintptr_t function;
    bool is_right =
        async_stacks_read(handle, frames, ASYNC_MAX_FRAMES, &function) == DEPTH && function == seed;
    for (unsigned i = 0; i < DEPTH; i++)
        is_right = is_right && frames[i] == seed + i;
    return is_right;
}

TEST(a_stack_reads_back_up_to_the_limit)
{
    frame_t frames[3] = {0};
    uint64_t handle = add(100);
    ck_assert(holds(handle, 100));
    ck_assert_uint_eq(async_stacks_read(handle, frames, 2, NULL), 2);
    ck_assert(frames[1] == 101 && frames[2] == 0);
}

TEST(equal_stacks_share_an_entry_until_the_last_is_released)
{
    uint64_t handle = add(100);
    for (int i = 1; i < 10 * POOL_SIZE; i++)
        ck_assert_uint_eq(add(100), handle);
    for (int i = 1; i < 10 * POOL_SIZE; i++)
        async_stacks_release(handle);
    ck_assert(async_stacks_retain(handle));
    async_stacks_release(handle);
    async_stacks_release(handle);
    ck_assert(!async_stacks_retain(handle));
}

TEST(the_function_tells_equal_stacks_apart)
{
    frame_t frame = 1;
    ck_assert_uint_ne(async_stacks_add(&frame, 1, 7), async_stacks_add(&frame, 1, 8));
}

TEST(a_stale_handle_cannot_touch_the_entrys_next_stack)
{
    uint64_t stale = add(100);
    async_stacks_release(stale);
    uint64_t fresh = add(100);
    async_stacks_release(stale);

    ck_assert(!holds(stale, 100) && !async_stacks_retain(stale));
    ck_assert(holds(fresh, 100) && async_stacks_retain(fresh));
}

// Before there is a pool, and after.
TEST_LOOP(made_up_handles_are_refused, 2)
{
    const uint64_t handles[] = {0, 1, 1ULL << 32, 1ULL << 32 | POOL_SIZE, UINT64_MAX};
    frame_t frame;
    if (_i)
        add(100);
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) {
        async_stacks_release(handles[i]);
        ck_assert(!async_stacks_retain(handles[i]));
        ck_assert_uint_eq(async_stacks_read(handles[i], &frame, 1, NULL), 0);
    }
}

TEST(a_full_pool_refuses_new_stacks_and_keeps_the_old)
{
    static uint64_t handles[4 * POOL_SIZE];
    unsigned held = 0;
    for (unsigned i = 0; i < 4 * POOL_SIZE; i++) {
        handles[i] = add(i);
        held += handles[i] != 0;
        ck_assert(handles[i] || i > POOL_SIZE / 2);
    }
    ck_assert_uint_eq(held, POOL_SIZE);
    for (unsigned i = 0; i < 4 * POOL_SIZE; i++) {
        ck_assert(!handles[i] || holds(handles[i], i));
        async_stacks_release(handles[i]);
    }
    ck_assert(holds(add(1 << 20), 1 << 20));
}

// Returns NULL if every stack was right while it was held.
static void *churn(void *unused)
{
    for (unsigned i = 0; i < 100000; i++) {
        uint64_t handle = add(i % 3);
        if (!holds(handle, i % 3))
            return (void *)1;
        async_stacks_release(handle);
    }
    return unused;
}

TEST(threads_that_race_keep_their_stacks)
{
    pthread_t threads[4];
    void *failure;
    for (int i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, churn, NULL), 0);
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], &failure);
        ck_assert_ptr_null(failure);
    }
}
