#include "symbols/generated_names.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *after_prefix(const char *text, const char *prefix)
{
    return text_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

// "JS:*", or "JS:o*" for code that replaces a running loop. NULL for anything but JavaScript.
static const char *after_tier(const char *text)
{
    static const char *const kinds[] = {
        "JS:", "LazyCompile:", "Function:", "Eval:", "Script:", "InterpretedFunction:"};
    const char *rest = NULL, *marks = "~^+*";
    for (size_t i = 0; i < COUNT_OF(kinds) && !rest; i++)
        rest = after_prefix(text, kinds[i]);
    if (rest && rest[0] == 'o' && strspn(rest + 1, marks))
        rest++;
    return rest && strspn(rest, marks) ? rest + 1 + (rest[1] == '\'') : rest;
}

// Cuts ":12" off the end. 0 if it is not there.
static uint32_t take_number(char *text)
{
    char *colon = strrchr(text, ':'), *end;
    unsigned long number =
        colon && isdigit((unsigned char)colon[1]) ? strtoul(colon + 1, &end, 10) : 0;
    if (!number || *end)
        return 0;
    *colon = '\0';
    return (uint32_t)number;
}

// Both the name before it and the path after it may hold spaces.
static char *space_before_path(char *text)
{
    for (char *space = strchr(text, ' '); space; space = strchr(space + 1, ' '))
        if (space == text || space[1] == '/' || text_starts_with(space, " file:"))
            return space;
    return strrchr(text, ' ');
}

// "name path:line:column". Older releases leave out the column.
static struct function_info *javascript_function(struct arena *arena, const char *given)
{
    char *text = arena_strdup(arena, given), *space = space_before_path(text);
    uint32_t last = space ? take_number(space) : 0, first = last ? take_number(space) : 0;
    if (!last)
        return NULL;
    *space = '\0';
    const char *path = after_prefix(space + 1, "file://"), *name = *text ? text : "(anonymous)";
    path = path ? path : space + 1;
    struct function_info *function = function_from_name(
        arena, *path ? arena_printf(arena, "%s (%s)", name, path_base_name(path)) : name);
    function->linkage_name = name;
    function->file = path;
    function->line = first ? first : last;
    function->is_scripted = true;
    function->identity =
        identity_with_number(identity_with_text(function->identity, path), function->line);
    if (first)
        function->identity = identity_with_number(function->identity, last);
    return function;
}

// As the symbols of an unstripped node have it: "BytecodeHandler:Ldar.Wide" is
// Builtins_LdarWideHandler.
static struct function_info *v8_builtin(struct arena *arena, const char *name)
{
    const char *builtin = after_prefix(name, "Builtin:");
    const char *handler = after_prefix(name, "BytecodeHandler:");
    if (builtin)
        return function_from_name(arena, arena_printf(arena, "Builtins_%s", builtin));
    if (!handler)
        return NULL;
    size_t length = strcspn(handler, ".");
    return function_from_name(arena, arena_printf(arena, "Builtins_%.*s%sHandler", (int)length,
                                                  handler, handler + length + !!handler[length]));
}

// Takes one type off a JVM's descriptor, and appends it as Java spells it.
static void append_java_type(struct buffer *out, const char **descriptor)
{
    static const char letters[] = "BCDFIJSZV";
    static const char *const words[] = {"byte", "char",  "double",  "float", "int",
                                        "long", "short", "boolean", "void"};
    size_t dimensions = strspn(*descriptor, "[");
    const char *at = *descriptor + dimensions, *letter = *at ? strchr(letters, *at) : NULL;
    if (letter)
        buffer_append_text(out, words[letter - letters]);
    // What follows a dot is the address of a hidden class, which differs from run to run.
    for (bool is_hidden = false; !letter && *at && *++at && *at != ';';)
        if (!(is_hidden |= *at == '.'))
            buffer_append_char(out, *at == '/' ? '.' : *at);
    while (dimensions--)
        buffer_append_text(out, "[]");
    *descriptor = at + !!*at;
}

// From the agent's "Lpackage/Class;method(I)J" to the JVM's "long package.Class.method(int)".
static const char *java_declaration(struct arena *arena, const char *text)
{
    struct buffer call = {0}, result = {0};
    append_java_type(&call, &text);
    size_t length = strcspn(text, "(");
    buffer_printf(&call, ".%.*s(", (int)length, text);
    for (text += length + !!text[length]; *text && *text != ')';) {
        append_java_type(&call, &text);
        buffer_append_text(&call, *text == ')' ? "" : ", ");
    }
    text += !!*text;
    append_java_type(&result, &text);
    const char *declaration = arena_printf(arena, "%s %s)", buffer_text(&result), call.data);
    buffer_free(&call);
    buffer_free(&result);
    return declaration;
}

static struct function_info *plain_function(struct arena *arena, const char *name)
{
    struct function_info *function = function_from_symbol(arena, name, strlen(name));
    const char *space = strchr(name, ' '), *parameters = strchr(name, '(');
    bool is_declaration = space && parameters && parameters > space + 1 &&
                          text_ends_with(name, ")") &&
                          !memchr(name, ':', (size_t)(parameters - name)) &&
                          !memchr(space + 1, ' ', (size_t)(parameters - space - 1));
    if (is_declaration)
        function->short_name = arena_copy(arena, space + 1, (size_t)(parameters - space - 1));
    return function;
}

struct function_info *function_of_generated(struct arena *arena, const char *name)
{
    const char *script = after_tier(name), *java = after_prefix(name, "Java:");
    struct function_info *function =
        script ? javascript_function(arena, script) : v8_builtin(arena, name);
    return function ? function : plain_function(arena, java ? java_declaration(arena, java) : name);
}
