#include "interpreters/python/code.h"

#include "interpreters/python/lines.h"
#include "store/sources.h"

enum {
    UNIT_SIZE = 2, // of bytecode
    OWNED_BY_GENERATOR = 1,
};

static uint32_t intern_string(struct python_reader *reader, uintptr_t string)
{
    uint8_t text[SOURCE_MAX_TEXT_SIZE];
    struct writer w = {.data = text, .size = sizeof text};
    return python_read_string(reader->python, &reader->memory, string, &w)
               ? sources_intern_text((struct bytes){text, w.offset})
               : 0;
}

// Free-threaded builds give each thread its own copy of the bytecode. Other threads replace the
// list of copies, which is a count and then pointers.
static uintptr_t bytecode_of(const struct python_offsets *at, const uint8_t *frame,
                             const uint8_t *code)
{
    uintptr_t copy = at->code_copies ? (uint32_t)int_at(frame, at->frame_copy) : 0, bytecode;
    if (!copy)
        return python_untagged(word_at(frame, at->frame_code)) + at->code_end;
    uintptr_t entry = word_at(code, at->code_copies) + (copy + 1) * sizeof bytecode;
    return peek(entry, &bytecode, sizeof bytecode) ? bytecode : 0;
}

// In bytes, and one instruction below 0 in a frame that has not begun. False if it is not in the
// code.
static bool find_offset(const struct python_layout *layout, const uint8_t *frame,
                        const uint8_t *code, intptr_t *ret)
{
    const struct python_offsets *at = &layout->at;
    if (layout->line_table != LINES_BY_LOCATIONS) {
        *ret = (intptr_t)int_at(frame, at->frame_position) *
               (layout->line_table == LINES_BY_RANGES ? UNIT_SIZE : 1);
        return *ret >= -UNIT_SIZE;
    }
    *ret = (intptr_t)(word_at(frame, at->frame_position) - bytecode_of(at, frame, code));
    return *ret >= -UNIT_SIZE && *ret / UNIT_SIZE < (intptr_t)word_at(code, at->object_end);
}

// Among these is the frame that ends a call of __init__(), which never gets further.
static bool is_incomplete(const struct python_offsets *at, const uint8_t *frame,
                          const uint8_t *code, intptr_t offset)
{
    return at->code_first_traceable && frame[at->frame_owner] != OWNED_BY_GENERATOR &&
           offset < (intptr_t)int_at(code, at->code_first_traceable) * UNIT_SIZE;
}

static uint32_t intern_line(struct python_reader *reader, const uint8_t *code, intptr_t offset)
{
    const struct python_offsets *at = &reader->python->layout.at;
    int32_t first_line = int_at(code, at->code_first_line), line = first_line;
    if (offset >= 0 && !python_find_line(reader->python, &reader->memory,
                                         word_at(code, at->code_lines), (size_t)offset, &line))
        return 0;
    if (word_at(code, at->code_path) != reader->last_path) {
        reader->last_path = word_at(code, at->code_path);
        reader->last_path_id = intern_string(reader, reader->last_path);
    }
    struct source_line found = {intern_string(reader, word_at(code, at->code_name)),
                                reader->last_path_id, (uint32_t)(first_line < 0 ? 0 : first_line),
                                (uint32_t)(line < 0 ? 0 : line)};
    return found.name && found.path ? sources_intern_line(&found) : 0;
}

static frame_t describe(struct python_reader *reader, const uint8_t *frame, uintptr_t address)
{
    const struct python *python = reader->python;
    const struct python_offsets *at = &python->layout.at;
    uint8_t code[PYTHON_COPY_SIZE];
    intptr_t offset;
    if (!python_read_object(python, &reader->memory, address, python->code_type, code,
                            at->code_end) ||
        !find_offset(&python->layout, frame, code, &offset))
        return FRAME_DROPPED;
    // Only the innermost frame can be half made. From a sound one on, all is the thread's own.
    reader->memory.is_held = !reader->is_foreign;
    if (is_incomplete(at, frame, code, offset))
        return 0;
    uint32_t line = intern_line(reader, code, offset);
    if (!line)
        return FRAME_DROPPED;
    sources_use(line);
    return frame_make(FRAME_MARKER, FAMILY_INTERPRETED, line);
}

frame_t python_describe_frame(struct python_reader *reader, const uint8_t *copy)
{
    const struct python_layout *layout = &reader->python->layout;
    uintptr_t code = python_untagged(word_at(copy, layout->at.frame_code));
    uintptr_t position = layout->line_table == LINES_BY_LOCATIONS
                             ? word_at(copy, layout->at.frame_position)
                             : (uintptr_t)int_at(copy, layout->at.frame_position);
    struct python_recent *recent =
        &reader->recent[((code + position) * 0x9e3779b97f4a7c15ULL >> 32) % PYTHON_RECENT_FRAMES];
    if (!code || recent->code != code || recent->position != position)
        *recent = (struct python_recent){code, position, describe(reader, copy, code)};
    return recent->frame;
}
