#include "unwind/made_up.h"

// A value is the mark, its origin, and low bits that leave room for an offset either way. Origins
// are the registers, and then the loads.
#define MARK (0x5aULL << 56)
#define ORIGIN_SHIFT 40
#define ORIGIN_MASK 0xffffULL
#define MIDDLE (1ULL << 36)

// Whole words, or libunwind would piece a loaded value together from two.
static uintptr_t value_of(const struct made_up *made_up, uint64_t origin)
{
    uintptr_t words = made_up->variant ? (1 << 20) - 1 - 2 * origin * origin : 0;
    return MARK | origin << ORIGIN_SHIFT | MIDDLE | words * sizeof(uintptr_t);
}

static bool is_made_up(uintptr_t value)
{
    return value >> 56 == MARK >> 56;
}

void made_up_init(struct made_up *made_up, unsigned variant, struct register_file *ret)
{
    made_up->variant = variant;
    made_up->load_count = 0;
    ret->known = 0;
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++)
        register_file_put(ret, number, value_of(made_up, number));
}

bool made_up_load(struct made_up *made_up, uintptr_t address, uintptr_t *ret)
{
    if (!is_made_up(address) || made_up->load_count == MADE_UP_MAX_LOADS)
        return false;
    *ret = value_of(made_up, ARCH_REGISTER_COUNT + made_up->load_count);
    made_up->loads[made_up->load_count++] = address;
    return true;
}

static struct term explain(const struct made_up *made_up, uintptr_t value, unsigned loads_left)
{
    const struct term unexplained = {.base = MADE_UP_UNEXPLAINED};
    uint64_t origin = value >> ORIGIN_SHIFT & ORIGIN_MASK;
    int64_t offset = (int64_t)(value - value_of(made_up, origin));
    struct term term = {.base = (uint16_t)origin};
    if (offset != (int32_t)offset)
        return unexplained;
    if (origin >= ARCH_REGISTER_COUNT) {
        if (!loads_left || origin - ARCH_REGISTER_COUNT >= made_up->load_count)
            return unexplained;
        term = explain(made_up, made_up->loads[origin - ARCH_REGISTER_COUNT], loads_left - 1);
        term.loads++;
    }
    term.offsets[term.loads] = (int32_t)offset;
    return term;
}

void made_up_explain(const struct made_up *made_up, const struct register_file *results,
                     struct recipe *ret)
{
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++)
        ret->registers[number] = results->known >> number & 1
                                     ? explain(made_up, results->values[number], TERM_MAX_LOADS)
                                     : (struct term){.base = ANY_VALUE};
}
