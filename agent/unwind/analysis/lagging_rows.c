#include "unwind/analysis/lagging_rows.h"

#include "unwind/analysis/routes.h"

enum {
    LONGEST_PROLOGUE = 256,
    LONGEST_LOOK_BACK = 6 * ARCH_MAX_INSTRUCTION_SIZE,
    MAX_ROUTES = 4,
};

static bool moves_stack(const struct effects *effects)
{
    for (unsigned i = 0; i < effects->count; i++)
        if (effects->items[i].kind != EFFECT_STORE && effects->items[i].subject == ARCH_REGISTER_SP)
            return true;
    return effects->overwritten >> ARCH_REGISTER_SP & 1;
}

// A leaf without a frame has no epilogue either. This spares most of them the search.
static bool has_left_stack_alone(uintptr_t function, uintptr_t pc)
{
    uint8_t code[LONGEST_PROLOGUE];
    struct effects effects;
    size_t size = pc - function;
    if (size > sizeof code || !peek_lasting(function, code, size))
        return false;
    for (size_t at = 0; at < size; at += effects.size)
        if (!arch_effects((struct bytes){code + at, size - at}, function + at, &effects) ||
            moves_stack(&effects))
            return false;
    return true;
}

// Whether the few instructions that lead straight to `pc` have taken a frame down.
static bool follows_pop(uintptr_t pc)
{
    uint8_t code[LONGEST_LOOK_BACK];
    struct effects effects;
    bool has_popped = false;
    if (!peek_lasting(pc - sizeof code, code, sizeof code))
        return false;
    for (size_t at = 0; at < sizeof code; at += effects.size) {
        if (!arch_effects((struct bytes){code + at, sizeof code - at}, pc - sizeof code + at,
                          &effects))
            return false;
        if (effects.flow != FLOW_NEXT || moves_stack(&effects))
            has_popped = effects.flow == FLOW_NEXT && effects.count &&
                         effects.items[effects.count - 1].offset > 0;
    }
    return has_popped;
}

static bool as_step(const struct recipe *recipe, rule_t *ret)
{
    return recipe_as_rule(recipe, ret) && rule_kind(*ret) == RULE_STEP;
}

// The cases of a switch follow its jump.
static bool read_from_entry(struct routes *routes, struct machine *machine, uintptr_t function,
                            uintptr_t pc, rule_t *ret)
{
    struct route route = {0};
    struct recipe recipe;
    routes_init(routes, function, pc);
    while (routes_next(routes, &route) && !route.is_at_goal)
        if (route.instruction.flow == FLOW_INDIRECT_JUMP && route.address < pc)
            routes_extend(routes, &route, route.address + route.instruction.size, DOUBT_JUMP);
    if (!route.is_at_goal || route.doubt >= DOUBT_GUESS)
        return false;
    routes_run(routes, &route, machine);
    return machine_recipe_at_end(machine, &recipe) && as_step(&recipe, ret);
}

// A jump through a register is a tail call, and no switch, if a frame was taken down before it.
static bool read_to_exit(struct routes *routes, struct machine *machine, uintptr_t pc, rule_t *ret)
{
    struct route route;
    struct recipe recipe;
    routes_init(routes, pc, 0);
    for (unsigned count = 0;
         count < MAX_ROUTES && routes_next(routes, &route) && route.doubt < DOUBT_GUESS; count++) {
        bool returns = route.instruction.flow == FLOW_RETURN;
        routes_run(routes, &route, machine);
        if (!returns && machine_jump_target(machine).is_sum)
            continue;
        if (!returns)
            machine_leave_tail_call(machine);
        if (machine_recipe_at_start(machine, &recipe) && as_step(&recipe, ret) &&
            (returns || rule_step(*ret).offset || follows_pop(pc)))
            return true;
    }
    return false;
}

static __attribute__((noinline)) rule_t search(uintptr_t function, uintptr_t pc, rule_t rule,
                                               bool is_early)
{
    struct routes routes;
    struct machine machine;
    rule_t found;
    return (is_early && read_from_entry(&routes, &machine, function, pc, &found)) ||
                   read_to_exit(&routes, &machine, pc, &found) ||
                   (!is_early && read_from_entry(&routes, &machine, function, pc, &found))
               ? found
               : rule;
}

rule_t lagging_rows_correct(uintptr_t function, uintptr_t pc, rule_t rule)
{
    bool is_early = rule == arch_rule_pack(arch_entry_rule());
    return is_early && has_left_stack_alone(function, pc) ? rule
                                                          : search(function, pc, rule, is_early);
}
