#include "analysis/short_commands.h"

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

#include <fnmatch.h>

enum {
    MOST_KEPT = 4,
    MOST_RIVALS = 256, // that are compared word by word
};

struct word {
    const char *text;
    const char *shown; // the end of it; NULL if it is left out
};

struct command {
    const char *program;
    ARRAY(struct word) words; // without the program's
    struct arena arena;
};

// A shell's script is split too, since it is only another command.
static struct command split(const struct catalog *catalog, uint32_t process)
{
    const struct image *image = process_last_image(catalog, process);
    struct command command = {.program = image->program};
    char *line = arena_strdup(&command.arena, image->command_line), *end = line;
    for (const char *at = line; *at; at++)
        if (*at != '\'' && !(at[0] == '\\' && at[1] == '\''))
            *end++ = *at;
    *end = '\0';
    size_t position = 0;
    for (const char *word; (word = strsep(&line, " \t\n"));) {
        bool is_script = position <= 2 && strcmp(path_base_name(word), command.program) == 0;
        if (is_script)
            command.words.count = 0;
        else if (*word && position)
            array_push(&command.words, ((struct word){word, NULL}));
        position = is_script ? SIZE_MAX / 2 : position + (*word != '\0');
    }
    return command;
}

static void command_free(struct command *command)
{
    array_free(&command->words);
    arena_free(&command->arena);
}

static struct id_list *owners_of(struct short_commands *commands, const char *program,
                                 const char *word)
{
    char *key = mem_printf("%s/%s", program, word);
    uint32_t number = intern_text(&commands->words, key);
    free(key);
    array_extend_to(&commands->owners, (size_t)number + 1);
    return &commands->owners.items[number];
}

static void add_owner(struct short_commands *commands, const char *program, const char *word,
                      uint32_t process)
{
    struct id_list *owners = owners_of(commands, program, word);
    if (!owners->count || owners->items[owners->count - 1] != process)
        array_push(owners, process);
}

// The empty word is one that every process of a program has.
void short_commands_init(struct short_commands *commands, const struct catalog *catalog)
{
    *commands = (struct short_commands){.catalog = catalog};
    for (uint32_t process = 0; process < catalog->processes.count; process++) {
        struct command command = split(catalog, process);
        add_owner(commands, command.program, "", process);
        for (size_t i = 0; i < command.words.count; i++)
            for (const char *end = command.words.items[i].text; end; end = strchr(end + 1, '/'))
                add_owner(commands, command.program, end, process);
        command_free(&command);
    }
}

void short_commands_free(struct short_commands *commands)
{
    for (size_t i = 0; i < commands->owners.count; i++)
        array_free(&commands->owners.items[i]);
    array_free(&commands->owners);
    interner_free(&commands->words);
}

// How much a word means to a reader, whether or not others have it too. A temporary file's name
// differs each time, and means nothing.
static int interest_of(const struct command *command, size_t i)
{
    const char *word = command->words.items[i].text;
    const char *before = i ? command->words.items[i - 1].text : "";
    if (fnmatch(
            "*@(/cc??????.*|/tmp.*|/tmp????????*|/rustc??????*|-+([0-9a-f])[0-9]*([0-9a-f]).[os])",
            word, FNM_EXTMATCH) == 0)
        return -1;
    if (fnmatch("[!-]*.@([cCsSmf]|cc|cpp|cxx|c++|cu|mm|rs|go|java|py|sh|pl|js|ts|f90|zig|proto)",
                word, FNM_EXTMATCH) == 0)
        return strcmp(before, "-dumpbase-ext") == 0
                   ? 0
                   : 3 + (fnmatch("@(-o|-dumpbase|-main-file-name)", before, FNM_EXTMATCH) != 0);
    if (fnmatch("@(-o|--crate-name)", before, FNM_EXTMATCH) == 0)
        return 3 + 2 * (before[1] == '-');
    return *word == '-' ? 0 : 1 + (*before != '-');
}

static int compare_ids(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

// Counts the rivals that have the word too and, if asked, keeps only those.
static size_t rivals_with(const struct id_list *owners, struct id_list *rivals, bool keeps)
{
    size_t count = 0;
    for (size_t i = 0; i < rivals->count; i++)
        if (bsearch(&rivals->items[i], owners->items, owners->count, sizeof(uint32_t),
                    compare_ids) &&
            (count++, keeps))
            rivals->items[count - 1] = rivals->items[i];
    rivals->count = keeps ? count : rivals->count;
    return count;
}

// A path needs only so many of its last parts as other paths do not share.
static const char *shortest_end(struct short_commands *commands, const char *program,
                                const char *word)
{
    size_t whole = owners_of(commands, program, word)->count;
    const char *shortest = word;
    for (const char *end = word; *word != '-' && (end = strchr(end + 1, '/')) && end[1];)
        if (owners_of(commands, program, end)->count <= whole)
            shortest = end + 1;
    return shortest;
}

// The first word is the most interesting that not all of its kind have. Later ones each set it
// apart from more of those that are left.
static struct word *next_word(struct short_commands *commands, struct command *command,
                              struct id_list *rivals)
{
    size_t kind = owners_of(commands, command->program, "")->count;
    struct word *best = NULL;
    double best_score = 0;
    for (size_t i = 0; i < command->words.count; i++) {
        const struct id_list *owners =
            owners_of(commands, command->program, command->words.items[i].text);
        int interest = interest_of(command, i);
        double shared = rivals->count ? share_of(rivals_with(owners, rivals, false), rivals->count)
                                      : share_of(owners->count, kind);
        double score = (1 + interest) * (1.01 - shared);
        if (score > best_score && (shared < 1 || !rivals->count)) {
            best = &command->words.items[i];
            best_score = score;
        }
    }
    if (!best)
        return NULL;
    const struct id_list *owners = owners_of(commands, command->program, best->text);
    for (size_t i = 0, is_first = !rivals->count; is_first && i < owners->count && i < MOST_RIVALS;
         i++)
        array_push(rivals, owners->items[i]);
    rivals_with(owners, rivals, true);
    return best;
}

static size_t join(const struct command *command, bool is_whole, size_t start, struct buffer *out)
{
    buffer_truncate(out, start);
    buffer_append_text(out, command->program);
    bool is_in_gap = false;
    for (const struct word *word = command->words.items; word != array_end(&command->words);
         word++) {
        const char *shown = is_whole ? word->text : word->shown;
        if (shown)
            buffer_printf(out, "%s %s", is_in_gap ? " ..." : "", shown);
        is_in_gap = !shown;
    }
    return text_width(buffer_text(out) + start);
}

void short_commands_append(struct short_commands *commands, uint32_t process, size_t columns,
                           struct buffer *out)
{
    struct command command = split(commands->catalog, process);
    struct id_list rivals = {0};
    size_t start = out->size;
    bool is_whole = join(&command, true, start, out) <= columns;
    for (size_t kept = 0; !is_whole && kept < MOST_KEPT; kept++) {
        struct word *word = next_word(commands, &command, &rivals);
        if (!word)
            break;
        word->shown = shortest_end(commands, command.program, word->text);
        if (join(&command, false, start, out) > columns && kept) {
            word->shown = NULL;
            break;
        }
    }
    join(&command, is_whole, start, out);
    array_free(&rivals);
    command_free(&command);
}
