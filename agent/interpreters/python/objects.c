#include "interpreters/python/objects.h"

#include "os/clock.h"

enum {
    WORD = sizeof(uintptr_t),
    // Of a string's state, from its kind on.
    KIND_MASK = 7,
    IS_COMPACT = 8,
    IS_ASCII = 16,
    // os.fsdecode() turns a byte that it cannot decode into this plus the byte.
    ESCAPED_BYTES = 0xdc00,
    EXTENDS_STRING = 1 << 28, // among a type's flags
    KEYS_HEADER_SIZE = 40,
    MAX_ATTRIBUTES = 256,
};

// The allocator links a free block through the word that held its reference count.
static bool seems_alive(const struct python *python, const uint8_t *copy)
{
    uintptr_t count = word_at(copy, 0);
    return python->layout.is_free_threaded || (count && (uint16_t)(count >> 32) <= 1);
}

bool python_read_object(const struct python *python, struct memory *memory, uintptr_t object,
                        uintptr_t type, uint8_t *ret, size_t size)
{
    return object % WORD == 0 && memory_read(memory, object, ret, size) &&
           word_at(ret, python->layout.at.object_type) == type && seems_alive(python, ret);
}

static bool put_character(struct writer *w, uint32_t character)
{
    bool is_byte = character < 0x80 || character - (ESCAPED_BYTES + 0x80) < 0x80;
    unsigned further = is_byte ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    if (w->size - w->offset <= further)
        return false;
    writer_byte(w, (uint8_t)((further ? 0xff80 >> further : 0) | character >> 6 * further));
    while (further--)
        writer_byte(w, 0x80 | (character >> 6 * further & 0x3f));
    return true;
}

static bool read_wide(struct memory *memory, uintptr_t data, size_t length, size_t width,
                      struct writer *w)
{
    uint8_t piece[PYTHON_COPY_SIZE];
    for (size_t left = min_u64(length, w->size) * width, size; left; left -= size, data += size) {
        size = min_u64(left, sizeof piece);
        if (!memory_read(memory, data, piece, size))
            return false;
        for (struct cursor c = cursor_over((struct bytes){piece, size}); cursor_has_more(&c);)
            if (!put_character(w, (uint32_t)cursor_fixed(&c, width)))
                return true;
    }
    return true;
}

static bool is_string_type(const struct python *python, struct memory *memory, uintptr_t type)
{
    return type == python->string_type ||
           memory_word(memory, type + python->layout.at.object_end + TYPE_FLAGS) & EXTENDS_STRING;
}

// An instance of a subclass of str, such as a member of a StrEnum, keeps its characters apart.
bool python_read_string(const struct python *python, struct memory *memory, uintptr_t string,
                        struct writer *w)
{
    const struct python_layout *layout = &python->layout;
    uint8_t copy[PYTHON_COPY_SIZE];
    if (!memory_read(memory, string, copy, layout->at.string_ascii_data) ||
        !seems_alive(python, copy) ||
        !is_string_type(python, memory, word_at(copy, layout->at.object_type)))
        return false;
    unsigned state = (unsigned)int_at(copy, layout->at.string_state) >> layout->string_kind_shift;
    size_t length = word_at(copy, layout->at.string_length), width = state & KIND_MASK;
    uintptr_t data = string + layout->at.string_ascii_data;
    if ((state & (IS_COMPACT | IS_ASCII)) != (IS_COMPACT | IS_ASCII))
        data += layout->string_utf8_size;
    if (!(state & IS_COMPACT))
        data = memory_word(memory, data);
    if (!(state & IS_ASCII))
        return (width == 1 || width == 2 || width == 4) &&
               read_wide(memory, data, length, width, w);
    length = min_u64(length, w->size - w->offset);
    w->offset += length;
    return memory_read(memory, data, w->data + w->offset - length, length);
}

// A table of keys, and an array of values unless the table holds those too.
struct attributes {
    uintptr_t keys, values;
};

static struct attributes in_dict(const struct python *python, struct memory *memory, uintptr_t dict)
{
    const struct python_layout *layout = &python->layout;
    if (memory_word(memory, dict + layout->at.object_type) != python->dict_type)
        return (struct attributes){0};
    uintptr_t values = memory_word(memory, dict + layout->at.dict_values);
    if (values && layout->attributes == ATTRIBUTES_INLINE_OR_DICT)
        values += WORD;
    return (struct attributes){memory_word(memory, dict + layout->at.dict_keys), values};
}

// The words before an object are the collector's two, unless it is free-threaded, then the dict's.
static struct attributes locate_attributes(const struct python *python, struct memory *memory,
                                           uintptr_t instance)
{
    const struct python_layout *layout = &python->layout;
    uintptr_t type = memory_word(memory, instance + layout->at.object_type);
    uintptr_t place = instance - (uintptr_t)(layout->is_free_threaded ? 1 : 3) * WORD;
    if (layout->attributes == ATTRIBUTES_IN_DICT)
        place = instance + memory_word(memory, type + layout->at.object_end + TYPE_DICT_OFFSET);
    uintptr_t dict = memory_word(memory, place), values;
    if (layout->attributes == ATTRIBUTES_IN_DICT || (dict && dict % 2 == 0))
        return in_dict(python, memory, dict);
    if (layout->attributes == ATTRIBUTES_BEHIND_TWO)
        values = memory_word(memory, place - WORD);
    else if (layout->attributes == ATTRIBUTES_BEHIND_TAGGED)
        values = dict ? dict + 1 : 0;
    else
        values =
            instance + memory_word(memory, type + layout->at.object_end + TYPE_BASIC_SIZE) + WORD;
    return (struct attributes){values ? memory_word(memory, type + layout->at.type_shared_keys) : 0,
                               values};
}

// Each entry ends with a key and a value.
struct entries {
    uintptr_t first_key;
    size_t count, size;
};

static struct entries locate_entries(const struct python *python, struct memory *memory,
                                     uintptr_t keys)
{
    uint8_t header[KEYS_HEADER_SIZE];
    if (!memory_read(memory, keys, header, sizeof header))
        return (struct entries){0};
    if (python->layout.attributes == ATTRIBUTES_IN_DICT) {
        size_t slots = word_at(header, 8), index_size = slots <= UINT8_MAX ? slots : 2 * slots;
        return (struct entries){keys + 40 + index_size + WORD, word_at(header, 32), 3UL * WORD};
    }
    size_t index_size = (size_t)1 << (header[9] & 31), hash_size = header[10] == 0 ? WORD : 0;
    return (struct entries){keys + 32 + index_size + hash_size, word_at(header, 24),
                            hash_size + 2UL * WORD};
}

uintptr_t python_read_attribute(const struct python *python, struct memory *memory,
                                uintptr_t instance, const char *name)
{
    struct attributes attributes = locate_attributes(python, memory, instance);
    struct entries entries = locate_entries(python, memory, attributes.keys);
    for (size_t i = 0; i < min_u64(entries.count, MAX_ATTRIBUTES); i++) {
        char text[32] = "";
        struct writer w = {.data = (uint8_t *)text, .size = sizeof text - 1};
        uintptr_t key = entries.first_key + i * entries.size;
        if (python_read_string(python, memory, memory_word(memory, key), &w) &&
            strcmp(text, name) == 0)
            return memory_word(memory,
                               attributes.values ? attributes.values + i * WORD : key + WORD);
    }
    return 0;
}
