#include "symbols/gap_functions.h"

#include "symbols/instruction.h"

enum {
    // A longer jump may be a tail call, and a branch over more exits may be one too.
    LONGEST_INNER_JUMP = 128,
    MOST_INNER_EXITS = 3,
};

enum piece_value {
    PIECE_STARTS,
    PIECE_CONTINUES,
};

struct sweep {
    struct ranges pieces; // each ends with a return or a jump, and the filler after it
    struct ranges links;  // from the lower to the higher end of a branch
    ARRAY(uint64_t) callees;
};

static void note_target(struct sweep *sweep, const struct instruction *instruction)
{
    bool is_forward = instruction->target > instruction->address;
    struct range link = {is_forward ? instruction->address : instruction->target,
                         is_forward ? instruction->target : instruction->address, 0};
    if (instruction->flow == FLOW_CALL)
        array_push(&sweep->callees, instruction->target);
    else if (instruction->flow == FLOW_BRANCH || link.end - link.start <= LONGEST_INNER_JUMP)
        array_push(&sweep->links, link);
}

// Data among the code only misleads it for a few instructions.
static void cut_into_pieces(struct sweep *sweep, struct code code)
{
    uint64_t start = code.address;
    for (bool has_ended = false; code.bytes.size;) {
        struct instruction instruction;
        if (!instruction_next(&code, &instruction)) {
            code.address++;
            code.bytes = (struct bytes){code.bytes.data + 1, code.bytes.size - 1};
            continue;
        }
        if (has_ended && !instruction.is_filler) {
            ranges_add(&sweep->pieces, start, instruction.address, PIECE_STARTS);
            start = instruction.address;
        }
        has_ended = instruction.flow >= FLOW_JUMP || (has_ended && instruction.is_filler);
        if (instruction.target)
            note_target(sweep, &instruction);
    }
    ranges_add(&sweep->pieces, start, code.address, PIECE_STARTS);
}

static void join_linked(struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->links.count; i++) {
        struct range *low =
            (struct range *)ranges_find(&sweep->pieces, sweep->links.items[i].start);
        const struct range *high = ranges_find(&sweep->pieces, sweep->links.items[i].end);
        while (low && high && low < high && high - low <= MOST_INNER_EXITS)
            (++low)->value = PIECE_CONTINUES;
    }
    for (size_t i = 0; i < sweep->callees.count; i++) {
        struct range *piece = (struct range *)ranges_find(&sweep->pieces, sweep->callees.items[i]);
        if (piece && piece->start == sweep->callees.items[i])
            piece->value = PIECE_STARTS;
    }
}

struct ranges gap_functions(struct code code)
{
    struct sweep sweep = {0};
    struct ranges functions = {0};
    cut_into_pieces(&sweep, code);
    join_linked(&sweep);
    for (size_t i = 0; i < sweep.pieces.count; i++) {
        const struct range *piece = &sweep.pieces.items[i];
        if (piece->value == PIECE_CONTINUES && functions.count)
            functions.items[functions.count - 1].end = piece->end;
        else
            ranges_add(&functions, piece->start, piece->end, 0);
    }
    array_free(&sweep.pieces);
    array_free(&sweep.links);
    array_free(&sweep.callees);
    return functions;
}
