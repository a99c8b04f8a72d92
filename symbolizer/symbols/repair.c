// A leaf without unwind information is left by the frame pointer. If the leaf has no frame of its
// own, that is its caller's, and the walk skips the caller. The caller's return address is then
// still in the link register or on top of the stack, where stale ones lie too.
#include "symbols/module.h"

struct place {
    const struct symbol_module *module; // NULL for nowhere
    uint64_t address;
    struct region region;
};

struct repair {
    struct symbols *symbols;
    struct place leaf;
    struct place frame_owner; // the function whose frame the walk began with, if known
    struct symbol_address caller;
};

static struct place place_of(struct symbols *symbols, struct symbol_module *module,
                             uint64_t address)
{
    if (!module)
        return (struct place){0};
    return (struct place){
        module, address,
        module_answer(symbols, module_of(module), FACT_REGION, address)->fact.region};
}

static bool in_same_region(const struct place *a, const struct place *b)
{
    return a->module == b->module && a->region.start == b->region.start;
}

static bool is_entry_of_leaf(const struct repair *repair, const struct place *entry)
{
    return in_same_region(entry, &repair->leaf) && entry->address <= repair->leaf.address;
}

// Without a direct call to the leaf, or a frame that the candidate is known to own, only the first
// place where a return address can be is believed, and only if the leaf may well be frameless.
static bool may_be_frameless(const struct repair *repair)
{
    const struct symbol_module *caller = repair->caller.module;
    bool amid_jit_frames = repair->leaf.module->is_jit && caller && caller->is_jit;
    return !repair->leaf.region.sets_frame && !amid_jit_frames;
}

static bool returns_from_leaf(const struct repair *repair, struct symbol_address word,
                              bool is_first)
{
    uint64_t address = frame_address(word.frame);
    if (word.module->is_jit || !address) // JIT code is not kept, so a call cannot be seen
        return false;
    struct call_instruction call =
        module_answer(repair->symbols, module_of(word.module), FACT_CALL, address)->fact.call;
    if (call.kind == CALL_NONE)
        return false;

    const struct place *owner = &repair->frame_owner;
    bool leaf_may_own_frame = is_entry_of_leaf(repair, owner);
    if (call.kind == CALL_DIRECT) {
        struct place target = place_of(repair->symbols, word.module, call.target);
        // Code without bounds can hold several functions; the leaf's entry is the nearest.
        if (is_entry_of_leaf(repair, &target))
            return !leaf_may_own_frame || owner->address < target.address;
    }
    struct place origin = place_of(repair->symbols, word.module, address - 1);
    if (leaf_may_own_frame || in_same_region(&origin, &repair->leaf))
        return false;
    if (in_same_region(&origin, owner))
        return true;
    return call.kind == CALL_INDIRECT && is_first && may_be_frameless(repair);
}

bool symbols_repair_leaf(struct symbols *symbols, const struct leaf_evidence *evidence,
                         struct symbol_address *ret)
{
    struct symbol_address top = evidence->tos.module ? evidence->tos : evidence->stack_buffer[0];
    const struct symbol_address words[] = {evidence->lr, top, evidence->stack_buffer[1]};
    if (!evidence->pc.module || !(words[0].module || words[1].module || words[2].module))
        return false;
    struct repair repair = {
        .symbols = symbols,
        .leaf = place_of(symbols, evidence->pc.module, frame_code_address(evidence->pc.frame)),
        .frame_owner =
            place_of(symbols, evidence->pc_marker.module, frame_address(evidence->pc_marker.frame)),
        .caller = evidence->caller,
    };
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        struct symbol_address word = words[i];
        if (!word.module)
            continue;
        uint64_t address = frame_address(word.frame);
        if (word.module == repair.caller.module && address == frame_address(repair.caller.frame))
            return false;
        if (returns_from_leaf(&repair, word, i == (evidence->lr.module ? 0 : 1))) {
            *ret = (struct symbol_address){
                word.module, frame_make(FRAME_RETURN, frame_module(word.frame), address)};
            return true;
        }
    }
    return false;
}
