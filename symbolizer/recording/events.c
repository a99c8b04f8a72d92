#include "recording/events.h"

#define DETAIL(name, kind, field)                  \
    {                                              \
        name, kind, offsetof(struct sample, field) \
    }
#define SAMPLE_EVENT(id, name, leader, weight, is_frame, ...) \
    [EVENT_##id] = {name, EVENT_##leader, weight, {__VA_ARGS__}},
const struct sample_event_type sample_events[EVENT_COUNT] = {SAMPLE_EVENTS(SAMPLE_EVENT, DETAIL)};

#define RECORDED(id, name, event, ...) \
    [PROFILE_##id] = {name, .source = EVENT_##event, __VA_ARGS__},
#define DERIVED(id, name, event, ...) RECORDED(id, name, event, .is_derived = true, __VA_ARGS__)
const struct profile_event_type profile_events[PROFILE_EVENT_END] = {
    [PROFILE_DEFAULT] = {.name = "default"}, PROFILE_EVENTS(RECORDED, RECORDED, DERIVED)};

#define STATE(id, name, is_off_cpu) [STATE_##id] = {name, is_off_cpu},
static const struct {
    const char *name;
    bool is_off_cpu;
} states[STATE_COUNT] = {SAMPLE_STATES(STATE)};

const char *profile_event_unit(enum profile_event event)
{
    return profile_event_is_bytes(event) ? "bytes" : "nanoseconds";
}

const char *sample_state_name(unsigned state)
{
    return state < STATE_COUNT ? states[state].name : "unknown";
}

bool sample_state_is_off_cpu(unsigned state)
{
    return state < STATE_COUNT && states[state].is_off_cpu;
}
