#include "interpreters/python/layouts.h"

#include "interpreters/memory.h"

enum {
    IS_INDIRECT = 0x8000,
    // Of _Py_DebugOffsets, with which _PyRuntime begins from 3.13.
    DEBUG_VERSION = 8,
    DEBUG_FREE_THREADED = 16,
    FIRST_WITH_DEBUG_OFFSETS = 13,
    // Layouts still change in alphas and betas.
    RELEASE_CANDIDATE = 0xc,
};

// The offset is the number at this place in _Py_DebugOffsets, whose own layout differs by version.
#define TOLD(place) (IS_INDIRECT | (place))

// clang-format off
#define UNTOLD_OBJECTS                                                                    \
    .next_thread = 8, .object_type = 8, .object_end = 16, .bytes_size = 16,               \
    .bytes_data = 32, .string_length = 16, .string_state = 32, .dict_keys = 32,           \
    .dict_values = 40

// The arguments are where each group of _Py_DebugOffsets begins.
#define TOLD_GROUPS(thread, frame, code, object, dict, bytes, string)                     \
    .first_interpreter = TOLD(40), .next_interpreter = TOLD(64), .first_thread = TOLD(72), \
    .next_thread = TOLD((thread) + 16), .top_frame = TOLD((thread) + 32),                 \
    .frame_caller = TOLD((frame) + 8), .frame_code = TOLD((frame) + 16),                  \
    .frame_position = TOLD((frame) + 24), .frame_locals = TOLD((frame) + 32),             \
    .frame_owner = TOLD((frame) + 40), .code_path = TOLD((code) + 8),                     \
    .code_name = TOLD((code) + 24), .code_lines = TOLD((code) + 32),                      \
    .code_first_line = TOLD((code) + 40), .code_end = TOLD((code) + 72),                  \
    .object_end = TOLD(object), .object_type = TOLD((object) + 8),                        \
    .dict_keys = TOLD((dict) + 8), .dict_values = TOLD((dict) + 16),                      \
    .bytes_size = TOLD((bytes) + 8), .bytes_data = TOLD((bytes) + 16),                    \
    .string_state = TOLD((string) + 8), .string_length = TOLD((string) + 16),             \
    .string_ascii_data = TOLD((string) + 24)

#define TOLD_BY_3_13                                                                      \
    TOLD_GROUPS(152, 224, 272, 352, 448, 512, 536), .interpreter_gil = TOLD(112),         \
    .thread_id = TOLD(192)
#define TOLD_BY_3_14                                                                      \
    TOLD_GROUPS(176, 248, 312, 400, 528, 592, 616), .interpreter_gil = TOLD(120),         \
    .thread_id = TOLD(216), .frame_copy = TOLD(304), .code_copies = TOLD(392)
#define TOLD_BY_3_15                                                                      \
    TOLD_GROUPS(176, 312, 376, 464, 624, 688, 712), .interpreter_gil = TOLD(120),         \
    .thread_id = TOLD(240), .frame_copy = TOLD(368), .code_copies = TOLD(456),            \
    .type_shared_keys = TOLD(536)

#define SINCE_3_13 ANCHORS_ENTRY_FRAMES, LINES_BY_LOCATIONS, ATTRIBUTES_INLINE_OR_DICT

static const struct python_layout layouts[] = {
    {9, false, 2, 24, ANCHORS_NONE, LINES_BY_STEPS, ATTRIBUTES_IN_DICT,
     {UNTOLD_OBJECTS, .first_interpreter = 32, .runtime_gil = 352, .first_thread = 8,
      .thread_id = 176, .top_frame = 24,
      .frame_caller = 24, .frame_code = 32, .frame_position = 104, .frame_locals = 360,
      .code_first_line = 40, .code_path = 104, .code_name = 112, .code_lines = 120,
      .code_end = 176, .string_ascii_data = 48}},
    {10, false, 2, 24, ANCHORS_BARE_CFRAMES, LINES_BY_RANGES, ATTRIBUTES_IN_DICT,
     {UNTOLD_OBJECTS, .first_interpreter = 32, .runtime_gil = 352, .first_thread = 8,
      .thread_id = 176, .top_frame = 24, .cframe = 48, .cframe_previous = 8,
      .frame_caller = 24, .frame_code = 32, .frame_position = 96, .frame_locals = 352,
      .code_first_line = 40, .code_path = 104, .code_name = 112, .code_lines = 120,
      .code_end = 176, .string_ascii_data = 48}},
    {11, false, 2, 24, ANCHORS_CFRAMES, LINES_BY_LOCATIONS, ATTRIBUTES_BEHIND_TWO,
     {UNTOLD_OBJECTS, .first_interpreter = 40, .runtime_gil = 360, .first_thread = 16,
      .thread_id = 152, .cframe = 56, .cframe_top = 8, .cframe_previous = 16,
      .frame_caller = 48, .frame_code = 32, .frame_position = 56, .frame_owner = 69,
      .frame_locals = 72, .code_first_line = 72, .code_path = 112, .code_name = 128,
      .code_lines = 136, .code_first_traceable = 168, .code_end = 184, .string_ascii_data = 48,
      .type_shared_keys = 872}},
    {12, false, 2, 16, ANCHORS_ENTRY_FRAMES, LINES_BY_LOCATIONS, ATTRIBUTES_BEHIND_TAGGED,
     {UNTOLD_OBJECTS, .first_interpreter = 40, .interpreter_gil = 384, .first_thread = 72,
      .thread_id = 136, .cframe = 56, .cframe_top = 0,
      .frame_caller = 8, .frame_code = 0, .frame_position = 56, .frame_owner = 70,
      .frame_locals = 72, .code_first_line = 68, .code_path = 112, .code_name = 128,
      .code_lines = 136, .code_first_traceable = 176, .code_end = 192, .string_ascii_data = 40,
      .type_shared_keys = 880}},
    {13, false, 2, 16, SINCE_3_13,
     {TOLD_BY_3_13, .code_first_traceable = 184, .type_shared_keys = 880}},
    {13, true, 2, 16, SINCE_3_13,
     {TOLD_BY_3_13, .code_first_traceable = 200, .type_shared_keys = 896}},
    {14, false, 2, 16, SINCE_3_13,
     {TOLD_BY_3_14, .code_first_traceable = 192, .type_shared_keys = 880}},
    {14, true, 8, 16, SINCE_3_13,
     {TOLD_BY_3_14, .code_first_traceable = 208, .type_shared_keys = 896}},
    {15, false, 2, 16, SINCE_3_13, {TOLD_BY_3_15, .code_first_traceable = 192}},
    {15, true, 8, 16, SINCE_3_13, {TOLD_BY_3_15, .code_first_traceable = 208}},
};
// clang-format on

static bool take_told_offsets(struct python *python, struct memory *memory)
{
    uint16_t offsets[sizeof(struct python_offsets) / sizeof(uint16_t)];
    memcpy(offsets, &python->layout.at, sizeof offsets);
    for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++) {
        uint64_t told = offsets[i] & IS_INDIRECT
                            ? memory_word(memory, python->runtime + (offsets[i] ^ IS_INDIRECT))
                            : offsets[i];
        if (told >= IS_INDIRECT)
            return false;
        offsets[i] = (uint16_t)told;
    }
    memcpy(&python->layout.at, offsets, sizeof offsets);
    return true;
}

static bool fits_copies(const struct python_offsets *at)
{
    const uint16_t copied[] = {
        at->next_thread,       at->thread_id,      at->top_frame,    at->frame_caller,
        at->frame_code,        at->frame_position, at->frame_owner,  at->frame_copy,
        at->code_path,         at->code_name,      at->code_lines,   at->code_first_line,
        at->code_copies,       at->code_end,       at->object_type,  at->object_end,
        at->bytes_size,        at->bytes_data,     at->string_state, at->string_length,
        at->string_ascii_data,
    };
    for (size_t i = 0; i < sizeof copied / sizeof *copied; i++)
        if (copied[i] > PYTHON_COPY_SIZE - sizeof(uintptr_t))
            return false;
    return true;
}

static bool has_debug_offsets(const struct python *python, struct memory *memory, uint32_t version)
{
    char cookie[DEBUG_VERSION];
    return memory_read(memory, python->runtime, cookie, sizeof cookie) &&
           memcmp(cookie, "xdebugpy", sizeof cookie) == 0 &&
           memory_word(memory, python->runtime + DEBUG_VERSION) == version;
}

// A build with other object headers, as for tracing references, fails the last test.
bool python_choose_layout(struct python *python, uint32_t version)
{
    struct memory memory = {.is_held = true};
    unsigned major = version >> 24, minor = version >> 16 & 0xff, level = version >> 4 & 0xf;
    bool tells = minor >= FIRST_WITH_DEBUG_OFFSETS;
    if (major != 3 || level < RELEASE_CANDIDATE || !python->runtime ||
        (tells && !has_debug_offsets(python, &memory, version)))
        return false;
    bool is_free_threaded = tells && memory_word(&memory, python->runtime + DEBUG_FREE_THREADED);
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].minor == minor && layouts[i].is_free_threaded == is_free_threaded)
            python->layout = layouts[i];
    const struct python_offsets *at = &python->layout.at;
    return python->layout.minor && take_told_offsets(python, &memory) && fits_copies(at) &&
           memory_word(&memory, python->code_type + at->object_end + TYPE_BASIC_SIZE) ==
               at->code_end;
}
