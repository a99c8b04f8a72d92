// All that differs between versions of CPython. Signal-safe.
#ifndef INTERPRETERS_PYTHON_LAYOUTS_H
#define INTERPRETERS_PYTHON_LAYOUTS_H

#include "interpreters/interpreter.h"

enum {
    // No field that is read from a copy of an object ends beyond this.
    PYTHON_COPY_SIZE = 256,
    // Of a type in every version, from the end of the object's header.
    TYPE_BASIC_SIZE = 16,
    TYPE_FLAGS = 152,
    TYPE_DICT_OFFSET = 272,
};

// What tells which native call of the evaluator runs a frame.
enum python_anchors {
    ANCHORS_NONE,         // each frame has a call of its own
    ANCHORS_BARE_CFRAMES, // likewise, and each call has a _PyCFrame
    ANCHORS_CFRAMES,      // a call's _PyCFrame names its innermost frame
    ANCHORS_ENTRY_FRAMES, // a call puts a frame of its own into the chain
};

enum python_line_table {
    LINES_BY_STEPS,
    LINES_BY_RANGES,
    LINES_BY_LOCATIONS,
};

// Where an instance keeps its attributes.
enum python_attributes {
    ATTRIBUTES_IN_DICT,        // which its type locates
    ATTRIBUTES_BEHIND_TWO,     // pointers before the object: to values, then to a dict
    ATTRIBUTES_BEHIND_TAGGED,  // one such pointer, odd if it is to values
    ATTRIBUTES_INLINE_OR_DICT, // values after the object, unless a pointer before it is to a dict
};

// In bytes. 0 where a version lacks the field.
struct python_offsets {
    uint16_t first_interpreter, runtime_gil;                  // of _PyRuntime
    uint16_t next_interpreter, first_thread, interpreter_gil; // the last is a pointer
    uint16_t next_thread, thread_id, top_frame, cframe;
    uint16_t cframe_top, cframe_previous;
    uint16_t frame_caller, frame_code, frame_position, frame_owner, frame_locals, frame_copy;
    uint16_t code_first_line, code_path, code_name, code_lines, code_first_traceable, code_copies;
    uint16_t code_end; // from 3.11, its bytecode begins there
    uint16_t object_type, object_end;
    uint16_t bytes_size, bytes_data;
    uint16_t string_length, string_state, string_ascii_data;
    uint16_t dict_keys, dict_values, type_shared_keys;
};

struct python_layout {
    uint8_t minor;
    bool is_free_threaded;
    uint8_t string_kind_shift;
    uint8_t string_utf8_size; // of the fields that only other strings than ASCII have
    enum python_anchors anchors;
    enum python_line_table line_table;
    enum python_attributes attributes;
    struct python_offsets at;
};

struct python {
    struct interpreter interpreter;
    struct python_layout layout;
    uintptr_t runtime, code_type, string_type, bytes_type, dict_type;
};

static inline const struct python *python_of(const struct interpreter *interpreter)
{
    return (const struct python *)interpreter;
}

// Fills in the layout for a Py_Version. False unless the version is known and the rest of `python`
// agrees with it.
bool python_choose_layout(struct python *python, uint32_t version);

#endif
