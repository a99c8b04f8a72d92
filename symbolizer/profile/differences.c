#include "profile/differences.h"

#include "base/array.h"

#include <string.h>

enum {
    MOST_PARTS = 8,
    LARGEST_COMPARED_GROUP = 256, // each of its names is searched for each part of every other
};

struct group {
    struct differing_name *all;
    size_t count;
    struct arena *arena;
    const char *parts[MOST_PARTS]; // at the forks that lead to the names at hand
};

// Where the text ends that a name has of its own from `fork` on.
static size_t part_end(const char *text, size_t fork)
{
    size_t end = fork + strspn(text + fork, " ,<({[#");
    while (byte_is_in_word(text[end]) || (text[end] == ':' && text[end + 1] == ':'))
        end += text[end] == ':' ? 2 : 1;
    return end + strspn(text + end, "*&");
}

static const char *part_at(struct arena *arena, const char *text, size_t fork)
{
    static const char *const unspoken[] = {
        "std::", "__cxx11::", "__1::", "__gnu_cxx::", "__ops::", "core::", "alloc::"};
    size_t end = part_end(text, fork), start = fork;
    if (strchr(" ,<({[", text[fork]) && end > fork)
        start += strspn(text + fork, " ,<({[");
    // A name that merely ends sooner is known by its last word.
    while (start && !byte_is_in_word(text[start]) && !byte_is_in_word(text[start - 1]))
        start--;
    while (start && byte_is_in_word(text[start - 1]))
        start--;
    bool is_number = start && text[start - 1] == '#';
    for (size_t i = 0; i < COUNT_OF(unspoken); i++)
        if (text_starts_with(text + start, unspoken[i]) && start + strlen(unspoken[i]) < end)
            start += strlen(unspoken[i]);
    while (end > start && strchr(" >)}]", text[end - 1]))
        end--;
    return arena_printf(arena, "%s%.*s", is_number ? "lambda#" : "", (int)(end - start),
                        text + start);
}

static bool only_one_has(const struct group *group, const char *text, const char *part)
{
    for (size_t i = 0; i < group->count; i++)
        if (strstr(group->all[i].text, part) && strcmp(group->all[i].text, text) != 0)
            return false;
    return strstr(text, part);
}

static const char *describe(const struct group *group, const char *text, size_t depth)
{
    const char *shortest = NULL;
    struct buffer all = {0};
    for (size_t i = 0; i < depth; i++) {
        const char *part = group->parts[i];
        buffer_printf(&all, "%s%s", i ? ", " : "", part);
        if (depth > 1 && group->count <= LARGEST_COMPARED_GROUP &&
            (!shortest || strlen(part) < strlen(shortest)) && only_one_has(group, text, part))
            shortest = part;
    }
    const char *description = shortest ? shortest : arena_strdup(group->arena, buffer_text(&all));
    buffer_free(&all);
    return description;
}

// Sorted names fork where the first and the last do.
static void split(struct group *group, struct differing_name *names, size_t count, size_t depth)
{
    const char *first = names[0].text, *last = names[count - 1].text;
    size_t fork = 0;
    while (first[fork] && first[fork] == last[fork])
        fork++;
    if (first[fork] == last[fork] || depth == MOST_PARTS) {
        const char *description = describe(group, first, depth);
        for (size_t i = 0; i < count; i++)
            names[i].difference = description;
        return;
    }
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        const char *text = names[begin].text;
        size_t length = part_end(text, fork);
        while (end < count && part_end(names[end].text, fork) == length &&
               strncmp(names[end].text, text, length > fork ? length : fork + 1) == 0)
            end++;
        group->parts[depth] = part_at(group->arena, text, fork);
        split(group, names + begin, end - begin, depth + 1);
    }
}

static int compare_texts(const void *left, const void *right)
{
    const struct differing_name *a = left, *b = right;
    int order = strcmp(a->text, b->text);
    return order ? order : COMPARE(a->number, b->number);
}

void differences_find(struct differing_name *names, size_t count, struct arena *arena)
{
    qsort(names, count, sizeof *names, compare_texts);
    split(&(struct group){.all = names, .count = count, .arena = arena}, names, count, 0);
}
