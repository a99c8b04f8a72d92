#include "unwind/analysis/machine.h"

#define NO_TERM ((struct term){.base = ANY_VALUE})
// From the caller's stack pointer to where a call leaves its return address.
#define RETURN_PLACE ((intptr_t)arch_pushed_return_place(0))

static struct term plain(unsigned base)
{
    return (struct term){.base = (uint16_t)base};
}

static bool is_known(struct term term)
{
    return term.base < ANY_VALUE;
}

static bool are_equal(const struct term *a, const struct term *b)
{
    return a->offsets[0] == b->offsets[0] && a->base == b->base && a->loads == b->loads &&
           a->offsets[1] == b->offsets[1] && a->offsets[2] == b->offsets[2];
}

static struct term shifted(struct term term, int64_t offset)
{
    int32_t *last = &term.offsets[term.loads];
    return __builtin_add_overflow(*last, offset, last) ? NO_TERM : term;
}

static struct term loaded(struct term address)
{
    return is_known(address) && address.loads++ < TERM_MAX_LOADS ? address : NO_TERM;
}

// Each unknown value is told from all others, so that a stack pointer that was aligned still finds
// what is stored through it.
static struct term distinct(struct machine *machine, struct term term)
{
    if (term.base != ANY_VALUE)
        return term;
    machine->is_lost |= ++machine->unknowns == UINT16_MAX;
    return plain(machine->unknowns);
}

void machine_init(struct machine *machine, uintptr_t start)
{
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++)
        machine->registers[number] = plain(number);
    machine->start = start;
    machine->store_count = 0;
    machine->unknowns = ANY_VALUE;
    machine->last_stack_change = 0;
    machine->has_called = machine->is_lost = false;
}

static unsigned find_store(const struct machine *machine, struct term address)
{
    unsigned i = 0;
    while (i < machine->store_count && !are_equal(&machine->stores[i].address, &address))
        i++;
    return i;
}

static struct term load(const struct machine *machine, struct term address)
{
    unsigned i = find_store(machine, address);
    return i < machine->store_count ? machine->stores[i].value : loaded(address);
}

static bool is_on_stack(const struct machine *machine, struct term address)
{
    return address.base == ARCH_REGISTER_SP ||
           address.base == machine->registers[ARCH_REGISTER_SP].base ||
           address.base == machine->registers[ARCH_REGISTER_FP].base;
}

static void store(struct machine *machine, struct term address, struct term value)
{
    if (!is_on_stack(machine, address))
        return;
    unsigned i = find_store(machine, address);
    machine->is_lost |= i == MACHINE_MAX_STORES;
    if (machine->is_lost)
        return;
    machine->store_count += i == machine->store_count;
    machine->stores[i].address = address;
    machine->stores[i].value = distinct(machine, value);
}

static struct term source(const struct machine *machine, unsigned number, uintptr_t next)
{
    if (number == ARCH_REGISTER_PC)
        return shifted(plain(number), (int64_t)(next - machine->start));
    return number == ANY_VALUE ? NO_TERM : machine->registers[number];
}

static void set(struct machine *machine, uintptr_t address, unsigned number, struct term value)
{
    machine->registers[number] = distinct(machine, value);
    if (number == ARCH_REGISTER_SP)
        machine->last_stack_change = address;
}

void machine_run(struct machine *machine, uintptr_t address, const struct effects *effects)
{
    uintptr_t next = address + effects->size;
    for (const struct effect *e = effects->items; e < effects->items + effects->count; e++) {
        struct term sum = shifted(source(machine, e->base, next), e->offset);
        if (e->kind == EFFECT_STORE)
            store(machine, sum, source(machine, e->subject, next));
        else
            set(machine, address, e->subject, e->kind == EFFECT_SET ? sum : load(machine, sum));
    }
    for (uint64_t left = effects->overwritten; left; left &= left - 1) {
        unsigned number = (unsigned)__builtin_ctzll(left);
        set(machine, address, number, NO_TERM);
        machine->registers[number].is_sum = effects->adds;
    }
    if (effects->flow == FLOW_CALL) {
        machine->has_called = true;
        machine->stale_result = machine->registers[ARCH_REGISTER_RESULT];
    }
    // A loop that probes or wipes the stack moves its pointer by more than this one turn.
    if (effects->flow == FLOW_BRANCH && effects->target == machine->last_stack_change)
        set(machine, address, ARCH_REGISTER_SP, NO_TERM);
}

struct term machine_jump_target(const struct machine *machine)
{
    struct term target = machine->registers[ARCH_REGISTER_PC];
    bool is_result = machine->has_called && (target.base == ARCH_REGISTER_RESULT ||
                                             are_equal(&target, &machine->stale_result));
    return is_result ? NO_TERM : target;
}

void machine_leave_tail_call(struct machine *machine)
{
    struct term *sp = &machine->registers[ARCH_REGISTER_SP];
    machine->registers[ARCH_REGISTER_PC] =
        RETURN_PLACE ? load(machine, *sp) : machine->registers[ARCH_REGISTER_RETURN];
    *sp = shifted(*sp, -RETURN_PLACE);
}

// Of the other registers, a caller can count only on those that nothing has touched.
static bool is_worth_keeping(unsigned number, struct term term)
{
    const uint64_t needed = ARCH_CALLEE_SAVED | 1ULL << ARCH_REGISTER_SP | 1ULL << ARCH_REGISTER_PC;
    struct term untouched = plain(number);
    return is_known(term) && term.base != ARCH_REGISTER_PC &&
           (needed >> number & 1 || are_equal(&term, &untouched));
}

static bool finish(const struct machine *machine, struct recipe *recipe)
{
    struct term *terms = recipe->registers;
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++)
        if (!is_worth_keeping(number, terms[number]))
            terms[number] = NO_TERM;
    return !machine->is_lost && is_known(terms[ARCH_REGISTER_SP]) &&
           is_known(terms[ARCH_REGISTER_PC]);
}

bool machine_recipe_at_start(const struct machine *machine, struct recipe *ret)
{
    memcpy(ret->registers, machine->registers, sizeof ret->registers);
    // Some functions drop their arguments as they return, but the frame ends where the call was.
    struct term place = ret->registers[ARCH_REGISTER_PC];
    if (RETURN_PLACE && (!place.loads || place.offsets[place.loads--]))
        return false;
    if (RETURN_PLACE)
        ret->registers[ARCH_REGISTER_SP] = shifted(place, -RETURN_PLACE);
    return finish(machine, ret);
}

// What the register `original` held at the start, given that `holder` now has `value`.
static struct term undo(struct term holder, struct term value, unsigned original)
{
    return value.base == original && !value.loads ? shifted(holder, -(int64_t)value.offsets[0])
                                                  : NO_TERM;
}

static struct term find_in_register(const struct machine *machine, unsigned number,
                                    unsigned original)
{
    return undo(plain(number), machine->registers[number], original);
}

// `first_sp` is the stack pointer at the start, if that has been found.
static struct term find_on_stack(const struct machine *machine, unsigned original,
                                 struct term first_sp)
{
    struct term sp = machine->registers[ARCH_REGISTER_SP], found = NO_TERM;
    for (unsigned i = 0; i < machine->store_count && !is_known(found); i++) {
        struct term address = machine->stores[i].address;
        struct term base = address.base == ARCH_REGISTER_SP
                               ? first_sp
                               : undo(plain(ARCH_REGISTER_SP), sp, address.base);
        if (!address.loads)
            found =
                undo(loaded(shifted(base, address.offsets[0])), machine->stores[i].value, original);
    }
    return found;
}

// A copy in another register comes last, since the routes that were not run may have reused that.
static struct term find_first_sp(const struct machine *machine)
{
    struct term found = find_in_register(machine, ARCH_REGISTER_SP, ARCH_REGISTER_SP);
    if (!is_known(found))
        found = find_on_stack(machine, ARCH_REGISTER_SP, NO_TERM);
    if (!is_known(found))
        found = find_in_register(machine, ARCH_REGISTER_FP, ARCH_REGISTER_SP);
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT && !is_known(found); number++)
        found = find_in_register(machine, number, ARCH_REGISTER_SP);
    return found;
}

bool machine_recipe_at_end(const struct machine *machine, struct recipe *ret)
{
    struct term first_sp = find_first_sp(machine);
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++) {
        struct term saved = find_on_stack(machine, number, first_sp);
        ret->registers[number] =
            is_known(saved) ? saved : find_in_register(machine, number, number);
    }
    ret->registers[ARCH_REGISTER_PC] =
        RETURN_PLACE ? loaded(first_sp) : ret->registers[ARCH_REGISTER_RETURN];
    ret->registers[ARCH_REGISTER_SP] = shifted(first_sp, -RETURN_PLACE);
    return finish(machine, ret);
}
