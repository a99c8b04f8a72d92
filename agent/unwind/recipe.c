#include "unwind/recipe.h"

#include "os/clock.h"
#include "os/page.h"
#include "os/syscall.h"

enum {
    // A rule has the recipe's id, the failures and the landmark's distance, from low to high.
    ID_BITS = 12,
    FAILURE_BITS = 4,
    DISTANCE_BITS = ARCH_RULE_BITS - ID_BITS - FAILURE_BITS,
    RECIPE_COUNT = 1 << ID_BITS,
    FIRST_COUNT = 32,
    MAX_PROBES = 64,
};

struct entry {
    atomic_bool is_complete; // for good
    struct recipe recipe;
};

// By id. Most programs need a few, for such code as vfork(), and only assembly needs the rest.
static BULKY struct entry first_entries[FIRST_COUNT];
static struct entry *_Atomic later_entries;
static atomic_uint last_id = RECIPE_OF_RECORD;
static BULKY _Atomic uint16_t ids_by_hash[RECIPE_COUNT];

bool term_evaluate(struct term term, const struct register_file *registers,
                   struct stack_reader *stack, uintptr_t *ret)
{
    if (term.base >= ANY_VALUE || !(registers->known >> term.base & 1))
        return false;
    *ret = registers->values[term.base] + (uintptr_t)(intptr_t)term.offsets[0];
    for (unsigned i = 1; i <= term.loads; i++) {
        if (!stack_read(stack, *ret, ret))
            return false;
        *ret += (uintptr_t)(intptr_t)term.offsets[i];
    }
    return true;
}

// In the epilogue of a realigned frame, gcc's rows go on finding the saved registers through the
// frame pointer when that is the caller's again.
static bool has_restored_fp(const struct recipe *recipe, struct stack_reader *stack,
                            const struct register_file *registers)
{
    struct term term = recipe->registers[ARCH_REGISTER_SP];
    struct range frame = {registers->values[ARCH_REGISTER_SP], 0};
    return term.base != ARCH_REGISTER_FP && registers->known >> ARCH_REGISTER_FP & 1 &&
           term_evaluate(term, registers, stack, &frame.end) &&
           !range_holds(frame, registers->values[ARCH_REGISTER_FP], sizeof(uintptr_t));
}

bool recipe_apply(const struct recipe *recipe, struct stack_reader *stack,
                  const struct register_file *registers, uint64_t wanted, struct register_file *ret)
{
    const uint64_t needed = 1ULL << ARCH_REGISTER_SP | 1ULL << ARCH_REGISTER_PC;
    uintptr_t value;
    ret->known = 0;
    for (wanted %= 1ULL << ARCH_REGISTER_COUNT; wanted; wanted &= wanted - 1) {
        unsigned number = (unsigned)__builtin_ctzll(wanted);
        struct term term = recipe->registers[number];
        if (term.base == ARCH_REGISTER_FP && term.loads &&
            has_restored_fp(recipe, stack, registers))
            term = (struct term){.base = (uint16_t)number};
        if (term_evaluate(term, registers, stack, &value))
            register_file_put(ret, number,
                              number == ARCH_REGISTER_PC ? arch_return_address(value) : value);
    }
    return (ret->known & needed) == needed;
}

// In words below the CFA, or 0 for a register that is still in place.
static bool find_slot(const struct term *term, unsigned number, const struct term *cfa,
                      uint64_t *ret)
{
    int64_t distance = term->loads ? (int64_t)cfa->offsets[0] - term->offsets[0] : 0;
    *ret = (uint64_t)distance / sizeof(uintptr_t);
    if (!term->loads)
        return term->base == number && !term->offsets[0];
    return term->loads == 1 && term->base == cfa->base && !term->offsets[1] && distance > 0 &&
           (uint64_t)distance % sizeof(uintptr_t) == 0;
}

// Where a context would lie above the stack pointer, if the register is loaded from one; else -1.
static int64_t context_of(const struct recipe *recipe, unsigned number)
{
    const struct term *term = &recipe->registers[number];
    return term->base == ARCH_REGISTER_SP && term->loads == 1 && !term->offsets[1]
               ? term->offsets[0] - (int64_t)arch_context_offset(number)
               : -1;
}

bool recipe_as_rule(const struct recipe *recipe, rule_t *ret)
{
    const struct term *terms = recipe->registers, *cfa = &terms[ARCH_REGISTER_SP];
    int64_t context = context_of(recipe, ARCH_REGISTER_SP);
    if (context >= 0 && context == context_of(recipe, ARCH_REGISTER_PC)) {
        *ret = rule_make(RULE_SIGNAL, (uint32_t)context);
        return true;
    }
    struct frame_row row = {.from_fp = cfa->base == ARCH_REGISTER_FP,
                            .offset = (uint64_t)(int64_t)cfa->offsets[0]};
    return (row.from_fp || cfa->base == ARCH_REGISTER_SP) && !cfa->loads &&
           find_slot(&terms[ARCH_REGISTER_FP], ARCH_REGISTER_FP, cfa, &row.fp_slot) &&
           find_slot(&terms[ARCH_REGISTER_PC], ARCH_REGISTER_RETURN, cfa, &row.return_slot) &&
           rule_of_row(row, ret);
}

struct finding finding_of(rule_t rule, uintptr_t pc)
{
    int64_t distance = (int64_t)(rule << (64 - ARCH_RULE_BITS)) >> (64 - DISTANCE_BITS);
    return (struct finding){rule % RECIPE_COUNT, (rule >> ID_BITS) % (1 << FAILURE_BITS),
                            pc + (uintptr_t)distance};
}

rule_t rule_with_finding(rule_t rule, uintptr_t pc, struct finding finding)
{
    const uint64_t limit = 1ULL << DISTANCE_BITS;
    uint64_t distance = finding.landmark - pc;
    distance = distance + limit / 2 < limit ? distance % limit : 0;
    return rule >> ARCH_RULE_BITS << ARCH_RULE_BITS | distance << (ID_BITS + FAILURE_BITS) |
           min_u64(finding.failures, (1 << FAILURE_BITS) - 1) << ID_BITS | finding.recipe;
}

static struct entry *entry_of(unsigned id)
{
    if (id < FIRST_COUNT)
        return &first_entries[id];
    struct entry *later = atomic_load(&later_entries);
    return later ? &later[id - FIRST_COUNT] : NULL;
}

static void map_later_entries(void)
{
    const size_t size = (RECIPE_COUNT - FIRST_COUNT) * sizeof(struct entry);
    struct entry *none = NULL, *fresh = sys_map(size);
    if (fresh && !atomic_compare_exchange_strong(&later_entries, &none, fresh))
        sys(munmap, fresh, size);
}

static unsigned append(const struct recipe *recipe)
{
    unsigned id = last_id < RECIPE_COUNT ? ++last_id : RECIPE_COUNT;
    if (id >= RECIPE_COUNT)
        return NO_RECIPE;
    if (!entry_of(id))
        map_later_entries();
    struct entry *entry = entry_of(id);
    if (!entry)
        return NO_RECIPE;
    entry->recipe = *recipe;
    atomic_store(&entry->is_complete, true);
    return id;
}

static uint64_t hash_of(const struct recipe *recipe)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < sizeof *recipe; at += sizeof(uintptr_t))
        hash = (hash ^ hash >> 32 ^ load_word((uintptr_t)recipe + at)) * 0x9e3779b97f4a7c15ULL;
    return hash >> 32;
}

// Two threads that add one recipe at once may each get an id, which only wastes an entry.
unsigned recipes_add(const struct recipe *recipe)
{
    uint64_t hash = hash_of(recipe);
    for (unsigned probe = 0; probe < MAX_PROBES; probe++) {
        _Atomic uint16_t *place = &ids_by_hash[(hash + probe) % RECIPE_COUNT];
        unsigned id = atomic_load(place);
        if (id == NO_RECIPE) {
            id = append(recipe);
            atomic_compare_exchange_strong(place, &(uint16_t){NO_RECIPE}, (uint16_t)id);
            return id;
        }
        const struct entry *entry = entry_of(id);
        if (entry && memcmp(&entry->recipe, recipe, sizeof *recipe) == 0)
            return id;
    }
    return NO_RECIPE;
}

const struct recipe *recipe_of(rule_t rule)
{
    bool may_have_one = rule_kind(rule) == RULE_NO_CFI || rule_kind(rule) == RULE_COMPLEX;
    struct entry *entry = may_have_one ? entry_of(rule % RECIPE_COUNT) : NULL;
    return entry && atomic_load(&entry->is_complete) ? &entry->recipe : NULL;
}
