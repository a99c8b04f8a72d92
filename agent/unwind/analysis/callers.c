#include "unwind/analysis/callers.h"

#include "os/shelter.h"
#include "os/syscall.h"
#include "unwind/analysis/call_sites.h"
#include "unwind/analysis/routes.h"
#include "unwind/lookup.h"
#include "unwind/modules.h"

enum {
    WORD = sizeof(uintptr_t),
    MAX_ROUTES = 12,
    MAX_ENTRIES = 6,
    MAX_SCANNED_BYTES = 16 * 1024,
    MAX_FIBER_FRAME = 4096,
    CODE_CHUNK_BYTES = 512,
    DIGESTED_WORDS = 16,
    CALLER_CHECK_RARITY = 4,
};

struct search {
    const struct frame_state *frame;
    bool is_generated;
    struct register_file registers;
    bool has_recovered; // the registers that a walk does not keep
    struct finding finding;
    enum verdict verdict;
    struct registers caller;
};

static THREAD_LOCAL uint32_t chances;

static void provide_base(struct search *search, struct term term)
{
    bool is_missing = term.base < ANY_VALUE && !(search->registers.known >> term.base & 1);
    if (is_missing && term.base != ARCH_REGISTER_FP && !search->has_recovered) {
        search->has_recovered = true;
        recover_registers(search->frame, &search->registers);
    }
}

static bool is_by_record(const struct search *search)
{
    struct registers at = search->frame->at;
    struct arch_rule step = arch_record_rule();
    return arch_rule_cfa(step, &at) == search->caller.sp &&
           stack_step(search->frame->stack, step.saves, &at, search->caller.sp) &&
           at.fp == search->caller.fp;
}

// Code that switches between fibers returns too, but to no caller of its own.
static bool stays_on_stack(const struct search *search, struct term cfa_term)
{
    struct stack_reader *stack = search->frame->stack;
    uintptr_t sp = search->frame->at.sp, cfa = search->caller.sp, place;
    bool is_home = range_holds(stack->home, sp, 0);
    bool is_usual = cfa_term.base == ARCH_REGISTER_SP || cfa_term.base == ARCH_REGISTER_FP;
    while (cfa_term.loads--)
        if (!term_evaluate(cfa_term, &search->registers, stack, &place) ||
            !range_holds((struct range){sp - ARCH_RED_ZONE, cfa}, place, WORD))
            return false;
    bool may_be_empty = ARCH_HAS_LINK_REGISTER && search->caller.pc != search->frame->at.pc;
    return cfa + may_be_empty > sp && is_home == range_holds(stack->home, cfa, 0) &&
           cfa - sp <= (is_home || is_usual ? MAX_FRAME_SIZE : MAX_FIBER_FRAME);
}

// This holds even where callees drop their arguments, and so make the stack pointer's term wrong.
static bool unlinks_record(const struct recipe *recipe)
{
    const struct term unlinked = {.base = ARCH_REGISTER_FP, .loads = 1};
    return memcmp(&recipe->registers[ARCH_REGISTER_FP], &unlinked, sizeof unlinked) == 0;
}

// Where the term's last load reads; 0 if it has none.
static uintptr_t place_of(const struct search *search, struct term term)
{
    uintptr_t place;
    return term.loads-- && term_evaluate(term, &search->registers, search->frame->stack, &place)
               ? place
               : 0;
}

static enum verdict judge(struct search *search, const struct recipe *recipe, uintptr_t landmark)
{
    if ((ARCH_RECORD_ENDS_FRAME || search->is_generated) && unlinks_record(recipe))
        return VERDICT_RECORD;
    provide_base(search, recipe->registers[ARCH_REGISTER_SP]);
    provide_base(search, recipe->registers[ARCH_REGISTER_PC]);
    struct register_file caller;
    if (!recipe_apply(recipe, search->frame->stack, &search->registers, KEPT_REGISTERS, &caller))
        return VERDICT_NONE;
    search->caller = register_file_kept(&caller);
    if (ARCH_HAS_LINK_REGISTER)
        arch_reach_caller(&search->caller, place_of(search, recipe->registers[ARCH_REGISTER_PC]));
    if (!stays_on_stack(search, recipe->registers[ARCH_REGISTER_SP]))
        return VERDICT_NONE;
    if ((ARCH_RECORD_ENDS_FRAME || search->is_generated) && is_by_record(search))
        return VERDICT_RECORD;
    uintptr_t pc = search->caller.pc;
    return !range_holds(search->frame->stack->home, pc, 0) && call_site_leads_to(pc, landmark)
               ? VERDICT_CALLER
               : VERDICT_NONE;
}

static bool accept(struct search *search, enum verdict verdict, const struct recipe *recipe,
                   uintptr_t landmark)
{
    if (verdict == VERDICT_NONE)
        return false;
    search->verdict = verdict;
    search->finding.recipe = verdict == VERDICT_RECORD ? RECIPE_OF_RECORD : recipes_add(recipe);
    search->finding.landmark = landmark;
    return true;
}

// A wrong route that ends in another function's epilogue agrees with any frame pointer.
static bool try_exit(struct search *search, const struct machine *machine, enum doubt doubt,
                     uintptr_t landmark)
{
    struct recipe recipe;
    if (!machine_recipe_at_start(machine, &recipe))
        return false;
    enum verdict verdict = judge(search, &recipe, landmark);
    return (verdict != VERDICT_RECORD || doubt < DOUBT_GUESS) &&
           accept(search, verdict, &recipe, landmark);
}

// By this sample's registers; 0 if they do not tell. Any other target has the same frame to leave.
static uintptr_t resolve(struct search *search, struct term target)
{
    uintptr_t address;
    provide_base(search, target);
    return term_evaluate(target, &search->registers, search->frame->stack, &address) ? address : 0;
}

// An indirect jump is a return, a tail call or a switch. A switch has a case right after it.
static bool try_jump(struct search *search, struct routes *routes, const struct route *route,
                     struct machine *machine, uintptr_t landmark)
{
    struct term term = machine_jump_target(machine);
    uintptr_t target = route->instruction.slot ? 0 : resolve(search, term);
    if (target && !call_site_exists(target)) {
        routes_extend(routes, route, target, DOUBT_JUMP);
        return false;
    }
    if (target && try_exit(search, machine, route->doubt, landmark))
        return true;
    if (!routes_extend_through_slot(routes, route, route->doubt + 1) &&
        (term.is_sum || !search->is_generated))
        routes_extend(routes, route, route->address + route->instruction.size, route->doubt + 1);
    machine_leave_tail_call(machine);
    return !term.is_sum && try_exit(search, machine, route->doubt, landmark);
}

static bool search_forward(struct search *search, struct routes *routes, struct machine *machine)
{
    struct route route;
    uintptr_t landmark = 0;
    routes_init(routes, search->frame->at.pc, 0);
    for (unsigned count = 0; count < MAX_ROUTES && routes_next(routes, &route); count++) {
        if (!landmark || route.doubt <= DOUBT_CALL)
            landmark = route.address;
        routes_run(routes, &route, machine);
        if (route.instruction.flow == FLOW_RETURN
                ? try_exit(search, machine, route.doubt, landmark)
                : try_jump(search, routes, &route, machine, landmark))
            return true;
    }
    return false;
}

// Runs a route from `start` to the frame's address, and returns its doubt; DOUBT_COUNT for none.
static enum doubt run_from(const struct search *search, struct routes *routes,
                           struct machine *machine, uintptr_t start)
{
    struct route route = {0};
    routes_init(routes, start, search->frame->at.pc);
    while (routes_next(routes, &route) && !route.is_at_goal)
        routes_extend_through_slot(routes, &route, DOUBT_JUMP);
    if (!route.is_at_goal)
        return DOUBT_COUNT;
    routes_run(routes, &route, machine);
    return route.doubt;
}

// The word at `place`, or with 0 the link register, follows a direct call to `entry`.
static bool try_entry(struct search *search, struct routes *routes, struct machine *machine,
                      uintptr_t entry, uintptr_t place)
{
    uintptr_t pc = search->frame->at.pc;
    struct recipe recipe;
    if (run_from(search, routes, machine, entry) == DOUBT_COUNT ||
        !machine_recipe_at_end(machine, &recipe))
        return false;
    enum verdict verdict = judge(search, &recipe, pc);
    return (verdict == VERDICT_RECORD || arch_return_place(&search->caller) == place) &&
           accept(search, verdict, &recipe, pc);
}

// For a function that does not return from here. The calls on the stack name possible entries.
static void search_from_entries(struct search *search, struct routes *routes,
                                struct machine *machine)
{
    uintptr_t sp = search->frame->at.sp, word, entry;
    uintptr_t link = arch_link_register(&search->frame->at);
    unsigned tried = 0;
    if (link && lookup_call(link, &entry) && entry && try_entry(search, routes, machine, entry, 0))
        return;
    for (uintptr_t place = sp; place < sp + MAX_SCANNED_BYTES && tried < MAX_ENTRIES &&
                               stack_read(search->frame->stack, place, &word);
         place += WORD) {
        word = arch_return_address(word);
        if (!modules_code_frame(FRAME_RETURN, word) || !lookup_call(word, &entry) || !entry)
            continue;
        tried++;
        if (try_entry(search, routes, machine, entry, place))
            return;
    }
}

// The nearest instruction before `pc` that points the frame pointer at the stack, or 0.
static uintptr_t find_record_setup(uintptr_t pc)
{
    uint8_t code[CODE_CHUNK_BYTES];
    for (uintptr_t end = pc; pc - end < MAX_SCANNED_BYTES;
         end -= sizeof code - ARCH_MAX_INSTRUCTION_SIZE) {
        size_t offset;
        if (!peek(end - sizeof code, code, sizeof code))
            return 0;
        if (arch_find_last_record_setup(code, sizeof code, &offset))
            return end - sizeof code + offset;
    }
    return 0;
}

// For a function that neither returns from here nor was called directly.
static void search_for_record(struct search *search, struct routes *routes, struct machine *machine)
{
    uintptr_t pc = search->frame->at.pc, setup = find_record_setup(pc);
    const struct term *fp = &machine->registers[ARCH_REGISTER_FP];
    if (setup && run_from(search, routes, machine, setup) <= DOUBT_CALL &&
        fp->base == ARCH_REGISTER_SP && !fp->loads && (!fp->offsets[0] || !ARCH_RECORD_ENDS_FRAME))
        accept(search, VERDICT_RECORD, NULL, pc);
}

// Generated code may be replaced, and nothing checks a frame record as a caller is checked. So the
// finding has this in the place of its landmark.
static uintptr_t digest_around(uintptr_t pc)
{
    uint64_t words[DIGESTED_WORDS], digest = 0;
    bool is_read = peek(pc - sizeof words / 2, words, sizeof words);
    for (size_t i = 0; is_read && i < DIGESTED_WORDS; i++)
        digest = (digest ^ words[i]) * 0x9e3779b97f4a7c15ULL;
    return pc + (digest >> 40);
}

static void search_code(void *argument)
{
    struct search *search = argument;
    struct routes routes;
    struct machine machine;
    if (!search_forward(search, &routes, &machine) && !search->is_generated)
        search_from_entries(search, &routes, &machine);
    if (!search->verdict && !search->is_generated)
        search_for_record(search, &routes, &machine);
    if (search->verdict == VERDICT_RECORD && search->is_generated)
        search->finding.landmark = digest_around(search->frame->at.pc);
    search->finding.failures = search->verdict ? 0 : search->finding.failures + 1;
}

// True once in 2^rarity times. Chances come in the same order in every walk, so they are mixed.
static bool is_due(unsigned rarity)
{
    return !rarity || (++chances * 0x9e3779b9U) >> (32 - rarity) == 0;
}

enum verdict callers_find(const struct frame_state *frame, rule_t rule, struct registers *ret)
{
    uintptr_t pc = frame->at.pc, key = pc;
    if (rule_kind(rule) != RULE_NO_CFI) {
        // The table's rule stays in the cache, and this one goes beside it.
        rule_t module = rule & RULE_MODULE_MASK;
        key = pc | ~FRAME_ADDRESS_MASK;
        if (!rule_cache_find(key, frame->exact, &rule) || (rule & RULE_MODULE_MASK) != module)
            rule = rule_make(RULE_NO_CFI, 0) | module;
    }
    struct finding finding = finding_of(rule, pc);
    if (finding.recipe == RECIPE_OF_RECORD) {
        bool is_checked = !frame_module(rule) && is_due(frame->exact ? 0 : CALLER_CHECK_RARITY);
        if (!is_checked || digest_around(pc) == finding.landmark)
            return VERDICT_RECORD;
        finding = (struct finding){.recipe = NO_RECIPE};
    }
    const struct recipe *recipe = recipe_of(rule);
    struct search search = {
        .frame = frame, .is_generated = !frame_module(rule), .finding = finding};
    register_file_init(&search.registers, frame->at);
    if (recipe)
        search.verdict = judge(&search, recipe, finding.landmark);
    if (!search.verdict && is_due(finding.failures)) {
        shelter_run(search_code, &search);
        rule_cache_store(key, frame->exact, rule_with_finding(rule, pc, search.finding));
    }
    *ret = search.caller;
    return search.verdict;
}
