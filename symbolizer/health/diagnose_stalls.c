#include "health/parts.h"
#include "recording/machinery.h"

#include "recording/locks.h"

#include <inttypes.h>

// A wait that was going on at the end says little unless it had lasted so long.
#define LONG_WAIT_NS (500 * NS_PER_MS)

enum {
    MOST_DEADLOCKS_NAMED = 3,
    FRAMES_NAMED = 2,
};

struct waiter {
    const struct stall *stall;
    uint32_t next;  // a waiter that holds its lock, or NO_INDEX
    uint32_t visit; // the search that came by, from 1
    bool is_deadlocked;
};

struct graph {
    const struct diagnosis *d;
    struct catalog *catalog;
    ARRAY(struct waiter) waiters;
    struct map by_tid; // an index plus one
};

// A shared lock may be held in another process of the run.
static uint64_t *slot_of(struct graph *graph, const struct stall *near, uint64_t tid)
{
    const struct image *image = &graph->catalog->images.items[near->image];
    return map_at(&graph->by_tid, tid ^ image->record.pid_namespace << 32, image->run);
}

static void find_waiters(struct graph *graph)
{
    const struct recording *recording = graph->d->recording;
    for (size_t i = 0; i < recording->stalls.all.count; i++) {
        const struct stall *stall = &recording->stalls.all.items[i];
        if (!stall_goes_on(stall, &recording->tally) ||
            !selection_takes_image(recording->selection, graph->catalog, stall->image))
            continue;
        array_push(&graph->waiters, ((struct waiter){.stall = stall}));
        // One that will give up breaks its cycle.
        if (!(stall->flags & STALL_HAS_DEADLINE))
            *slot_of(graph, stall, graph->catalog->threads.items[stall->thread].tid) =
                graph->waiters.count;
    }
}

// Of several readers, one whose wait leads nowhere is passed over.
static void link_waiters(struct graph *graph)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = 0; i < graph->waiters.count; i++) {
            struct waiter *waiter = &graph->waiters.items[i];
            if (waiter->next == NO_INDEX)
                continue;
            uint32_t next = NO_INDEX;
            for (size_t k = 0; k < waiter->stall->holders.count; k++) {
                uint64_t slot = *slot_of(graph, waiter->stall, waiter->stall->holders.items[k]);
                if (slot && graph->waiters.items[slot - 1].next != NO_INDEX)
                    next = (uint32_t)slot - 1;
            }
            has_changed |= next == NO_INDEX;
            waiter->next = next;
        }
    }
}

static void append_thread(struct graph *graph, uint32_t index, struct buffer *text)
{
    const struct thread *thread = &graph->catalog->threads.items[index];
    buffer_printf(text, "%s (%" PRIu64 ")", thread->name, thread->tid);
}

// Locks of one origin are told apart by their addresses.
static void append_lock(struct graph *graph, const struct stall *stall, struct buffer *text)
{
    uint32_t lock = tally_key(&graph->d->recording->tally, stall->sample.row)->details[0];
    char *name = lock_name(graph->catalog, stall->image, lock);
    if (lock && !lock_identity(graph->catalog, lock)->variable)
        buffer_printf(text, "lock 0x%" PRIx64 " of ", frame_address(stall->address));
    buffer_append_text(text, name);
    free(name);
}

static void append_place(struct graph *graph, const struct stall *stall, struct buffer *text)
{
    const struct tally *tally = &graph->d->recording->tally;
    struct id_list sites = {0};
    stack_tree_list(&tally->stacks.tree, tally_key(tally, stall->sample.row)->stack, &sites);
    machinery_hide(graph->catalog, FRAMES_MIXED, &sites);
    char *place = lock_users_text(graph->catalog, sites.items, sites.count, FRAMES_NAMED);
    buffer_printf(text, " in %s", place);
    free(place);
    array_free(&sites);
}

// Each was last seen at a time of its own, so there must be a moment at which all were waiting.
// Returns how long that lasted, or 0.
static uint64_t time_together(const struct graph *graph, uint32_t first)
{
    uint64_t began = 0, seen = UINT64_MAX;
    uint32_t i = first;
    do {
        const struct timed_sample *wait = &graph->waiters.items[i].stall->sample;
        began = larger(began, excess(wait->time_ns, wait->waited_ns));
        seen = smaller(seen, wait->time_ns);
    } while ((i = graph->waiters.items[i].next) != first);
    return excess(seen, began);
}

static void name_deadlock(struct graph *graph, uint32_t first, bool is_told)
{
    struct buffer text = {0};
    size_t length = 0;
    uint32_t i = first;
    do {
        const struct waiter *before = &graph->waiters.items[i];
        struct waiter *waiter = &graph->waiters.items[i = before->next];
        waiter->is_deadlocked = true;
        buffer_append_text(&text, length++ ? "; " : "");
        append_thread(graph, waiter->stall->thread, &text);
        buffer_append_text(&text, " holds ");
        append_lock(graph, before->stall, &text);
        buffer_append_text(&text, " and wants ");
        append_lock(graph, waiter->stall, &text);
        append_place(graph, waiter->stall, &text);
    } while (i != first);
    if (is_told)
        diagnosis_add(graph->d, graph->d->warnings,
                      "There is a deadlock of %zu thread%s, which had lasted %s: %s.", length,
                      plural(length), format_duration(time_together(graph, first)).text, text.data);
    buffer_free(&text);
}

static size_t find_deadlocks(struct graph *graph)
{
    struct waiter *waiters = graph->waiters.items;
    size_t found = 0;
    for (uint32_t start = 0; start < graph->waiters.count; start++) {
        uint32_t i = start;
        for (; i != NO_INDEX && !waiters[i].visit; i = waiters[i].next)
            waiters[i].visit = start + 1;
        if (i != NO_INDEX && waiters[i].visit == start + 1 && time_together(graph, i))
            name_deadlock(graph, i, ++found <= MOST_DEADLOCKS_NAMED);
    }
    if (found > MOST_DEADLOCKS_NAMED)
        diagnosis_add(
            graph->d, graph->d->warnings,
            "There %s %zu more deadlock%s; '--event lock --by thread' lists their threads.",
            found == MOST_DEADLOCKS_NAMED + 1 ? "is" : "are", found - MOST_DEADLOCKS_NAMED,
            plural(found - MOST_DEADLOCKS_NAMED));
    return found;
}

static void append_holder(struct graph *graph, const struct stall *wait, struct buffer *text)
{
    const struct stall *holder = stalls_holder_of(&graph->d->recording->stalls, wait);
    if (wait->holders.count == 0) {
        buffer_append_text(text, "Its holder is not known, so a deadlock cannot be ruled out");
    } else if (holder && holder->thread != wait->thread &&
               graph->catalog->threads.items[holder->thread].tid ==
                   wait->holders.items[wait->holders.count - 1]) {
        buffer_append_text(text, "Its holder was ");
        append_thread(graph, holder->thread, text);
        buffer_append_text(text, "; '--event held' shows where");
    } else {
        buffer_printf(
            text, "Its holder was thread %" PRIu32 ", which may have ended or be another process's",
            wait->holders.items[0]);
    }
}

static void name_longest_wait(struct graph *graph, bool has_deadlock)
{
    const struct stall *longest = NULL;
    size_t count = 0;
    for (size_t i = 0; i < graph->waiters.count; i++) {
        const struct waiter *waiter = &graph->waiters.items[i];
        if (waiter->is_deadlocked || waiter->stall->sample.waited_ns < LONG_WAIT_NS)
            continue;
        count++;
        if (!longest || waiter->stall->sample.waited_ns > longest->sample.waited_ns)
            longest = waiter->stall;
    }
    if (!longest)
        return;
    struct buffer text = {0};
    append_thread(graph, longest->thread, &text);
    buffer_printf(&text, " had waited %s for ", format_duration(longest->sample.waited_ns).text);
    append_lock(graph, longest, &text);
    append_place(graph, longest, &text);
    buffer_append_text(&text, ". ");
    append_holder(graph, longest, &text);
    diagnosis_add(graph->d, has_deadlock ? graph->d->notes : graph->d->warnings,
                  "When the records end, %zu %sthread%s still waiting for a lock. Thread %s.",
                  count, has_deadlock ? "more " : "", count == 1 ? " was" : "s were", text.data);
    buffer_free(&text);
}

void diagnose_stalls(const struct diagnosis *d)
{
    struct graph graph = {.d = d, .catalog = d->recording->tally.catalog};
    find_waiters(&graph);
    link_waiters(&graph);
    name_longest_wait(&graph, find_deadlocks(&graph) != 0);
    array_free(&graph.waiters);
    map_free(&graph.by_tid);
}
