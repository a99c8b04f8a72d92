#include "symbols/function.h"

#include "base/text.h"
#include "symbols/demangle.h"

#include <inttypes.h>
#include <string.h>

// 64-bit FNV-1a.
#define FNV_PRIME 0x100000001b3ULL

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
