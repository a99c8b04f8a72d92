#include "cli/selectors.h"
#include "symbols/binary.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

struct session {
    struct binary *binary;
    struct warnings warnings;
    size_t warnings_told;
    struct source_frames frames;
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
    buffer_append_char(out, ':');
}

// Every word gets an answer, so that a program can pair them up.
static void answer(struct session *session, const char *word)
{
    uint64_t address;
    if (!parse_address(word, &address)) {
        print_message("'%s' is not a hexadecimal address", word);
        printf("0x%016x\n??\n??:0\n", 0);
        session->saw_bad_address = true;
        return;
    }
    binary_lookup(session->binary, address, &session->frames);
    tell_new_warnings(session);
    printf("0x%016" PRIx64 "\n", address);
    for (size_t i = 0; i < session->frames.count; i++) {
        buffer_truncate(&session->text, 0);
        append_frame(&session->text, &session->frames.items[i]);
        printf("%s%" PRIu32 "\n", session->text.data, session->frames.items[i].line);
    }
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
            answer(session, pending->data + start);
        start = i + 1;
    }
    memmove(pending->data, pending->data + start, pending->size - start);
    buffer_truncate(pending, pending->size - start);
}

// Flushes before each read, for a program that waits for one answer before it asks again.
static bool answer_input(struct session *session, struct error *err)
{
    struct buffer pending = {0};
    char block[16 << 10];
    ssize_t count = 0;
    while (fflush(stdout) == 0 && (count = read(STDIN_FILENO, block, sizeof block)) > 0) {
        buffer_append(&pending, block, (size_t)count);
        answer_words(session, &pending);
    }
    if (count < 0) {
        error_set_errno(err, "cannot read addresses");
    } else if (count == 0 && pending.size) {
        answer(session, pending.data);
    }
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
        answer(&session, line->operands[i]);
    bool was_read = line->operand_count || answer_input(&session, &err);
    binary_close(session.binary);
    warnings_free(&session.warnings);
    array_free(&session.frames);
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
