#include "cli/selectors.h"
#include "symbols/binary.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    READ_SIZE = 1 << 20
};

struct question {
    uint64_t address;
    bool is_address;
    size_t number;      // among those that are asked together
    size_t start, size; // of its answer, in the session's text
};

struct session {
    struct binary *binary;
    struct warnings warnings;
    size_t warnings_told;
    struct source_frames frames;
    ARRAY(struct question) questions;
    struct buffer text;
    bool saw_bad_address;
};

static void tell_new_warnings(struct session *session)
{
    for (; session->warnings_told < session->warnings.count; session->warnings_told++)
        print_warning("%s", session->warnings.items[session->warnings_told]);
}

static bool parse_address(const char *text, uint64_t *ret)
{
    char *end;
    errno = 0;
    *ret = strtoull(text, &end, 16);
    return isxdigit((unsigned char)text[0]) && !*end && !errno;
}

static void append_frame(struct buffer *out, const struct source_frame *frame)
{
    text_append_safe(out, frame->function->is_named ? frame->function->name : "??");
    buffer_append_char(out, '\n');
    text_append_safe(out, *frame->file ? frame->file : "??");
    buffer_printf(out, ":%" PRIu32 "\n", frame->line);
}

// Every word gets an answer, so that a program can pair them up.
static void ask(struct session *session, const char *word)
{
    struct question question = {.number = session->questions.count};
    question.is_address = parse_address(word, &question.address);
    if (!question.is_address) {
        print_message("'%s' is not a hexadecimal address", word);
        session->saw_bad_address = true;
    }
    array_push(&session->questions, question);
}

static void append_answer(struct session *session, const struct question *question)
{
    if (!question->is_address) {
        buffer_printf(&session->text, "0x%016x\n??\n??:0\n", 0);
        return;
    }
    binary_lookup(session->binary, question->address, &session->frames);
    buffer_printf(&session->text, "0x%016" PRIx64 "\n", question->address);
    for (size_t i = 0; i < session->frames.count; i++)
        append_frame(&session->text, &session->frames.items[i]);
}

static int compare_addresses(const void *left, const void *right)
{
    const struct question *a = left, *b = right;
    return COMPARE(a->address, b->address);
}

static int compare_numbers(const void *left, const void *right)
{
    const struct question *a = left, *b = right;
    return COMPARE(a->number, b->number);
}

// Looked up in order of address, they find most of what they need in the CPU's caches.
static void answer_all(struct session *session)
{
    array_sort(&session->questions, compare_addresses);
    for (size_t i = 0; i < session->questions.count; i++) {
        struct question *question = &session->questions.items[i];
        question->start = session->text.size;
        append_answer(session, question);
        question->size = session->text.size - question->start;
    }
    tell_new_warnings(session);
    array_sort(&session->questions, compare_numbers);
    for (size_t i = 0; i < session->questions.count; i++) {
        const struct question *question = &session->questions.items[i];
        fwrite(session->text.data + question->start, 1, question->size, stdout);
    }
    session->questions.count = 0;
    buffer_truncate(&session->text, 0);
}

// Answers the whole words in `pending`, and leaves the rest there.
static void answer_words(struct session *session, struct buffer *pending)
{
    size_t start = 0;
    for (size_t i = 0; i < pending->size; i++) {
        if (pending->data[i] && !isspace((unsigned char)pending->data[i]))
            continue;
        pending->data[i] = '\0';
        if (i > start)
            ask(session, pending->data + start);
        start = i + 1;
    }
    answer_all(session);
    memmove(pending->data, pending->data + start, pending->size - start);
    buffer_truncate(pending, pending->size - start);
}

// Flushes before each read, for a program that waits for one answer before it asks again.
static bool answer_input(struct session *session, struct error *err)
{
    struct buffer pending = {0};
    char *block = mem_resize(NULL, READ_SIZE, 1);
    ssize_t count = 0;
    while (fflush(stdout) == 0 && (count = read(STDIN_FILENO, block, READ_SIZE)) > 0) {
        buffer_append(&pending, block, (size_t)count);
        answer_words(session, &pending);
    }
    if (count < 0) {
        error_set_errno(err, "cannot read addresses");
    } else if (count == 0 && pending.size) {
        ask(session, pending.data);
        answer_all(session);
    }
    free(block);
    buffer_free(&pending);
    return count >= 0;
}

static int symbolize(const char *path, const struct command_line *line,
                     const struct selection *selection)
{
    struct symbols_options options = selection_symbols_options(selection);
    struct session session = {0};
    struct error err;
    session.binary = binary_open_path(path, &options, &session.warnings, &err);
    if (!session.binary)
        return command_fail(&err);
    tell_new_warnings(&session);
    for (size_t i = 0; i < line->operand_count; i++)
        ask(&session, line->operands[i]);
    answer_all(&session);
    bool was_read = line->operand_count || answer_input(&session, &err);
    binary_close(session.binary);
    warnings_free(&session.warnings);
    array_free(&session.frames);
    array_free(&session.questions);
    buffer_free(&session.text);
    if (!was_read)
        return command_fail(&err);
    return session.saw_bad_address ? STATUS_FAILED : STATUS_DONE;
}

static int run_symbolize(const struct command *command, int argc, char **argv)
{
    static const struct option_spec specs[] = {
        {"exe", 'e', "BINARY", "The executable, library or debug file", option_text, 0},
        {0},
    };
    const char *path = NULL;
    struct selection selection = {0};
    struct option_group groups[] = {{"Options", specs, &path}, LOOKUP_GROUP(&selection), {0}};
    struct command_line line = {.max_operands = ANY_NUMBER};
    int status;
    if (!options_parse(command, argc, argv, groups, &line))
        status = line.status;
    else if (!path)
        status = command_misused(command, "which binary? Name it with -e BINARY");
    else
        status = symbolize(path, &line, &selection);
    selection_free(&selection);
    return status;
}

const struct command symbolize_command = {
    .name = "symbolize",
    .operands = "-e BINARY [ADDRESS...]",
    .summary = "Turn addresses into functions, files and lines",
    .description =
        "Reads hexadecimal addresses, as in the ELF file, from the arguments or else from\n"
        "standard input. Answers in the layout of 'addr2line -afiC': the address, then a\n"
        "function and a FILE:LINE for each inlined frame, innermost first.",
    .run = run_symbolize,
};
