#include "interpreters/python/lines.h"

#include "os/clock.h"

enum {
    LARGEST_TABLE = 16 << 20,
    NO_LINE_STEP = 0x80,
    UNIT_SIZE = 2,
    // A location's first byte has this bit, four for its kind, and three for its length.
    BEGINS_LOCATION = 0x80,
    KIND_NEXT_LINES = 10, // this and the next two add 0, 1 and 2
    KIND_ANY_LINE = 13,   // after this and the next comes a signed number
    KIND_NO_LINE = 15,
    // Such a number has six bits to a byte, the lowest first.
    CONTINUES = 64,
};

// Failure is sticky, and yields zeros.
struct table {
    struct memory *memory;
    uintptr_t next;
    size_t left;
    const uint8_t *at, *end;
    bool has_ended, has_failed;
    uint8_t piece[PYTHON_COPY_SIZE];
};

static __attribute__((noinline)) bool refill(struct table *table)
{
    size_t size = min_u64(table->left, sizeof table->piece);
    table->has_failed |= size && !memory_read(table->memory, table->next, table->piece, size);
    table->has_ended = !size || table->has_failed;
    table->next += size;
    table->left -= size;
    table->at = table->piece;
    table->end = table->piece + (table->has_ended ? 0 : size);
    return !table->has_ended;
}

static inline uint8_t next_byte(struct table *table)
{
    return table->at < table->end || refill(table) ? *table->at++ : 0;
}

static uint32_t stepped(uint32_t line, uint8_t signed_step)
{
    return line + signed_step - (signed_step & 0x80U) * 2;
}

// Pairs of a step in the code, and a step in lines that applies from there on.
static bool follow_steps(struct table *table, size_t offset, uint32_t *line)
{
    for (size_t address = 0; (address += next_byte(table)) <= offset && !table->has_ended;)
        *line = stepped(*line, next_byte(table));
    return !table->has_failed;
}

// Pairs of a range's length, and a step in lines for that range.
static bool follow_ranges(struct table *table, size_t offset, uint32_t *line)
{
    for (size_t end = 0; end <= offset && !table->has_ended;) {
        end += next_byte(table);
        uint8_t step = next_byte(table);
        *line = step == NO_LINE_STEP ? *line : stepped(*line, step);
    }
    return !table->has_ended;
}

static uint32_t next_signed(struct table *table)
{
    uint32_t number = 0, byte = CONTINUES;
    for (unsigned shift = 0; byte & CONTINUES && shift < 32; shift += 6) {
        byte = next_byte(table);
        number |= byte % CONTINUES << shift;
    }
    return number & 1 ? -(number >> 1) : number >> 1;
}

static bool follow_locations(struct table *table, size_t offset, uint32_t *line)
{
    for (size_t end = 0; end <= offset && !table->has_ended;) {
        unsigned first = next_byte(table), kind = first >> 3 & 15;
        if (!(first & BEGINS_LOCATION))
            continue;
        end += (size_t)((first & 7) + 1) * UNIT_SIZE;
        if (kind >= KIND_NEXT_LINES && kind < KIND_ANY_LINE)
            *line += kind - KIND_NEXT_LINES;
        else if (kind >= KIND_ANY_LINE && kind < KIND_NO_LINE)
            *line += next_signed(table);
    }
    return !table->has_ended;
}

bool python_find_line(const struct python *python, struct memory *memory, uintptr_t object,
                      size_t offset, int32_t *line)
{
    const struct python_layout *layout = &python->layout;
    struct table table;
    if (!python_read_object(python, memory, object, python->bytes_type, table.piece,
                            layout->at.bytes_data))
        return false;
    table.memory = memory;
    table.next = object + layout->at.bytes_data;
    table.left = min_u64(word_at(table.piece, layout->at.bytes_size), LARGEST_TABLE);
    table.at = table.end = table.piece;
    table.has_ended = table.has_failed = false;
    uint32_t found = (uint32_t)*line;
    bool is_found = layout->line_table == LINES_BY_STEPS ? follow_steps(&table, offset, &found)
                    : layout->line_table == LINES_BY_RANGES
                        ? follow_ranges(&table, offset, &found)
                        : follow_locations(&table, offset, &found);
    *line = (int32_t)found;
    return is_found;
}
