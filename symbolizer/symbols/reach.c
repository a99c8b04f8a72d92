#include "symbols/reach.h"

#include "symbols/instruction.h"

enum {
    LONGEST_DISPATCH = 4 // instructions from reading a jump table to jumping, as a switch does
};

struct walk {
    struct code code;
    bool *is_seen;           // by offset: an instruction there was followed
    ARRAY(uint64_t) pending; // offsets, which may lie outside the code
    struct reach reach;
};

// Follows instructions until control leaves their order. Returns the address where they end.
static uint64_t follow(struct walk *walk, uint64_t offset)
{
    const struct code *whole = &walk->code;
    struct code rest = {whole->machine,
                        whole->address + offset,
                        {whole->bytes.data + offset, whole->bytes.size - offset}};
    struct instruction instruction;
    uint64_t since_table = LONGEST_DISPATCH;
    while (rest.bytes.size && !walk->is_seen[rest.address - whole->address] &&
           instruction_next(&rest, &instruction)) {
        walk->is_seen[instruction.address - whole->address] = true;
        enum flow flow = instruction.flow;
        if (flow == FLOW_BRANCH || flow == FLOW_JUMP)
            array_push(&walk->pending, instruction.target - whole->address);
        since_table = instruction.reads_table ? 0 : since_table + 1;
        if (flow == FLOW_INDIRECT_JUMP && since_table < LONGEST_DISPATCH &&
            instruction.address > walk->reach.last_table_jump)
            walk->reach.last_table_jump = instruction.address;
        if (flow >= FLOW_JUMP)
            break;
    }
    return rest.address;
}

struct reach reach_from_entry(struct code code)
{
    struct walk walk = {.code = code, .is_seen = mem_alloc(code.bytes.size + 1, sizeof(bool))};
    array_push(&walk.pending, 0);
    while (walk.pending.count) {
        uint64_t offset = walk.pending.items[--walk.pending.count];
        if (offset < code.bytes.size)
            ranges_add(&walk.reach.code, code.address + offset, follow(&walk, offset), 0);
    }
    ranges_finish(&walk.reach.code);
    array_free(&walk.pending);
    free(walk.is_seen);
    return walk.reach;
}
