#include "symbols/entries.h"

#include "symbols/elf_file.h"

#include <dwarf.h>

enum {
    MAX_ABBREVIATION_CODE = 1 << 18, // producers count them from 1
    VARIABLE_SIZE = -1,
};

// So many bytes, then one value of a form whose size varies.
struct skip_step {
    uint32_t bytes;
    uint32_t form;
};

struct entry_shape {
    int tag; // 0 until it is learnt
    bool has_children, has_addresses, is_declaration, is_abstract;
    uint32_t first_step, step_count;
    uint32_t last_bytes;
};

bool entry_reader_init(struct entry_reader *reader, Dwarf_Die root)
{
    *reader = (struct entry_reader){.root = root};
    Dwarf_Die last;
    if (dwarf_cu_info(root.cu, &reader->version, NULL, NULL, NULL, NULL, &reader->address_size,
                      &reader->offset_size) != 0)
        return false;
    Dwarf_Off header_size = dwarf_cuoffset(&root);
    struct cursor header =
        cursor_over((struct bytes){(const uint8_t *)root.addr - header_size, header_size});
    cursor_take(&header, reader->offset_size == 8 ? 4 : 0);
    uint64_t length = cursor_fixed(&header, reader->offset_size);
    uintptr_t end = (uintptr_t)header.data + header.offset + length;
    reader->end = (const uint8_t *)end;
    return !header.failed && end > (uintptr_t)root.addr &&
           dwarf_die_addr_die(dwarf_cu_getdwarf(root.cu), (void *)(end - 1), &last) &&
           last.cu == root.cu;
}

void entry_reader_free(struct entry_reader *reader)
{
    array_free(&reader->shapes);
    array_free(&reader->steps);
}

static int size_of_form(const struct entry_reader *reader, uint64_t form)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_addr:
        return reader->address_size;
    case DW_FORM_ref_addr:
        return reader->version == 2 ? reader->address_size : reader->offset_size;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return reader->offset_size;
    default:
        return VARIABLE_SIZE;
    }
}

static void skip_variable_value(const struct entry_reader *reader, struct cursor *c, uint64_t form)
{
    while (form == DW_FORM_indirect)
        form = cursor_varint(c);
    switch (form) {
    case DW_FORM_sdata:
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        while (cursor_fixed(c, 1) & 0x80)
            continue;
        break;
    case DW_FORM_string:
        cursor_text(c);
        break;
    case DW_FORM_exprloc:
    case DW_FORM_block:
        cursor_bytes(c);
        break;
    case DW_FORM_block1:
        cursor_take(c, cursor_fixed(c, 1));
        break;
    case DW_FORM_block2:
        cursor_take(c, cursor_fixed(c, 2));
        break;
    case DW_FORM_block4:
        cursor_take(c, cursor_fixed(c, 4));
        break;
    default: // an unknown form fails, as too long
        cursor_take(c, (uint64_t)size_of_form(reader, form));
    }
}

static struct entry_shape learn_shape(struct entry_reader *reader, Dwarf_Die example)
{
    struct entry_shape shape = {.tag = dwarf_tag(&example),
                                .first_step = (uint32_t)reader->steps.count};
    if (shape.tag <= 0)
        return (struct entry_shape){0};
    shape.has_children = dwarf_haschildren(&example) > 0;
    unsigned name, form;
    for (size_t i = 0; dwarf_getabbrevattr(example.abbrev, i, &name, &form, NULL) == 0; i++) {
        shape.is_declaration |= name == DW_AT_declaration;
        shape.is_abstract |= name == DW_AT_inline || name == DW_AT_abstract_origin;
        shape.has_addresses |= name == DW_AT_low_pc || name == DW_AT_ranges;
        int size = size_of_form(reader, form);
        if (size != VARIABLE_SIZE) {
            shape.last_bytes += (uint32_t)size;
            continue;
        }
        array_push(&reader->steps, ((struct skip_step){shape.last_bytes, form}));
        shape.step_count++;
        shape.last_bytes = 0;
    }
    return shape;
}

// NULL if the code is not valid.
static const struct entry_shape *shape_of(const struct entry_walk *walk, uint64_t code)
{
    struct entry_reader *reader = walk->reader;
    if (code < reader->shapes.count && reader->shapes.items[code].tag)
        return &reader->shapes.items[code];
    if (code > MAX_ABBREVIATION_CODE)
        return NULL;
    struct entry_shape shape = learn_shape(reader, entry_walk_die(walk));
    if (!shape.tag)
        return NULL;
    array_extend_to(&reader->shapes, code + 1);
    reader->shapes.items[code] = shape;
    return &reader->shapes.items[code];
}

struct entry_walk entry_walk_begin(struct entry_reader *reader, const Dwarf_Die *top)
{
    const uint8_t *start = top->addr;
    return (struct entry_walk){
        .reader = reader,
        .cursor = cursor_over((struct bytes){start, (size_t)(reader->end - start)}),
    };
}

bool entry_walk_next(struct entry_walk *walk)
{
    struct cursor *c = &walk->cursor;
    uint64_t code = 0;
    while (!code) {
        if (!cursor_has_more(c) || (walk->position && !walk->next_depth))
            return false;
        walk->position = c->data + c->offset;
        code = cursor_varint(c);
        if (!code && walk->next_depth) // the end of a list of children
            walk->next_depth--;
    }
    const struct entry_shape *shape = shape_of(walk, code);
    if (!shape) {
        c->failed = true;
        return false;
    }
    for (uint32_t i = 0; i < shape->step_count; i++) {
        const struct skip_step *step = &walk->reader->steps.items[shape->first_step + i];
        cursor_take(c, step->bytes);
        skip_variable_value(walk->reader, c, step->form);
    }
    cursor_take(c, shape->last_bytes);
    walk->depth = walk->next_depth;
    walk->next_depth += shape->has_children;
    walk->tag = shape->tag;
    walk->has_addresses = shape->has_addresses;
    walk->is_declaration = shape->is_declaration;
    walk->is_abstract = shape->is_abstract;
    return !c->failed;
}
