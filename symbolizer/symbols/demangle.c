#include "symbols/demangle.h"

#include "base/text.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

bool is_mangled(const char *symbol)
{
    return text_starts_with(symbol, "_Z") || text_starts_with(symbol, "_R");
}

// The length of the operator name at `at`, whose brackets open and close nothing; else 0.
static size_t operator_length(const char *name, const char *at)
{
    static const char *const signs[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
                                        "<=",  ">=",  "->",  "()",  "<",  ">"};
    if (*at != 'o' || (at > name && byte_is_in_word(at[-1])) || !text_starts_with(at, "operator"))
        return 0;
    size_t length = strlen("operator");
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (text_starts_with(at + length, signs[i]))
            return length + strlen(signs[i]);
    return length;
}

// The end of the bracketed group that opens at `at`; NULL if it never closes.
static const char *group_end(const char *name, const char *at)
{
    size_t angles = 0, parentheses = 0;
    while (*at) {
        size_t skipped = at[0] == '-' && at[1] == '>' ? 2 : operator_length(name, at);
        if (skipped) {
            at += skipped;
            continue;
        }
        char c = *at++;
        if (c == '(')
            parentheses++;
        else if (c == ')' && parentheses)
            parentheses--;
        else if (c == '<' && !parentheses) // within parentheses it may be a comparison
            angles++;
        else if (c == '>' && !parentheses && angles)
            angles--;
        if (!angles && !parentheses)
            return at;
    }
    return NULL;
}

static const char *skip_qualifiers(const char *at)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (text_starts_with(at, qualifiers[i]))
            at += strlen(qualifiers[i]);
    return at;
}

// Where the part that short names leave out ends, if one begins at `at`; else NULL.
static const char *omitted_end(const char *name, const char *at, bool after_name)
{
    if (byte_is_in_word(*at))
        return NULL;
    if (text_starts_with(at, "[abi:") && strchr(at, ']'))
        return strchr(at, ']') + 1;
    if (text_starts_with(at, "::<") && !text_starts_with(at, "::<impl ")) // Rust's f::<T>
        return group_end(name, at + 2);
    if (!after_name) // (anonymous namespace), or Rust's <T as Trait>
        return NULL;
    if (text_starts_with(at, " <") && at > name && at[-1] == '<') // operator< <T>
        return group_end(name, at + 1);
    const char *end = *at == '<' || *at == '(' ? group_end(name, at) : NULL;
    return end && *at == '(' ? skip_qualifiers(end) : end;
}

char *shorten_name(const char *name)
{
    char *result = mem_strdup(name), *out = result;
    bool after_name = false;
    for (const char *at = name; *at;) {
        const char *end = omitted_end(name, at, after_name);
        if (end) {
            at = end;
            continue;
        }
        size_t length = operator_length(name, at);
        after_name = length || byte_is_in_word(*at) || (after_name && strchr("+-*/%^|&~!=[]", *at));
        length = length ? length : 1;
        out = mempcpy(out, at, length);
        at += length;
    }
    *out = '\0';
    return result;
}

static char *demangle(const char *symbol, bool full)
{
    if (!is_mangled(symbol))
        return mem_strdup(symbol);
    size_t length = strcspn(symbol, "@");
    char *stem = mem_strndup(symbol, length);
    char *plain = cplus_demangle(stem, DMGL_AUTO | DMGL_ANSI | (full ? DMGL_PARAMS : 0));
    free(stem);
    if (!plain)
        return mem_strdup(symbol);
    if (!full) {
        char *shortened = shorten_name(plain);
        free(plain);
        plain = shortened;
    }
    char *result = mem_printf("%s%s", plain, symbol + length);
    free(plain);
    return result;
}

char *demangle_full(const char *symbol)
{
    return demangle(symbol, true);
}

char *demangle_short(const char *symbol)
{
    return demangle(symbol, false);
}

// The length of the clone suffix at `dot`, with its number; 0 if it is none.
static size_t clone_suffix_length(const char *dot)
{
    // Not .lto_priv and .llvm: their numbers tell apart static functions of the same name.
    static const char *const kinds[] = {".cold",       ".part",        ".isra", ".constprop",
                                        ".localalias", ".specialized", ".eh",   ".__part"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!text_starts_with(dot, kinds[i]))
            continue;
        size_t length = strlen(kinds[i]);
        if (dot[length] == '.' && isdigit((unsigned char)dot[length + 1]))
            length += 1 + strspn(dot + length + 1, "0123456789");
        if (dot[length] == '\0' || dot[length] == '.')
            return length;
    }
    return 0;
}

size_t symbol_stem_length(const char *symbol)
{
    for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.'))
        if (dot > symbol && clone_suffix_length(dot))
            return (size_t)(dot - symbol);
    return strlen(symbol);
}
