#include "unwind/cfi.h"

#include "os/log.h"
#include "unwind/advisories.h"
#include "unwind/libunwind.h"
#include "unwind/made_up.h"
#include "unwind/modules.h"
#include "unwind/table_index.h"

#include <errno.h>

// unw_dyn_info_t. libunwind 1.6 added a word before the table's base, length and address without
// changing its soname, so their place is found by trying.
struct table_description {
    void *next, *previous;
    unw_word_t start_ip, end_ip, gp;
    int32_t format, padding;
    unw_word_t rest[5];
};

// How dwarf_cie_info_t begins, in every version.
struct procedure_description {
    struct range common_operations, operations;
};

enum table_fields {
    FIELDS_UNKNOWN,
    FIELDS_BEFORE_1_6,
    FIELDS_SINCE_1_6,
};

struct query {
    enum table_fields table_fields;
    struct module *module;
    bool is_pinned;
    const struct register_file *registers;
    struct stack_reader *stack; // or else the registers are made up
    struct made_up *made_up;
    struct range function; // empty if no unwind information was found
    bool has_guessed;
    struct advisories advisories;
    struct peek_window window;
};

static bool read_word(void *argument, uintptr_t address, uintptr_t *ret)
{
    struct query *query = argument;
    if (query->is_pinned && module_readable_size(query->module, address) >= sizeof *ret) {
        *ret = load_word(address);
        return true;
    }
    if (range_holds(query->module->layout.whole, address, 0))
        return peek_word(&query->window, address, ret);
    if (query->stack)
        return stack_read(query->stack, address, ret);
    return made_up_load(query->made_up, address, ret) || peek_word(&query->window, address, ret);
}

// On some CPUs libunwind does not fail with a table, but looks at the code and guesses.
static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument)
{
    struct query *query = argument;
    (void)space;
    query->has_guessed |= query->function.end && query->registers &&
                          address == query->registers->values[ARCH_REGISTER_PC];
    if (write || !read_word(query, address, value))
        return -UNW_EINVAL;
    *value = advisories_hide(&query->advisories, address, *value);
    return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *argument)
{
    (void)space;
    const struct register_file *registers = ((struct query *)argument)->registers;
    if (write || number < 0 || number >= ARCH_REGISTER_COUNT || !(registers->known >> number & 1))
        return -UNW_EBADREG;
    *value = registers->values[number];
    return 0;
}

// Never says UNW_ENOINFO, upon which libunwind would start guessing.
static int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *ret,
                          int need_unwind_info, void *argument)
{
    struct query *query = argument;
    const struct module_layout *layout = &query->module->layout;
    struct table_index index = table_index_of(query->module, query->is_pinned);
    if (!index.count || !range_holds(layout->code, address, 1))
        return -UNW_EINVAL;
    struct table_description table = {.start_ip = layout->code.start,
                                      .end_ip = layout->code.end,
                                      .format = UNW_INFO_FORMAT_REMOTE_TABLE};
    unw_word_t *fields = table.rest + query->table_fields;
    fields[0] = index.base;
    fields[1] = index.count;
    fields[2] = index.pairs;
    if (libunwind.search_table(space, address, &table, ret, need_unwind_info, query) < 0)
        return -UNW_EINVAL;
    query->function = (struct range){ret->start_ip, ret->end_ip};
    const struct procedure_description *procedure = need_unwind_info ? ret->unwind_info : NULL;
    if (procedure)
        query->advisories = (struct advisories){
            .operations = procedure->operations, .read = read_word, .reader = query};
    return 0;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *info, void *query)
{
    (void)space, (void)info, (void)query;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libunwind fixes the type.
static int find_dynamic_list(unw_addr_space_t space, unw_word_t *ret, void *query)
{
    (void)space, (void)ret, (void)query;
    return -UNW_ENOINFO;
}

int cfi_start(void)
{
    unw_accessors_t accessors = {
        .find_proc_info = find_procedure,
        .put_unwind_info = release_procedure,
        .get_dyn_info_list_addr = find_dynamic_list,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    return libunwind_start(&accessors);
}

int cfi_init(int fd, bool is_lazy)
{
    int error = libunwind_map(fd);
    return error || is_lazy ? error : cfi_start();
}

// Positive after a step, 0 at the end of the stack, negative on failure.
static int step(struct query *query, uintptr_t address, struct register_file *registers)
{
    unw_cursor_t cursor;
    struct register_file before = *registers;
    before.values[ARCH_REGISTER_PC] = address;
    query->registers = &before;
    query->function = (struct range){0};
    int result = query->table_fields ? libunwind.init_remote(&cursor, libunwind.space, query) : -1;
    if (result == 0)
        result = libunwind.step(&cursor);
    if (query->has_guessed || !query->function.end)
        result = -1;
    registers->known = 0;
    for (int number = 0; result > 0 && number < ARCH_REGISTER_COUNT; number++)
        if (libunwind.get_reg(&cursor, number == ARCH_REGISTER_PC ? UNW_REG_IP : number,
                              &registers->values[number]) == 0)
            registers->known |= 1ULL << number;
    query->registers = NULL;
    return result;
}

static int step_made_up(struct query *query, uintptr_t address, unsigned variant,
                        struct recipe *ret)
{
    struct made_up made_up;
    struct register_file registers;
    made_up_init(&made_up, variant, &registers);
    query->made_up = &made_up;
    int result = step(query, address, &registers);
    query->made_up = NULL;
    made_up_explain(&made_up, &registers, ret);
    return result;
}

// The table of glibc's lazy binding leaves out what the PLT has pushed, and so has the return
// address beyond the frame's end. Once that is popped, the link register has it.
static void include_return_address(struct recipe *recipe)
{
    struct term *cfa = &recipe->registers[ARCH_REGISTER_SP],
                *pc = &recipe->registers[ARCH_REGISTER_PC];
    if (cfa->base != ARCH_REGISTER_SP || cfa->loads || pc->base != cfa->base || pc->loads != 1 ||
        pc->offsets[0] != cfa->offsets[0] + (int32_t)sizeof(uintptr_t))
        return;
    cfa->offsets[0] = pc->offsets[0] + (int32_t)sizeof(uintptr_t);
    if (pc->offsets[0] < 0)
        *pc = (struct term){.base = ARCH_REGISTER_RETURN};
}

// An expression that does more than add and load, such as one that aligns, gives terms that differ
// with the values.
static rule_t derive(struct query *query, uintptr_t address)
{
    struct recipe first, second;
    rule_t rule;
    int result = step_made_up(query, address, 0, &first);
    if (!query->function.end)
        return rule_make(RULE_NO_CFI, 0);
    if (result == 0)
        return rule_make(RULE_ROOT, 0);
    bool is_linear = result > 0 && step_made_up(query, address, 1, &second) > 0 &&
                     memcmp(&first, &second, sizeof first) == 0;
    if (is_linear && ARCH_HAS_LINK_REGISTER)
        include_return_address(&first);
    if (is_linear && recipe_as_rule(&first, &rule))
        return rule;
    for (unsigned number = 0; is_linear && number < ARCH_REGISTER_COUNT; number++)
        is_linear = first.registers[number].base != MADE_UP_UNEXPLAINED;
    return rule_make(RULE_COMPLEX, is_linear ? recipes_add(&first) : NO_RECIPE);
}

static enum table_fields find_table_fields(void)
{
    static _Atomic enum table_fields found;
    uintptr_t known = (uintptr_t)cfi_init;
    int error = found ? 0 : cfi_start();
    unsigned agent = found || error ? 0 : modules_find(known);
    for (unsigned fields = FIELDS_SINCE_1_6; agent && fields && !found; fields--) {
        struct query query = {
            .table_fields = fields, .module = modules_get(agent), .is_pinned = true};
        if (derive(&query, known) == arch_rule_pack(arch_entry_rule()))
            found = fields;
    }
    if (agent && !found)
        log_warn(TOPIC_MODULES, "this libunwind is not understood; many stacks will be broken");
    if (error && error != -ENOENT)
        log_note(TOPIC_MODULES, "cannot start libunwind, so many stacks will be broken");
    return found;
}

static struct query query_about(struct module *module, bool is_pinned)
{
    return (struct query){
        .table_fields = find_table_fields(), .module = module, .is_pinned = is_pinned};
}

rule_t cfi_derive_rule(struct module *module, uintptr_t address, bool is_pinned)
{
    struct query query = query_about(module, is_pinned);
    return derive(&query, address);
}

struct range cfi_function(struct module *module, uintptr_t address)
{
    struct query query = query_about(module, module->is_permanent);
    struct recipe unused;
    step_made_up(&query, address, 0, &unused);
    return query.function;
}

bool cfi_step(struct module *module, uintptr_t address, struct stack_reader *stack,
              struct register_file *registers)
{
    struct query query = query_about(module, module->is_permanent);
    query.stack = stack;
    if (step(&query, address, registers) <= 0 || !(registers->known >> ARCH_REGISTER_PC & 1))
        return false;
    registers->values[ARCH_REGISTER_PC] = arch_return_address(registers->values[ARCH_REGISTER_PC]);
    return true;
}
