#include "symbols/function.h"

#include "base/text.h"
#include "symbols/demangle.h"

#include <inttypes.h>
#include <string.h>

// 64-bit FNV-1a.
#define FNV_PRIME 0x100000001b3ULL

enum {
    MOST_MEMBERS = 1000,
    MOST_MEMBER_BYTES = 256 << 10, // so that a folded function fits a packed record
    LONGEST_SHORT_NAME = 120,
    LONGEST_NAME = 1000,
};

static uint64_t identity_with_byte(uint64_t identity, uint8_t byte)
{
    return (identity ^ byte) * FNV_PRIME;
}

uint64_t identity_with_text(uint64_t identity, const char *text)
{
    for (; *text; text++)
        identity = identity_with_byte(identity, (uint8_t)*text);
    return identity_with_byte(identity, 0);
}

uint64_t identity_with_number(uint64_t identity, uint64_t number)
{
    for (unsigned shift = 0; shift < 64; shift += 8)
        identity = identity_with_byte(identity, (uint8_t)(number >> shift));
    return identity;
}

const char *arena_adopt(struct arena *arena, char *text)
{
    const char *copy = arena_strdup(arena, text);
    free(text);
    return copy;
}

struct function_info *function_from_name(struct arena *arena, const char *name)
{
    struct function_info *function = arena_alloc(arena, 1, sizeof *function);
    *function = (struct function_info){
        .identity = identity_with_text(IDENTITY_START, name),
        .name = name,
        .short_name = name,
        .linkage_name = name,
        .file = "",
        .is_named = true,
    };
    return function;
}

// Rust's older names end in 17h, sixteen hex digits and E.
static bool is_rust(const char *symbol, size_t length)
{
    const size_t hash_length = 20;
    return text_starts_with(symbol, "_R") ||
           (length > hash_length && text_starts_with(symbol + length - hash_length, "17h"));
}

// LTO numbers a static function when it has to make it global. NULL if there is no such suffix.
static const char *unique_suffix(const char *symbol)
{
    static const char *const marks[] = {".lto_priv.", ".llvm.", ".__uniq."};
    for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.'))
        for (size_t i = 0; i < COUNT_OF(marks); i++)
            if (dot > symbol && text_starts_with(dot, marks[i]))
                return dot;
    return NULL;
}

struct function_info *function_from_symbol(struct arena *arena, const char *symbol, size_t length)
{
    symbol = arena_copy(arena, symbol, length);
    const char *suffix = unique_suffix(symbol);
    const char *plain = suffix ? arena_copy(arena, symbol, (size_t)(suffix - symbol)) : symbol;
    struct function_info *function = function_from_name(arena, plain);
    function->linkage_name = symbol;
    if (is_mangled(plain)) {
        function->name = arena_adopt(arena, demangle_full(plain));
        function->short_name = arena_adopt(arena, demangle_short(plain));
    }
    // The variants of a C++ constructor demangle alike and are one function. The instances of a
    // Rust generic can demangle alike too, and are not.
    if (!is_rust(plain, strlen(plain)))
        function->identity = identity_with_text(IDENTITY_START, function->name);
    if (suffix)
        function->identity = identity_with_text(function->identity, suffix);
    return function;
}

struct function_info *function_unnamed(struct arena *arena, const char *module, uint64_t start)
{
    struct function_info *function =
        function_from_name(arena, arena_printf(arena, "%s+0x%" PRIx64, module, start));
    function->is_named = false;
    return function;
}

// Where DWARF has no linkage name, a C++ function's name lacks its parameters.
static bool have_same_name(const struct function_info *a, const struct function_info *b)
{
    return strcmp(a->name, b->name) == 0 || strcmp(a->name, b->short_name) == 0 ||
           strcmp(a->short_name, b->name) == 0;
}

void function_list_add(struct function_list *list, const struct function_info *function)
{
    size_t bytes =
        strlen(function->name) + strlen(function->short_name) + strlen(function->linkage_name);
    if (!list->count)
        list->bytes = 0;
    if (list->count == MOST_MEMBERS || (list->count > 1 && list->bytes + bytes > MOST_MEMBER_BYTES))
        return;
    for (size_t i = 0; i < list->count; i++)
        if (have_same_name(list->items[i], function))
            return;
    array_push(list, function);
    list->bytes += bytes;
}

static int compare_names(const void *left, const void *right)
{
    const struct function_info *const *a = left, *const *b = right;
    int order = strcmp((*a)->short_name, (*b)->short_name);
    return order ? order : strcmp((*a)->name, (*b)->name);
}

// "a | b | 7 more", from sorted names. The first two are there however long they are.
struct joined_names {
    struct buffer text;
    const char *last;
    size_t shown, left_out;
};

static void join_name(struct joined_names *joined, const char *name, size_t limit)
{
    if (joined->last && strcmp(joined->last, name) == 0)
        return;
    joined->last = name;
    if (joined->left_out || (joined->shown >= 2 && joined->text.size + strlen(name) > limit))
        joined->left_out++;
    else
        buffer_printf(&joined->text, "%s%s", joined->shown++ ? " | " : "", name);
}

static const char *finish_names(struct arena *arena, struct joined_names *joined)
{
    if (joined->left_out)
        buffer_printf(&joined->text, " | %zu more", joined->left_out);
    return arena_adopt(arena, joined->text.data);
}

struct function_info *function_folded(struct arena *arena, const struct function_info *survivor,
                                      struct function_list *members)
{
    array_sort(members, compare_names);
    struct function_info *folded = arena_copy(arena, survivor, sizeof *survivor);
    struct function_names *names = arena_alloc(arena, members->count, sizeof *names);
    struct joined_names full = {0}, shortened = {0}, linkage = {0};
    folded->identity = IDENTITY_START;
    for (size_t i = 0; i < members->count; i++) {
        const struct function_info *member = members->items[i];
        names[i] = (struct function_names){member->name, member->short_name, member->linkage_name};
        join_name(&full, member->name, LONGEST_NAME);
        join_name(&shortened, member->short_name, LONGEST_SHORT_NAME);
        join_name(&linkage, member->linkage_name, LONGEST_NAME);
        folded->identity = identity_with_number(folded->identity, member->identity);
    }
    folded->name = finish_names(arena, &full);
    folded->short_name = finish_names(arena, &shortened);
    folded->linkage_name = finish_names(arena, &linkage);
    folded->members = names;
    folded->member_count = (uint32_t)members->count;
    return folded;
}
