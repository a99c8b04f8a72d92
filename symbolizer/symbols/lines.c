#include "symbols/lines.h"

#include "base/text.h"
#include "symbols/elf_file.h"

#include <dwarf.h>

// A file or a directory.
struct entry {
    const char *name;
    uint64_t directory;
    char *path; // made on demand
};

struct entries {
    struct entry *items;
    size_t count, capacity;
};

struct row {
    uint64_t address;
    uint32_t file, line;
};

struct sequence {
    size_t first_row, row_count;
};

struct line_table {
    const struct line_sections *sections;
    const char *unit_directory;
    unsigned version, offset_size;
    unsigned instruction_size, line_range, opcode_base;
    int line_base;
    struct bytes operand_counts, program;
    struct entries directories, files;

    bool is_decoded;
    ARRAY(struct row) rows;
    ARRAY(struct sequence) sequences;
    struct ranges by_address; // the value is an index into `sequences`
};

static int64_t read_signed(struct cursor *c)
{
    size_t start = c->offset;
    uint64_t value = cursor_varint(c);
    size_t bits = 7 * (c->offset - start);
    if (bits && bits < 64 && value >> (bits - 1) & 1)
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

static const char *text_at(struct bytes section, uint64_t offset)
{
    struct cursor c = cursor_over(section);
    cursor_take(&c, offset);
    return cursor_text(&c);
}

struct field {
    const char *text;
    uint64_t number;
};

static struct field read_field(const struct line_table *table, struct cursor *c, uint64_t form)
{
    struct field field = {.text = ""};
    switch (form) {
    case DW_FORM_string:
        field.text = cursor_text(c);
        break;
    case DW_FORM_line_strp:
        field.text = text_at(table->sections->line_strings, cursor_fixed(c, table->offset_size));
        break;
    case DW_FORM_strp:
        field.text = text_at(table->sections->strings, cursor_fixed(c, table->offset_size));
        break;
    case DW_FORM_udata:
        field.number = cursor_varint(c);
        break;
    case DW_FORM_data1:
        field.number = cursor_fixed(c, 1);
        break;
    case DW_FORM_data2:
        field.number = cursor_fixed(c, 2);
        break;
    case DW_FORM_data4:
        field.number = cursor_fixed(c, 4);
        break;
    case DW_FORM_data8:
        field.number = cursor_fixed(c, 8);
        break;
    case DW_FORM_data16:
        cursor_take(c, 16);
        break;
    case DW_FORM_block:
        cursor_bytes(c);
        break;
    default:
        c->failed = true;
    }
    return field;
}

// Version 5: a list of (content, form) pairs, then entries made of those fields.
static void read_described_entries(const struct line_table *table, struct cursor *c,
                                   struct entries *entries)
{
    uint64_t field_count = cursor_fixed(c, 1);
    struct cursor formats = *c;
    for (uint64_t i = 0; i < 2 * field_count; i++)
        cursor_varint(c);
    for (uint64_t count = cursor_varint(c); count && field_count && !c->failed; count--) {
        struct entry entry = {.name = ""};
        struct cursor format = formats;
        for (uint64_t i = 0; i < field_count; i++) {
            uint64_t content = cursor_varint(&format);
            struct field field = read_field(table, c, cursor_varint(&format));
            if (content == DW_LNCT_path)
                entry.name = field.text;
            else if (content == DW_LNCT_directory_index)
                entry.directory = field.number;
        }
        array_push(entries, entry);
    }
}

// Before version 5 both lists count from 1, and directory 0 is the unit's.
static void read_plain_entries(struct line_table *table, struct cursor *c)
{
    array_push(&table->directories, ((struct entry){.name = table->unit_directory}));
    for (const char *name; *(name = cursor_text(c));)
        array_push(&table->directories, ((struct entry){.name = name}));
    array_push(&table->files, ((struct entry){.name = ""}));
    for (const char *name; *(name = cursor_text(c));) {
        array_push(&table->files, ((struct entry){.name = name, .directory = cursor_varint(c)}));
        cursor_varint(c); // time
        cursor_varint(c); // size
    }
}

static bool read_header(struct line_table *table, struct cursor *section)
{
    uint64_t length = cursor_fixed(section, 4);
    table->offset_size = length == UINT32_MAX ? 8 : 4;
    if (length == UINT32_MAX)
        length = cursor_fixed(section, 8);
    struct cursor unit = cursor_over(cursor_take(section, length));
    table->version = (unsigned)cursor_fixed(&unit, 2);
    if (table->version < 2 || table->version > 5)
        return false;
    if (table->version == 5)
        cursor_take(&unit, 2); // the sizes of an address and a segment selector
    struct cursor c = cursor_over(cursor_take(&unit, cursor_fixed(&unit, table->offset_size)));
    table->program = cursor_take(&unit, unit.size - unit.offset);

    table->instruction_size = (unsigned)cursor_fixed(&c, 1);
    cursor_take(&c, table->version >= 4 ? 2 : 1); // operations per instruction, default is_stmt
    table->line_base = (int)(int8_t)cursor_fixed(&c, 1);
    table->line_range = (unsigned)cursor_fixed(&c, 1);
    table->opcode_base = (unsigned)cursor_fixed(&c, 1);
    table->operand_counts = cursor_take(&c, table->opcode_base - 1);
    if (table->version == 5) {
        read_described_entries(table, &c, &table->directories);
        read_described_entries(table, &c, &table->files);
    } else {
        read_plain_entries(table, &c);
    }
    return !c.failed && table->line_range;
}

struct line_table *line_table_open(const struct line_sections *sections, uint64_t offset,
                                   const char *directory)
{
    if (offset >= sections->lines.size)
        return NULL;
    struct line_table *table = mem_alloc(1, sizeof *table);
    table->sections = sections;
    table->unit_directory = directory ? directory : "";
    struct cursor section = cursor_over(sections->lines);
    cursor_take(&section, offset);
    if (read_header(table, &section))
        return table;
    line_table_close(table);
    return NULL;
}

void line_table_close(struct line_table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->files.count; i++)
        free(table->files.items[i].path);
    array_free(&table->directories);
    array_free(&table->files);
    array_free(&table->rows);
    array_free(&table->sequences);
    array_free(&table->by_address);
    free(table);
}

static void path_descend(struct buffer *path, const char *part)
{
    if (part[0] == '/')
        buffer_truncate(path, 0);
    else if (*part && path->size && path->data[path->size - 1] != '/')
        buffer_append_char(path, '/');
    buffer_append_text(path, part);
}

const char *line_table_file(struct line_table *table, uint64_t number)
{
    if (!table || number >= table->files.count || !*table->files.items[number].name)
        return "";
    struct entry *file = &table->files.items[number];
    if (!file->path) {
        const struct entries *directories = &table->directories;
        const char *base = directories->count ? directories->items[0].name : "";
        struct buffer path = {0};
        path_descend(&path,
                     base[0] == '/' || !*table->unit_directory ? base : table->unit_directory);
        if (file->directory && file->directory < directories->count)
            path_descend(&path, directories->items[file->directory].name);
        path_descend(&path, file->name);
        file->path = path.data;
    }
    return file->path;
}

// The line program's registers, and where its current sequence began.
struct line_state {
    struct row row;
    size_t first_row;
};

static struct line_state state_at_start(const struct line_table *table)
{
    return (struct line_state){.row = {.file = 1, .line = 1}, .first_row = table->rows.count};
}

// Of several rows at one address the last counts, and a row that changes nothing is not kept.
static void add_row(struct line_table *table, const struct line_state *state)
{
    if (table->rows.count > state->first_row) {
        struct row *last = &table->rows.items[table->rows.count - 1];
        if (last->address == state->row.address) {
            *last = state->row;
            return;
        }
        if (last->line == state->row.line && last->file == state->row.file)
            return;
    }
    array_push(&table->rows, state->row);
}

static void end_sequence(struct line_table *table, const struct ranges *code,
                         struct line_state *state)
{
    struct sequence sequence = {state->first_row, table->rows.count - state->first_row};
    if (sequence.row_count && ranges_find(code, table->rows.items[sequence.first_row].address)) {
        ranges_add(&table->by_address, table->rows.items[sequence.first_row].address,
                   state->row.address, table->sequences.count);
        array_push(&table->sequences, sequence);
    } else {
        table->rows.count = sequence.first_row;
    }
    *state = state_at_start(table);
}

static void run_extended(struct line_table *table, const struct ranges *code,
                         struct bytes operation, struct line_state *state)
{
    struct cursor c = cursor_over(operation);
    uint64_t opcode = cursor_fixed(&c, 1);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(table, code, state);
    else if (opcode == DW_LNE_set_address && c.size - 1 <= sizeof(uint64_t))
        state->row.address = cursor_fixed(&c, c.size - 1);
}

static void run_standard(struct line_table *table, unsigned opcode, struct cursor *c,
                         struct line_state *state)
{
    struct row *row = &state->row;
    switch (opcode) {
    case DW_LNS_copy:
        add_row(table, state);
        break;
    case DW_LNS_advance_pc:
        row->address += cursor_varint(c) * table->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)read_signed(c);
        break;
    case DW_LNS_set_file:
        row->file = (uint32_t)cursor_varint(c);
        break;
    case DW_LNS_const_add_pc:
        row->address += (255 - table->opcode_base) / table->line_range * table->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_fixed(c, 2);
        break;
    default:
        for (unsigned i = 0; i < table->operand_counts.data[opcode - 1]; i++)
            cursor_varint(c);
    }
}

static void decode(struct line_table *table, const struct ranges *code)
{
    struct line_state state = state_at_start(table);
    for (struct cursor c = cursor_over(table->program); cursor_has_more(&c);) {
        unsigned opcode = c.data[c.offset++];
        if (opcode >= table->opcode_base) {
            unsigned special = opcode - table->opcode_base;
            state.row.address += special / table->line_range * table->instruction_size;
            state.row.line += (uint32_t)table->line_base + special % table->line_range;
            add_row(table, &state);
        } else if (opcode) {
            run_standard(table, opcode, &c, &state);
        } else {
            run_extended(table, code, cursor_bytes(&c), &state);
        }
    }
    ranges_finish(&table->by_address);
    table->is_decoded = true;
}

bool line_table_find(struct line_table *table, const struct ranges *code, uint64_t address,
                     const char **file, uint32_t *line)
{
    if (!table)
        return false;
    if (!table->is_decoded)
        decode(table, code);
    const struct range *range = ranges_find(&table->by_address, address);
    if (!range)
        return false;
    const struct sequence *sequence = &table->sequences.items[range->value];
    const struct row *rows = table->rows.items + sequence->first_row;
    size_t low = 0, high = sequence->row_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (rows[middle].address <= address)
            low = middle;
        else
            high = middle;
    }
    *file = line_table_file(table, rows[low].file);
    *line = rows[low].line;
    return true;
}
