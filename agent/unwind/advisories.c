#include "unwind/advisories.h"

#include <dwarf.h>

enum {
    WORD = sizeof(uintptr_t),
    LAST_PLAIN_CODE = 0x3f,
};

// A digit is that many bytes, v a varint, and b a block with its length before it.
static const char *operands_of(unsigned code)
{
    static const char *const operands[] = {
        [DW_CFA_advance_loc1] = "1",     [DW_CFA_advance_loc2] = "2",
        [DW_CFA_advance_loc4] = "4",     [DW_CFA_set_loc] = "4",
        [DW_CFA_offset_extended] = "vv", [DW_CFA_offset_extended_sf] = "vv",
        [DW_CFA_restore_extended] = "v", [DW_CFA_undefined] = "v",
        [DW_CFA_same_value] = "v",       [DW_CFA_register] = "vv",
        [DW_CFA_def_cfa] = "vv",         [DW_CFA_def_cfa_sf] = "vv",
        [DW_CFA_def_cfa_register] = "v", [DW_CFA_def_cfa_expression] = "b",
        [DW_CFA_def_cfa_offset] = "v",   [DW_CFA_def_cfa_offset_sf] = "v",
        [DW_CFA_expression] = "vb",      [DW_CFA_val_expression] = "vb",
        [DW_CFA_val_offset] = "vv",      [DW_CFA_val_offset_sf] = "vv",
        [DW_CFA_GNU_args_size] = "v",    [DW_CFA_GNU_negative_offset_extended] = "vv",
    };
    if (code > LAST_PLAIN_CODE)
        return (code & ~(unsigned)LAST_PLAIN_CODE) == DW_CFA_offset ? "v" : "";
    return code < sizeof operands / sizeof *operands && operands[code] ? operands[code] : "";
}

// 0 where it cannot be read, which libunwind will then find too.
static uint8_t take_byte(const struct advisories *advisories, uintptr_t *address)
{
    uintptr_t word, offset = *address % WORD;
    bool is_read = advisories->read(advisories->reader, *address - offset, &word);
    ++*address;
    return is_read ? (uint8_t)(word >> 8 * offset) : 0;
}

static uint32_t take_varint(const struct advisories *advisories, uintptr_t *address)
{
    uint32_t value = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80 && *address < advisories->operations.end;
         shift += 7) {
        byte = take_byte(advisories, address);
        value |= shift < 32 ? (byte & 0x7f) << shift : 0;
    }
    return value;
}

// Returns the operation's code.
static unsigned take_operation(const struct advisories *advisories, uintptr_t *address)
{
    unsigned code = take_byte(advisories, address);
    for (const char *kind = operands_of(code); *kind; kind++) {
        uint32_t value = *kind > '9' ? take_varint(advisories, address) : (uint32_t)(*kind - '0');
        *address += *kind == 'v' ? 0 : value;
    }
    return code;
}

static bool may_hold_one(uintptr_t word)
{
    for (unsigned i = 0; i < WORD; i++)
        if (arch_table_operation_is_advisory((uint8_t)(word >> 8 * i)))
            return true;
    return false;
}

uintptr_t advisories_hide(struct advisories *advisories, uintptr_t address, uintptr_t word)
{
    struct range operations = advisories->operations;
    if (!may_hold_one(word) || address + WORD <= operations.start || address >= operations.end)
        return word;
    uintptr_t at = range_holds(operations, advisories->next, 0) && advisories->next <= address
                       ? advisories->next
                       : operations.start;
    while (at < address + WORD && at < operations.end) {
        uintptr_t start = at;
        advisories->next = start <= address ? start : advisories->next;
        if (arch_table_operation_is_advisory(take_operation(advisories, &at)) && start >= address)
            word &= ~((uintptr_t)UINT8_MAX << 8 * (start - address));
    }
    return word;
}
