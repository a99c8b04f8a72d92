#include "unwind/analysis/call_sites.h"

#include "os/page.h"
#include "os/shelter.h"
#include "unwind/analysis/routes.h"
#include "unwind/lookup.h"

enum {
    ANSWER_COUNT = 4096
};

enum question {
    IS_CALL,
    CALL_LEADS,
    ENTRY_LEADS,
};

struct journey {
    uintptr_t entry, landmark;
    bool arrives;
};

// Each is a hash of its question, with the answer in the lowest bit.
static BULKY _Atomic uint64_t answers[ANSWER_COUNT];

static uint64_t key_of(enum question question, uintptr_t address, uintptr_t landmark)
{
    uint64_t mixed = (address << 2 | question) * 0x9e3779b97f4a7c15ULL;
    return (mixed ^ mixed >> 32 ^ landmark) * 0xd6e8feb86659fd93ULL << 1;
}

static _Atomic uint64_t *place_of(uint64_t key)
{
    return &answers[key / (UINT64_MAX / ANSWER_COUNT + 1)];
}

static bool recall(uint64_t key, bool *ret)
{
    uint64_t answer = atomic_load_explicit(place_of(key), memory_order_relaxed);
    *ret = answer & 1;
    return answer - *ret == key;
}

static bool remember(uint64_t key, bool answer)
{
    atomic_store_explicit(place_of(key), key | answer, memory_order_relaxed);
    return answer;
}

// Generated code comes and goes, so a "no" about an address is not kept.
bool call_site_exists(uintptr_t address)
{
    uint64_t key = key_of(IS_CALL, address, 0);
    uintptr_t target;
    bool answer;
    return recall(key, &answer) || (lookup_call(address, &target) && remember(key, true));
}

static void travel(void *argument)
{
    struct journey *journey = argument;
    struct routes routes;
    struct route route;
    routes_init(&routes, journey->entry, journey->landmark);
    while (!journey->arrives && routes_next(&routes, &route))
        journey->arrives =
            route.is_at_goal || (route.instruction.flow == FLOW_INDIRECT_JUMP &&
                                 !routes_extend_through_slot(&routes, &route, DOUBT_JUMP));
}

static bool entry_leads_to(uintptr_t entry, uintptr_t landmark)
{
    struct journey journey = {entry, landmark, false};
    uint64_t key = key_of(ENTRY_LEADS, entry, landmark);
    bool answer;
    if (recall(key, &answer))
        return answer;
    shelter_run(travel, &journey);
    return remember(key, journey.arrives);
}

bool call_site_leads_to(uintptr_t address, uintptr_t landmark)
{
    uint64_t key = key_of(CALL_LEADS, address, landmark);
    uintptr_t target;
    bool answer;
    if (recall(key, &answer))
        return true;
    rule_t rule = lookup_rule(address, false, false);
    answer = rule_follows_no_call(rule) ||
             (rule_kind(rule) != RULE_INVALID && lookup_call(address, &target) &&
              (!target || entry_leads_to(target, landmark)));
    return answer && remember(key, true);
}
