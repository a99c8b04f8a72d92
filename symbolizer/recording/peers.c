#include "recording/peers.h"

// All that a row still learns from its thread.
struct kinship {
    uint64_t requested_hz; // for the variance of spans
    uint32_t image, routine, creation_stack;
    uint32_t is_selected;
};

static bool is_sleep(const struct sample *sample)
{
    return sample->event == EVENT_WALL && sample->state == STATE_BLOCKED;
}

// A lock without a variable or an origin is named after its process, and a sleep may be a parent's.
static bool needs_image(const struct needs *needs, const struct sample *sample)
{
    unsigned event = sample->event;
    bool has_lock = false;
    for (size_t i = 0; i < MAX_DETAILS && event < EVENT_COUNT; i++)
        has_lock |= sample_events[event].details[i].kind == DETAIL_LOCK;
    return needs_trait(needs, TRAIT_PROCESS) || is_sleep(sample) ||
           (has_lock && needs_trait(needs, TRAIT_DETAILS));
}

static uint32_t find_first(struct peers *peers, const struct reading *reading)
{
    const struct thread *thread = &peers->catalog->threads.items[reading->thread];
    unsigned event = reading->sample->event;
    struct kinship kinship = {
        .requested_hz = reading->process->requested_hz,
        .image = needs_image(peers->needs, reading->sample) ? reading->image : NO_INDEX,
        .routine = event == EVENT_CPU && !peers->is_replay ? thread->routine : NO_INDEX,
        .creation_stack = peers->selection->creation_stacks ? thread->creation_stack : 0,
        .is_selected = selection_takes_thread(peers->selection, peers->catalog, reading->thread),
    };
    uint32_t index = intern(&peers->kinships, &kinship, sizeof kinship);
    if (index == peers->firsts.count)
        array_push(&peers->firsts, reading->thread);
    return peers->firsts.items[index];
}

static bool is_described(const struct catalog *catalog, const struct reading *reading)
{
    return catalog->threads.items[reading->thread].has_record &&
           catalog->images.items[reading->image].has_record;
}

uint32_t peers_first(struct peers *peers, const struct reading *reading)
{
    if (needs_trait(peers->needs, TRAIT_THREAD))
        return reading->thread;
    if (!peers->is_replay &&
        (reading->weighing.pool != POOL_NONE || peers->selection->threads.count ||
         !is_described(peers->catalog, reading)))
        return NO_INDEX;
    if (reading->thread + 1 != peers->last_thread || reading->sample->event != peers->last_event ||
        is_sleep(reading->sample) != peers->was_sleep) {
        peers->was_sleep = is_sleep(reading->sample);
        peers->last_thread = reading->thread + 1;
        peers->last_event = reading->sample->event;
        peers->last_first = find_first(peers, reading);
    }
    return peers->last_first;
}

void peers_free(struct peers *peers)
{
    interner_free(&peers->kinships);
    array_free(&peers->firsts);
}
