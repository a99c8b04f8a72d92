// What each event and state is, from the lists of format/events.h.
#ifndef RECORDING_EVENTS_H
#define RECORDING_EVENTS_H

#include "format/sample.h"

enum {
    MAX_DETAILS = 2
};

struct detail_type {
    const char *name; // NULL where the event has no further detail
    enum detail_kind kind;
    size_t offset; // of a 64-bit field in struct sample
};

struct sample_event_type {
    const char *name;
    enum sample_event leader; // the one to ask for
    enum weight_kind weight;
    struct detail_type details[MAX_DETAILS];
};

extern const struct sample_event_type sample_events[EVENT_COUNT];

enum profile_event {
    PROFILE_DEFAULT, // the first that was recorded; a built profile never has this
#define ROW(id, ...) PROFILE_##id,
    PROFILE_EVENTS(ROW, ROW, ROW)
#undef ROW
    PROFILE_EVENT_END,
};

#define FOR_EACH_PROFILE_EVENT(event) \
    for (enum profile_event event = PROFILE_DEFAULT + 1; (event) < PROFILE_EVENT_END; (event)++)

struct profile_event_type {
    const char *name;
    const char *title;    // on a button
    const char *quantity; // in a sentence
    const char *activity; // after "3 s of", if the quantity does not fit there
    enum sample_event source;
    bool is_derived;
    bool is_snapshot;   // holds the memory of one moment, and is no sum over time
    bool is_incidental; // is not sampled at a rate, and a sound run may have none
    // Go's names, by which pprof and Pyroscope know the kind of a profile.
    struct pprof_types {
        const char *count, *weight, *period, *period_unit;
    } pprof;
};

extern const struct profile_event_type profile_events[PROFILE_EVENT_END];

static inline const char *profile_event_name(enum profile_event event)
{
    return profile_events[event].name;
}

static inline const struct sample_event_type *profile_event_source(enum profile_event event)
{
    return &sample_events[profile_events[event].source];
}

static inline bool profile_event_is_bytes(enum profile_event event)
{
    return profile_event_source(event)->weight == WEIGHT_BYTES;
}

// "bytes" or "nanoseconds".
const char *profile_event_unit(enum profile_event event);

static inline uint64_t sample_detail(const struct sample *sample, const struct detail_type *detail)
{
    return *(const uint64_t *)(const void *)((const char *)sample + detail->offset);
}

// Both take the states of later releases too.
const char *sample_state_name(unsigned state);
bool sample_state_is_off_cpu(unsigned state);

#endif
