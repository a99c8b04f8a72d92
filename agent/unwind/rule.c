#include "unwind/rule.h"

#include "os/page.h"

BULKY struct rule_set return_rules[RETURN_RULE_SETS], exact_rules[EXACT_RULE_SETS];

static void write_entry(struct rule_entry *entry, uint64_t check, rule_t rule)
{
    atomic_store_explicit(&entry->rule, rule, memory_order_release);
    atomic_store_explicit(&entry->check, check, memory_order_relaxed);
}

void rule_cache_store(uintptr_t address, bool exact, rule_t rule)
{
    struct rule_entry *ways = rule_set_for(address, exact)->ways;
    rule_t newest;
    if (!rule_entry_read(&ways[0], address, &newest))
        write_entry(&ways[1], atomic_load_explicit(&ways[0].check, memory_order_relaxed), newest);
    write_entry(&ways[0], rule_check(address, rule), rule);
}
