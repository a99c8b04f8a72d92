// Threads that race on the lock-free tables. ThreadSanitizer judges their ordering, which neither
// x86-64 nor an emulator on it would show to be wrong.
#include "events/lock_queues.h"
#include "os/syscall.h"
#include "store/generated.h"
#include "store/launches.h"
#include "store/sources.h"
#include "unit.h"
#include "unwind/lookup.h"
#include "unwind/modules.h"
#include "unwind/recipe.h"
#include "unwinder.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum {
    THREADS = 4,
    ROUNDS = 2000,
};

// Check's own assertions take a lock, which would order the threads.
static atomic_uint failures;
#define EXPECT(condition) ((condition) ? 0 : failures++)

struct racer {
    pthread_t thread;
    void (*step)(unsigned racer, unsigned round);
    unsigned number;
};

static void *run(void *argument)
{
    const struct racer *racer = argument;
    for (unsigned round = 0; round < ROUNDS; round++)
        racer->step(racer->number, round);
    return NULL;
}

static void race(void (*step)(unsigned racer, unsigned round))
{
    struct racer racers[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        racers[i] = (struct racer){.step = step, .number = i};
        ck_assert_int_eq(pthread_create(&racers[i].thread, NULL, run, &racers[i]), 0);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(racers[i].thread, NULL);
    ck_assert_uint_eq(failures, 0);
}

static void intern_source(unsigned racer, unsigned round)
{
    char text[16];
    (void)racer;
    snprintf(text, sizeof text, "f%u", round);
    struct bytes kept = sources_text(sources_intern_text(bytes_of_text(text)));
    EXPECT(kept.size == strlen(text) && memcmp(kept.data, text, kept.size) == 0);
}

TEST(a_source_reads_back_whoever_added_it)
{
    ck_assert(sources_begin());
    race(intern_source);
}

static void add_recipe(unsigned racer, unsigned round)
{
    struct recipe recipe;
    (void)racer;
    memset(&recipe, 0, sizeof recipe);
    recipe.registers[ARCH_REGISTER_SP].offsets[0] = (int32_t)(round / 4);
    const struct recipe *kept = recipe_of(rule_make(RULE_COMPLEX, recipes_add(&recipe)));
    EXPECT(kept && kept->registers[ARCH_REGISTER_SP].offsets[0] == (int32_t)(round / 4));
}

TEST(a_recipe_reads_back_whoever_added_it)
{
    race(add_recipe);
}

// One thread finds the rules. The others have only the cache to learn of their module from.
static void use_rule(unsigned racer, unsigned round)
{
    static const uintptr_t functions[] = {(uintptr_t)getppid, (uintptr_t)use_rule};
    uintptr_t address = functions[round % 2];
    rule_t rule = 0;
    if (racer == 0)
        rule = lookup_rule(address, true, false);
    while (racer && !rule_cache_find(address, true, &rule))
        sched_yield();
    EXPECT(modules_use(frame_module(rule)) <= address);
}

TEST(a_cached_rule_comes_with_its_module)
{
    unwinder_set_up();
    race(use_rule);
}

static void find_module(unsigned racer, unsigned round)
{
    if (racer == 0 && round % 16 == 0) {
        modules_begin_unload();
        modules_end_unload();
    }
    uintptr_t address = round % 2 ? (uintptr_t)getppid : (uintptr_t)find_module;
    EXPECT(modules_code_frame(FRAME_EXACT, address));
}

TEST(modules_are_found_while_others_are_unloaded)
{
    unwinder_set_up();
    race(find_module);
}

// Code is named by its size, so a torn node would show.
static void name_code(unsigned racer, unsigned round)
{
    const uintptr_t start = 0x10000000;
    if (racer < 2) {
        uintptr_t shift = round % 2 * 16UL;
        generated_add((struct range){start - shift, start + 64},
                      bytes_of_text(shift ? "long" : "short"), false);
        return;
    }
    frame_t frame = generated_name(frame_make(FRAME_EXACT, 0, start));
    if (frame_is_generated(frame)) {
        struct generated_place place = frame_generated_place(frame);
        EXPECT(sources_text(sources_line(place.line).name).size ==
               strlen(place.offset ? "long" : "short"));
    }
}

TEST(generated_code_keeps_its_own_name_while_it_is_replaced)
{
    unwinder_set_up();
    ck_assert(generated_begin());
    race(name_code);
}

static void wait_for_lock(unsigned racer, unsigned round)
{
    uintptr_t lock = 0x1000 + 64 * (round % 3);
    struct lock_queue *queue = lock_queue_join(lock, LOCK_KIND_MUTEX, 64);
    EXPECT(!queue || queue->lock == lock);
    if (queue && racer == 0)
        EXPECT(lock_queue_release(queue, 64) == 0);
    if (queue)
        lock_queue_leave(queue, 64);
}

TEST(every_waiter_leaves_its_queue_again)
{
    race(wait_for_lock);
    for (uintptr_t lock = 0x1000; lock < 0x1100; lock += 64)
        ck_assert_ptr_null(lock_queue_find(lock));
}

static void check_launch(const struct record *record)
{
    EXPECT(record->launch.path.size == 4 && record->launch.path.data[0] == '/');
}

static void note_launch(unsigned racer, unsigned round)
{
    char path[16];
    snprintf(path, sizeof path, "/%03u", round / 16);
    struct launch_record record = {.path = bytes_of_text(path), .obstacle = 1};
    struct loan *note = racer ? launches_note(&record, (pid_t)racer) : NULL;
    if (note)
        loan_end(note, LOAN_LAPSED);
    if (racer == 0)
        launches_take_due(check_launch);
}

TEST(a_launch_is_whole_once_its_loan_has_lapsed)
{
    race(note_launch);
    launches_take_due(check_launch);
    ck_assert_uint_eq(failures, 0);
}
