#include "analysis/disassembly.h"

#include "recording/contents.h"
#include "symbols/code.h"
#include "symbols/demangle.h"
#include "symbols/function.h"

struct sampled_address {
    uint64_t address, self, total;
    size_t last_row;
    uint32_t callee; // the heaviest
    uint64_t callee_weight;
};

struct builder {
    struct disassembly *disassembly;
    struct symbols *symbols;
    const struct profile *profile;
    const struct profile_function *function;
    struct symbol_module *module;
    ARRAY(struct sampled_address) addresses;
    struct map address_numbers, callee_weights;
};

static bool has_function(const struct builder *builder, const struct profile_location *location)
{
    for (uint32_t i = 0; i < location->frame_count; i++)
        if (&builder->profile->functions.items[location->frames[i].function] == builder->function)
            return true;
    return false;
}

static void count_location(struct builder *builder, size_t row,
                           const struct profile_location *location,
                           const struct profile_location *callee)
{
    uint64_t weight = builder->profile->rows.items[row].amount.weight;
    uint64_t *number = map_at(&builder->address_numbers, location->address, 0);
    if (*number == 0) {
        array_push(&builder->addresses, ((struct sampled_address){.address = location->address}));
        *number = builder->addresses.count;
    }
    struct sampled_address *sampled = &builder->addresses.items[*number - 1];
    sampled->total += sampled->last_row == row + 1 ? 0 : weight;
    sampled->last_row = row + 1;
    if (!callee) {
        sampled->self += weight;
        builder->disassembly->self += weight;
        return;
    }
    uint32_t function = callee->frames[callee->frame_count - 1].function;
    uint64_t sum = *map_at(&builder->callee_weights, location->address, function) += weight;
    if (sum > sampled->callee_weight) {
        sampled->callee = function;
        sampled->callee_weight = sum;
    }
}

static void count_rows(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    for (size_t row = 0; row < profile->rows.count; row++) {
        const struct profile_location *callee = NULL;
        bool is_counted = false;
        for (uint32_t stack = profile->rows.items[row].stack; stack;
             stack = profile->stacks.items[stack].caller) {
            const struct profile_location *location =
                &profile->locations.items[profile->stacks.items[stack].location];
            if (has_function(builder, location)) {
                count_location(builder, row, location, callee);
                is_counted = true;
            }
            callee = location;
        }
        builder->disassembly->total += is_counted ? profile->rows.items[row].amount.weight : 0;
    }
}

static struct symbol_chain chain_at(const struct builder *builder, uint64_t address)
{
    return symbols_resolve(builder->symbols, builder->module, frame_make(FRAME_EXACT, 0, address));
}

static const struct symbol_function *holder_at(const struct builder *builder, uint64_t address)
{
    struct symbol_chain chain = chain_at(builder, address);
    return chain.frames[chain.count - 1].function;
}

static const char *target_of(const struct builder *builder, const struct code_piece *piece,
                             const struct decoded *instruction, const struct map *slots)
{
    bool leaves = instruction->flow == FLOW_CALL ||
                  instruction_at(&piece->code, instruction->target) == piece->code.count;
    if (instruction->target && leaves)
        return holder_at(builder, instruction->target)->short_name;
    const uint64_t *slot = map_find(slots, instruction->data, 0);
    struct arena *arena = &builder->disassembly->arena;
    if (slot && *slot)
        return arena_adopt(arena, demangle_short((const char *)(uintptr_t)*slot));
    return instruction->data ? symbols_resolve_data(builder->symbols, builder->module,
                                                    frame_make(FRAME_EXACT, 0, instruction->data))
                             : NULL;
}

static void describe_instructions(const struct builder *builder, struct code_piece *piece)
{
    struct map slots = {0};
    for (const struct decoded *each = piece->code.items; each != array_end(&piece->code); each++)
        if (each->data && each->flow != FLOW_NEXT)
            map_at(&slots, each->data, 0);
    symbols_name_slots(builder->symbols, builder->module, &slots);
    for (size_t i = 0; i < piece->code.count; i++) {
        struct instruction_cost *cost = &piece->costs[i];
        cost->chain = chain_at(builder, piece->code.items[i].address);
        cost->target = target_of(builder, piece, &piece->code.items[i], &slots);
        cost->is_foreign = piece->holder != builder->function->source;
        for (uint32_t k = 0; k < cost->chain.count; k++)
            cost->is_foreign &= cost->chain.frames[k].function != builder->function->source;
    }
    map_free(&slots);
}

// NULL on failure.
static struct code_piece *piece_around(struct builder *builder, uint64_t address, struct error *err)
{
    struct disassembly *disassembly = builder->disassembly;
    for (size_t i = 0; i < disassembly->pieces.count; i++)
        if (instruction_at(&disassembly->pieces.items[i].code, address) <
            disassembly->pieces.items[i].code.count)
            return &disassembly->pieces.items[i];
    struct code code;
    if (!symbols_function_code(builder->symbols, builder->module, address, &code, err))
        return NULL;
    struct code_piece piece = {.holder = holder_at(builder, address)};
    if (!disassemble(code, &piece.code, &disassembly->arena)) {
        error_set(err, "%s is for a CPU whose instructions this version cannot show",
                  builder->module->path);
        return NULL;
    }
    piece.costs = arena_alloc(&disassembly->arena, piece.code.count, sizeof *piece.costs);
    piece.loops = loops_find(&piece.code);
    describe_instructions(builder, &piece);
    array_push(&disassembly->pieces, piece);
    return &disassembly->pieces.items[disassembly->pieces.count - 1];
}

static bool place(struct builder *builder, const struct sampled_address *sampled, struct error *err)
{
    struct code_piece *piece = piece_around(builder, sampled->address, err);
    if (!piece)
        return false;
    // A signal handler returns to the very start of a function, so its caller lies just before.
    size_t i = instruction_at(&piece->code, sampled->address);
    i = i < piece->code.count ? i : 0;
    struct instruction_cost *cost = &piece->costs[i];
    cost->self += sampled->self;
    cost->total += sampled->total;
    cost->is_foreign = false;
    piece->total += sampled->total;
    if (!cost->target && sampled->callee_weight && piece->code.items[i].flow == FLOW_CALL) {
        cost->target = builder->profile->functions.items[sampled->callee].label;
        cost->is_target_sampled = true;
    }
    return true;
}

static int compare_pieces(const void *left, const void *right)
{
    const struct code_piece *a = left, *b = right;
    return a->total != b->total ? COMPARE(b->total, a->total)
                                : COMPARE(a->code.items->address, b->code.items->address);
}

bool disassembly_build(struct disassembly *disassembly, struct recording *recording,
                       const struct profile *profile, uint32_t function, struct error *err)
{
    *disassembly = (struct disassembly){0};
    struct builder builder = {disassembly, recording->catalog.symbols, profile,
                              .function = &profile->functions.items[function]};
    if (builder.function->is_synthetic)
        return error_set(err, "%s is no function, and has no code", builder.function->label);
    builder.module = symbols_module(builder.symbols, builder.function->source->module->id);
    count_rows(&builder);
    bool is_built = true;
    for (size_t i = 0; i < builder.addresses.count && is_built; i++)
        is_built = place(&builder, &builder.addresses.items[i], err);
    array_sort(&disassembly->pieces, compare_pieces);
    array_free(&builder.addresses);
    map_free(&builder.address_numbers);
    map_free(&builder.callee_weights);
    return is_built;
}

void disassembly_free(struct disassembly *disassembly)
{
    for (size_t i = 0; i < disassembly->pieces.count; i++) {
        array_free(&disassembly->pieces.items[i].code);
        array_free(&disassembly->pieces.items[i].loops);
    }
    array_free(&disassembly->pieces);
    arena_free(&disassembly->arena);
}
