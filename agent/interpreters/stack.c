#include "interpreters/stack.h"

static void reverse(frame_t *begin, frame_t *end)
{
    for (; begin < end && begin < --end; begin++) {
        frame_t kept = *begin;
        *begin = *end;
        *end = kept;
    }
}

// Where the first run with a higher anchor begins, or `end`.
static frame_t *place_for(frame_t last, frame_t *begin, const frame_t *end)
{
    for (frame_t *word = begin; word < end && !(is_run_end(*word) && *word > last); word++)
        if (is_run_end(*word))
            begin = word + 1;
    return begin;
}

void interpreted_stack_sort(struct interpreted_stack *stack)
{
    frame_t *words = stack->words, *end = words + stack->count;
    for (const frame_t *word = words; word < end; word++)
        if (*word == run_end(0))
            return;
    for (frame_t *run = words, *word = words; word < end; word++) {
        if (!is_run_end(*word))
            continue;
        frame_t *place = place_for(*word, words, run);
        reverse(place, run);
        reverse(run, word + 1);
        reverse(place, word + 1);
        run = word + 1;
    }
}
