// Finds where a thread waits for work, as opposed to the waits that are part of its work.
#ifndef ANALYSIS_USUAL_WAITS_H
#define ANALYSIS_USUAL_WAITS_H

#include "profile/call_tree.h"
#include "profile/name_pattern.h"
#include "recording/waits.h"

// One call of a function that sleeps, by the lines that lead to it.
struct wait_site {
    uint32_t function, depth;
    enum wait_kind kind;
    bool is_named_by_user;

    // In the thread at hand.
    bool is_usual;
    size_t visits;
    uint64_t first_ns, last_ns;
};

struct usual_waits {
    ARRAY(struct wait_site) sites;

    // The rest is private.
    const struct profile *profile;
    struct name_patterns patterns;
    struct call_tree lines;
    struct map site_numbers;
    uint32_t *site_by_stack; // plus one
    uint8_t *kind_by_function;
    struct id_list visited;
    struct frame_list frames;
};

// `profile` is of wall time. If there are `patterns`, they name the usual waits, and nothing is
// guessed.
void usual_waits_init(struct usual_waits *waits, const struct profile *profile,
                      const struct text_list *patterns);
void usual_waits_free(struct usual_waits *waits);

// Takes all samples of one thread, and returns its main usual wait; NULL if it has none. The
// pointer lasts until the next call.
const struct wait_site *usual_waits_find(struct usual_waits *waits,
                                         const struct timed_sample *samples, size_t count);
// For one of those samples.
bool usual_waits_hold(const struct usual_waits *waits, const struct timed_sample *sample);

#endif
