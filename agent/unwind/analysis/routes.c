#include "unwind/analysis/routes.h"

#include "os/clock.h"

enum {
    MAX_INSTRUCTIONS = 24000,
    LONGEST_LOOK_BACK = 16 * ARCH_MAX_INSTRUCTION_SIZE,
    MAX_STRETCH_SIZE = UINT16_MAX - ARCH_MAX_INSTRUCTION_SIZE,
};

// The last instruction in a window may reach into the next page, if there is one.
static bool move_window(struct routes *routes, uintptr_t address)
{
    uintptr_t start = address - address % ROUTES_WINDOW_SIZE;
    size_t size = peek(start, routes->code, sizeof routes->code)  ? sizeof routes->code
                  : peek(start, routes->code, ROUTES_WINDOW_SIZE) ? ROUTES_WINDOW_SIZE
                                                                  : 0;
    routes->window = (struct range){size ? start : 0, size ? start + size : 0};
    return size;
}

static bool sets_register(const struct effects *effects, unsigned number)
{
    for (unsigned i = 0; i < effects->count; i++)
        if (effects->items[i].kind != EFFECT_STORE && effects->items[i].subject == number)
            return true;
    return effects->overwritten >> number & 1;
}

// The size of a large frame is put into a register a few instructions before it is used.
static void follow_stack_operand(uintptr_t address, struct effects *effects)
{
    uint8_t code[LONGEST_LOOK_BACK];
    struct effects earlier = {.flow = FLOW_NEXT};
    if (!peek(address - sizeof code, code, sizeof code))
        return;
    for (size_t back = effects->size; !sets_register(&earlier, effects->stack_operand);
         back += effects->size)
        if (back > sizeof code ||
            !arch_effects((struct bytes){code + sizeof code - back, back}, address - back,
                          &earlier) ||
            earlier.flow != FLOW_NEXT)
            return;
    if (!earlier.constant)
        return;
    effects->overwritten = 0;
    effects->items[effects->count++] =
        (struct effect){EFFECT_SET, ARCH_REGISTER_SP, ARCH_REGISTER_SP,
                        effects->stack_direction * earlier.constant};
}

static bool read_instruction(struct routes *routes, uintptr_t address, struct effects *ret)
{
    bool is_in_window = routes->window.end && address - routes->window.start < ROUTES_WINDOW_SIZE;
    if (!is_in_window && !move_window(routes, address))
        return false;
    struct bytes code = {routes->code + (address - routes->window.start),
                         routes->window.end - address};
    if (!arch_effects(code, address, ret))
        return false;
    if (ret->stack_direction)
        follow_stack_operand(address, ret);
    return true;
}

static void wait_in_line(struct routes *routes, unsigned index, enum doubt doubt)
{
    routes->stretches[index].doubt = (uint8_t)doubt;
    routes->stretches[index].next_waiting = routes->waiting[doubt];
    routes->waiting[doubt] = (uint16_t)index;
}

static void add(struct routes *routes, unsigned parent, uintptr_t start, enum doubt doubt)
{
    const size_t places = sizeof routes->by_start / sizeof *routes->by_start;
    size_t place = (start * 0x9e3779b97f4a7c15ULL >> 32) % places;
    while (routes->by_start[place] && routes->stretches[routes->by_start[place]].start != start)
        place = (place + 1) % places;
    unsigned known = routes->by_start[place];
    if (doubt >= DOUBT_COUNT || routes->count == ROUTES_MAX_STRETCHES ||
        (known && (routes->stretches[known].size || routes->stretches[known].doubt <= doubt)))
        return;
    routes->by_start[place] = (uint16_t)routes->count;
    routes->stretches[routes->count] = (struct stretch){.start = start, .parent = (uint16_t)parent};
    wait_in_line(routes, routes->count++, doubt);
}

void routes_init(struct routes *routes, uintptr_t start, uintptr_t goal)
{
    routes->goal = goal;
    routes->count = 1;
    routes->instructions_left = MAX_INSTRUCTIONS;
    routes->window = (struct range){0};
    memset(routes->waiting, 0, sizeof routes->waiting);
    memset(routes->by_start, 0, sizeof routes->by_start);
    add(routes, 0, start, DOUBT_NONE);
}

static bool read_stretch(struct routes *routes, struct route *route)
{
    struct stretch *stretch = &routes->stretches[route->last];
    for (route->address = stretch->start;; route->address += route->instruction.size) {
        stretch->size = (uint16_t)(route->address - stretch->start);
        route->is_at_goal = route->address == routes->goal;
        if (route->is_at_goal)
            return true;
        if (!routes->instructions_left || stretch->size > MAX_STRETCH_SIZE ||
            !read_instruction(routes, route->address, &route->instruction))
            return false;
        routes->instructions_left--;
        stretch->size += route->instruction.size;
        if (route->instruction.flow != FLOW_NEXT)
            return true;
    }
}

static enum doubt doubt_after_call(struct routes *routes, enum doubt doubt, uintptr_t next)
{
    struct effects following;
    bool may_be_last = read_instruction(routes, next, &following) && following.is_filler;
    return (enum doubt)max_u64(doubt, may_be_last ? DOUBT_GUESS : DOUBT_CALL);
}

// What is added last is tried first. Exits lie ahead, but a goal may lie in what a branch skips.
static void add_branch(struct routes *routes, const struct route *route, uintptr_t next)
{
    uintptr_t target = route->instruction.target;
    bool is_nearer = target > next && (!routes->goal || target <= routes->goal);
    add(routes, route->last, is_nearer ? next : target, route->doubt);
    add(routes, route->last, is_nearer ? target : next, route->doubt);
}

// Returns whether the route has come to an end that the caller should see now.
static bool go_on(struct routes *routes, const struct route *route)
{
    uintptr_t next = route->address + route->instruction.size;
    switch (route->instruction.flow) {
    case FLOW_CALL:
        add(routes, route->last, next, doubt_after_call(routes, route->doubt, next));
        return false;
    case FLOW_BRANCH:
        add_branch(routes, route, next);
        return false;
    case FLOW_JUMP:
        add(routes, route->last, route->instruction.target, route->doubt);
        return false;
    case FLOW_INDIRECT_JUMP:
        if (route->doubt < DOUBT_JUMP)
            wait_in_line(routes, route->last, DOUBT_JUMP);
        return route->doubt >= DOUBT_JUMP;
    default:
        return route->instruction.flow == FLOW_RETURN;
    }
}

bool routes_next(struct routes *routes, struct route *ret)
{
    for (unsigned doubt = 0; doubt < DOUBT_COUNT;) {
        if (!routes->waiting[doubt]) {
            doubt++;
            continue;
        }
        *ret = (struct route){.last = routes->waiting[doubt], .doubt = doubt};
        routes->waiting[doubt] = routes->stretches[ret->last].next_waiting;
        if (read_stretch(routes, ret) && (ret->is_at_goal || go_on(routes, ret)))
            return true;
    }
    return false;
}

void routes_extend(struct routes *routes, const struct route *route, uintptr_t address,
                   enum doubt doubt)
{
    add(routes, route->last, address, (enum doubt)max_u64(doubt, route->doubt));
}

bool routes_extend_through_slot(struct routes *routes, const struct route *route, enum doubt doubt)
{
    uintptr_t target;
    if (!route->instruction.slot || !peek(route->instruction.slot, &target, sizeof target))
        return false;
    routes_extend(routes, route, target, doubt);
    return true;
}

void routes_run(struct routes *routes, const struct route *route, struct machine *machine)
{
    uint16_t order[ROUTES_MAX_STRETCHES];
    unsigned count = 0;
    for (unsigned index = route->last; index; index = routes->stretches[index].parent)
        order[count++] = (uint16_t)index;
    machine_init(machine, routes->stretches[1].start);
    while (count-- && !machine->is_lost) {
        const struct stretch *stretch = &routes->stretches[order[count]];
        struct effects effects;
        for (uintptr_t at = stretch->start; at < stretch->start + stretch->size;
             at += effects.size) {
            if (!read_instruction(routes, at, &effects)) {
                machine->is_lost = true;
                break;
            }
            machine_run(machine, at, &effects);
        }
    }
}
