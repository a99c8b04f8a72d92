#include "unwind/plain_rows.h"

#include "arch/arch.h"
#include "unwind/table_index.h"

#include <dwarf.h>

enum {
    WORD = sizeof(uintptr_t),
    MAX_REMEMBERED = 4,
    OPERAND_MASK = 0x3f,
    // Negative numbers count down from here, as signed varints of one byte.
    VARINT_ZERO = 0x80,
    FIRST_VECTOR_REGISTER = 64,
    ADDRESS_ENCODING = DW_EH_PE_pcrel | DW_EH_PE_sdata4,
};

#define NO_CALLER UINT64_MAX

// Slots count words below the CFA; 0 for a register that is still in place.
struct row {
    uint64_t base, offset, fp_slot, return_slot;
};

struct program {
    uint64_t distance; // from the row's start to the address that is wanted
    uint64_t code_unit, data_unit;
    bool has_arrived;
    bool has_epilogue; // some row has undone what one before it did
    struct row row, initial, remembered[MAX_REMEMBERED];
    unsigned remembered_count;
};

static struct cursor cursor_at(const struct module *module, uintptr_t address)
{
    size_t size = module_readable_size(module, address);
    return (struct cursor){(const uint8_t *)address, size, 0, size == 0};
}

static int32_t next_offset(struct cursor *c)
{
    int32_t value = 0;
    struct bytes taken = cursor_take(c, sizeof value);
    if (taken.size)
        memcpy(&value, taken.data, sizeof value);
    return value;
}

static uintptr_t place_of(const struct cursor *c)
{
    return (uintptr_t)c->data + c->offset;
}

// A CIE or an FDE, after its length.
static struct cursor entry_at(const struct module *module, uintptr_t address)
{
    struct cursor c = cursor_at(module, address);
    return cursor_over(cursor_take(&c, (uint32_t)next_offset(&c)));
}

// The FDE of the last function that starts at or before `address`; 0 for none.
static uintptr_t search_table(struct module *module, uintptr_t address)
{
    struct table_index index = table_index_of(module, true);
    const struct index_pair *first = (const void *)index.pairs;
    size_t count = index.count;
    if (count == 0 || (range_holds(module->layout.whole, index.pairs, 0) &&
                       module_readable_size(module, index.pairs) < count * sizeof *first))
        return 0;
    for (size_t half; (half = count / 2); count -= half)
        first += first[half].start <= (intptr_t)(address - index.base) ? half : 0;
    return index.base + (uintptr_t)(intptr_t)first->entry;
}

static void advance(struct program *program, uint64_t units)
{
    uint64_t step = units * program->code_unit;
    program->has_arrived = step > program->distance;
    program->distance -= step;
}

static bool set_slot(struct row *row, unsigned dwarf_register, uint64_t slot)
{
    if (dwarf_register == ARCH_REGISTER_FP)
        row->fp_slot = slot;
    if (dwarf_register == ARCH_REGISTER_RETURN)
        row->return_slot = slot;
    return dwarf_register != ARCH_REGISTER_SP && dwarf_register < ARCH_REGISTER_COUNT;
}

static bool save(struct program *program, unsigned dwarf_register, uint64_t units)
{
    uint64_t distance = units * program->data_unit;
    return units && units <= UINT32_MAX && distance % WORD == 0 &&
           set_slot(&program->row, dwarf_register, distance / WORD);
}

static bool execute(struct program *program, struct cursor *c)
{
    struct row *row = &program->row;
    unsigned code = c->data[c->offset++], operand = code & OPERAND_MASK;
    uint64_t slot;
    switch (code > OPERAND_MASK ? code - operand : code) {
    case DW_CFA_nop:
        return true;
    case DW_CFA_advance_loc:
        advance(program, operand);
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(program, cursor_fixed(c, 1U << (code - DW_CFA_advance_loc1)));
        return true;
    case DW_CFA_offset:
        return save(program, operand, cursor_varint(c));
    case DW_CFA_offset_extended:
        return cursor_varint(c) >= FIRST_VECTOR_REGISTER && cursor_varint(c);
    case DW_CFA_restore_extended:
        return cursor_varint(c) >= FIRST_VECTOR_REGISTER;
    case DW_CFA_undefined:
        return cursor_varint(c) == ARCH_REGISTER_RETURN &&
               set_slot(row, ARCH_REGISTER_RETURN, NO_CALLER);
    case DW_CFA_restore:
        program->has_epilogue = true;
        slot =
            operand == ARCH_REGISTER_FP ? program->initial.fp_slot : program->initial.return_slot;
        return set_slot(row, operand, slot);
    case DW_CFA_def_cfa:
        row->base = cursor_varint(c);
        row->offset = cursor_varint(c);
        return true;
    case DW_CFA_def_cfa_register:
        row->base = cursor_varint(c);
        return true;
    case DW_CFA_def_cfa_offset:
        row->offset = cursor_varint(c);
        program->has_epilogue |= !row->offset;
        return true;
    case DW_CFA_remember_state:
        if (program->remembered_count == MAX_REMEMBERED)
            return false;
        program->remembered[program->remembered_count++] = *row;
        return true;
    case DW_CFA_restore_state:
        if (program->remembered_count == 0)
            return false;
        *row = program->remembered[--program->remembered_count];
        return true;
    case DW_CFA_GNU_args_size:
        cursor_varint(c);
        return true;
    default:
        return arch_table_operation_is_advisory(code);
    }
}

static bool run(struct program *program, struct cursor c)
{
    while (!program->has_arrived && cursor_has_more(&c))
        if (!execute(program, &c))
            return false;
    return !c.failed;
}

// Moves on to a CIE's instructions, if all before them is as compilers write it.
static bool read_usual_header(struct program *program, struct cursor *cie)
{
    if (next_offset(cie) != 0 || cursor_fixed(cie, 1) != 1 || cursor_fixed(cie, 1) != 'z')
        return false;
    // C++ adds a personality routine and its data.
    uint64_t letter = cursor_fixed(cie, 1);
    while (letter == 'P' || letter == 'L')
        letter = cursor_fixed(cie, 1);
    if (letter != 'R')
        return false;
    // These have no data. They tell of ARM's second key for signatures, and of its tagged stacks.
    do
        letter = cursor_fixed(cie, 1);
    while (letter == 'B' || letter == 'G');
    if (letter != '\0')
        return false;
    program->code_unit = cursor_fixed(cie, 1);
    program->data_unit = VARINT_ZERO - cursor_fixed(cie, 1);
    if (program->code_unit > WORD || program->data_unit - 1 >= WORD ||
        cursor_varint(cie) != ARCH_REGISTER_RETURN)
        return false;
    struct bytes augmentation = cursor_bytes(cie);
    return augmentation.size && augmentation.data[augmentation.size - 1] == ADDRESS_ENCODING;
}

static bool make_rule(const struct row *row, rule_t *ret)
{
    if (row->return_slot == NO_CALLER) {
        *ret = rule_make(RULE_ROOT, 0);
        return true;
    }
    bool from_fp = row->base == ARCH_REGISTER_FP;
    return (from_fp || row->base == ARCH_REGISTER_SP) &&
           rule_of_row((struct frame_row){from_fp, row->offset, row->fp_slot, row->return_slot},
                       ret);
}

// Gets the program ready for the operations of the function that holds `address`, and finds those.
static inline bool begin(struct program *program, struct module *module, uintptr_t address,
                         struct cursor *fde)
{
    uintptr_t entry = search_table(module, address);
    if (!entry)
        return false;
    *fde = entry_at(module, entry);
    uintptr_t place = place_of(fde);
    struct cursor cie = entry_at(module, place - (uint32_t)next_offset(fde));
    place = place_of(fde);
    uintptr_t start = place + (uintptr_t)(intptr_t)next_offset(fde);
    uint32_t size = (uint32_t)next_offset(fde);
    cursor_bytes(fde);

    *program = (struct program){.distance = address - start};
    if (program->distance >= size || !read_usual_header(program, &cie) || !run(program, cie))
        return false;
    program->initial = program->row;
    return true;
}

bool plain_rows_find(struct module *module, uintptr_t address, rule_t *ret)
{
    struct program program;
    struct cursor fde;
    return begin(&program, module, address, &fde) && run(&program, fde) &&
           make_rule(&program.row, ret);
}

uintptr_t plain_rows_without_epilogue(struct module *module, uintptr_t address)
{
    struct program program;
    struct cursor fde;
    if (!begin(&program, module, address, &fde))
        return 0;
    uintptr_t start = address - program.distance;
    program.distance = UINT64_MAX;
    while (!program.has_epilogue && cursor_has_more(&fde))
        if (!execute(&program, &fde))
            return 0;
    return program.has_epilogue ? 0 : start;
}
