#include "views/assembly.h"

#include "base/file.h"
#include "recording/catalog.h"

#include <inttypes.h>

enum {
    LONGEST_SHOWN_WHOLE = 120,
    LONGEST_LOOP_SHOWN_WHOLE = 40,
    CONTEXT_A_LINE = 3, // instructions for each line of --context
    MOST_PIECES = 3,
    MOST_LANES = 4,
};

struct sheet {
    const struct profile *profile;
    const struct listing_options *options;
    const struct profile_function *function;
    const struct disassembly *disassembly;
    struct canvas *canvas;
    struct source_shelf sources;
    uint64_t hottest;

    // Of the piece at hand.
    const struct code_piece *piece;
    struct table table;
    unsigned lanes;
    const struct symbol_frame *last_source;
};

static uint64_t weight_between(const struct code_piece *piece, size_t first, size_t last)
{
    uint64_t weight = 0;
    for (size_t i = first; i <= last; i++)
        weight += piece->costs[i].total;
    return weight;
}

// To be freed.
static bool *choose_instructions(const struct sheet *sheet)
{
    const struct code_piece *piece = sheet->piece;
    size_t count = piece->code.count,
           context = smaller(sheet->options->context, count) * CONTEXT_A_LINE;
    double least = (double)sheet->disassembly->total * sheet->options->view.min_percent / 100;
    bool *is_shown = mem_alloc(count, sizeof *is_shown);
    for (size_t i = 0; i < count; i++) {
        is_shown[i] |= !piece->costs[i].is_foreign &&
                       (sheet->options->shows_all || count <= LONGEST_SHOWN_WHOLE);
        uint64_t total = piece->costs[i].total;
        if (total && ((double)total >= least || total == sheet->hottest))
            memset(is_shown + excess(i, context), true,
                   smaller(i + context + 1, count) - excess(i, context));
    }
    for (const struct loop *loop = piece->loops.items; loop != array_end(&piece->loops); loop++) {
        uint64_t weight = weight_between(piece, loop->first, loop->last);
        if (!weight || (double)weight < least)
            continue;
        is_shown[loop->first] = is_shown[loop->last] = true;
        if (loop->last - loop->first < LONGEST_LOOP_SHOWN_WHOLE)
            memset(is_shown + loop->first, true, loop->last - loop->first);
    }
    return is_shown;
}

// The loops around an instruction, or around the gap before it. Inner ones stand to the right.
static const char *lanes_at(struct sheet *sheet, size_t i, bool is_before)
{
    static const char *const glyphs[2][4] = {{" ", "|", "/", "\\"}, {" ", "│", "┌", "└"}};
    const struct loop_list *loops = &sheet->piece->loops;
    unsigned marks[MOST_LANES] = {0};
    for (const struct loop *loop = loops->items; loop != array_end(loops); loop++)
        if (loop->lane < sheet->lanes && i >= loop->first + is_before && i <= loop->last)
            marks[loop->lane] = is_before ? 1 : i == loop->last ? 3 : i == loop->first ? 2 : 1;
    const char *text = "";
    for (unsigned lane = 0; lane < sheet->lanes; lane++)
        text = arena_printf(&sheet->table.texts, "%s%s%s",
                            glyphs[sheet->canvas->has_unicode][marks[lane]], text, lane ? "" : " ");
    return text;
}

static void add_figures(struct sheet *sheet, uint64_t total, uint64_t self, const char *address,
                        enum style style)
{
    uint64_t whole = sheet->disassembly->total;
    table_add(&sheet->table, style,
              total ? format_percent(total, whole).text : (struct quantity){""}.text);
    view_add_weight(&sheet->table, sheet->profile->event, total);
    view_add_weight(&sheet->table, sheet->profile->event,
                    sheet->disassembly->self == whole ? 0 : self);
    table_add(&sheet->table, STYLE_FAINT, address);
}

// Under --mine and --no-inline, inlined code belongs to the function's own line.
static const struct symbol_frame *source_of(const struct sheet *sheet, struct symbol_chain chain)
{
    for (uint32_t i = 0;
         i < chain.count && (sheet->profile->only_mine || sheet->options->view.hide_inlined); i++)
        if (chain.frames[i].function == sheet->function->source)
            return &chain.frames[i];
    return chain.frames;
}

static void add_source(struct sheet *sheet, size_t i)
{
    const struct symbol_frame *frame = source_of(sheet, sheet->piece->costs[i].chain),
                              *last = sheet->last_source;
    if (!frame->line || !*frame->file ||
        (last && last->line == frame->line && last->file == frame->file))
        return;
    sheet->last_source = frame;
    bool is_own = frame->function == sheet->function->source;
    const struct source_file *file = source_shelf_take(
        &sheet->sources, frame->file, sheet->function->module, frame->line, is_own);
    const char *text = source_file_line(file, frame->line);
    text += strspn(text, " ");
    add_figures(sheet, 0, 0, "", STYLE_PLAIN);
    table_add(&sheet->table, STYLE_FAINT,
              arena_printf(&sheet->table.texts, "%s%s:%" PRIu32 "%s%s", lanes_at(sheet, i, true),
                           path_base_name(frame->file), frame->line,
                           *text    ? "  "
                           : is_own ? ""
                                    : "  in ",
                           *text || is_own ? text : frame->function->short_name));
}

static void add_instruction(struct sheet *sheet, size_t i)
{
    const struct code_piece *piece = sheet->piece;
    const struct decoded *instruction = &piece->code.items[i];
    const struct instruction_cost *cost = &piece->costs[i];
    enum style style = style_of_share(cost->total, sheet->disassembly->total);
    struct buffer text = {0};
    bool is_named_jump = cost->target && instruction->target;
    buffer_printf(&text, "%s  %-*s%s", lanes_at(sheet, i, false), *instruction->operands ? 8 : 0,
                  instruction->mnemonic,
                  strlen(instruction->mnemonic) >= 8 && *instruction->operands ? " " : "");
    buffer_append_text(&text, is_named_jump ? cost->target : instruction->operands);
    if (cost->target && !is_named_jump)
        buffer_printf(&text, "  # %s%s", cost->is_target_sampled ? "mostly " : "", cost->target);
    for (const struct loop *loop = piece->loops.items; loop != array_end(&piece->loops); loop++) {
        uint64_t weight = loop->last == i ? weight_between(piece, loop->first, i) : 0;
        if (loop->last == i)
            buffer_printf(
                &text, "  # loop%s%s", weight ? ", " : "",
                weight
                    ? format_percent(smaller(weight, piece->total), sheet->disassembly->total).text
                    : (struct quantity){""}.text);
    }
    add_source(sheet, i);
    if (cost->total == sheet->hottest)
        table_mark_row(&sheet->table);
    add_figures(sheet, cost->total, cost->self,
                arena_printf(&sheet->table.texts, "%" PRIx64, instruction->address), style);
    table_add(&sheet->table, style, text.data);
    buffer_free(&text);
}

static void add_gap(struct sheet *sheet, size_t first, size_t end)
{
    uint64_t self = 0;
    for (size_t i = first; i < end; i++)
        self += sheet->piece->costs[i].self;
    add_figures(sheet, weight_between(sheet->piece, first, end - 1), self, "...", STYLE_FAINT);
    table_add(&sheet->table, STYLE_FAINT,
              arena_printf(&sheet->table.texts, "%s  %zu instruction%s",
                           lanes_at(sheet, first, true), end - first, plural(end - first)));
    sheet->last_source = NULL;
}

static void print_piece(struct sheet *sheet, const struct code_piece *piece)
{
    sheet->piece = piece;
    sheet->last_source = NULL;
    sheet->lanes = 0;
    for (size_t i = 0; i < piece->loops.count; i++)
        sheet->lanes =
            (unsigned)smaller(larger(sheet->lanes, piece->loops.items[i].lane + 1), MOST_LANES);
    canvas_blank_line(sheet->canvas);
    if (piece->holder != sheet->function->source)
        canvas_paragraph(sheet->canvas, STYLE_HEADING, "Inlined into %s",
                         piece->holder->short_name);
    table_add_column(&sheet->table, "Share", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&sheet->table, "Total", COLUMN_NUMBER, COLUMN_USEFUL);
    table_add_column(&sheet->table, "Self", COLUMN_NUMBER, COLUMN_EXTRA);
    table_add_column(&sheet->table, "Address", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&sheet->table, "Instruction", COLUMN_TEXT, COLUMN_ESSENTIAL);
    bool *is_shown = choose_instructions(sheet);
    for (size_t i = 0, end = 0; i < piece->code.count; i = end) {
        for (end = i + 1; !is_shown[i] && end < piece->code.count && !is_shown[end];)
            end++;
        if (end == i + 1)
            add_instruction(sheet, i);
        else
            add_gap(sheet, i, end);
    }
    free(is_shown);
    table_flush(&sheet->table, sheet->canvas);
}

void assembly_print(const struct profile *profile, const struct listing_options *options,
                    uint32_t function, const struct disassembly *disassembly, struct canvas *canvas)
{
    struct sheet sheet = {
        profile,
        options,
        &profile->functions.items[function],
        disassembly,
        canvas,
        .sources = {profile, &options->search, .notes = options->is_embedded ? canvas : NULL}};
    size_t count = disassembly->pieces.count,
           shown = options->shows_all ? count : smaller(count, MOST_PIECES), unknown = 0;
    uint64_t rest = 0;
    for (size_t i = 0; i < count; i++) {
        const struct code_piece *piece = &disassembly->pieces.items[i];
        rest += i < shown ? 0 : piece->total;
        for (size_t k = 0; i < shown && k < piece->code.count; k++) {
            sheet.hottest = larger(sheet.hottest, piece->costs[k].total);
            unknown += piece->code.items[k].is_unknown;
        }
    }
    listing_print_title(profile, function, disassembly->self, disassembly->total, canvas);
    canvas_paragraph(canvas, STYLE_FAINT, "Shares are of this function.%s",
                     profile->event == PROFILE_CPU || profile->event == PROFILE_WALL
                         ? " A sample tends to land just after the slow instruction, so look at "
                           "the one above a hot row too."
                         : "");
    for (size_t i = 0; i < shown; i++)
        print_piece(&sheet, &disassembly->pieces.items[i]);
    if (shown < count)
        canvas_line(canvas, STYLE_FAINT, "%6s in %zu more piece%s of its code; --all shows all",
                    format_percent(smaller(rest, disassembly->total), disassembly->total).text,
                    count - shown, plural(count - shown));
    if (unknown)
        canvas_paragraph(
            canvas, STYLE_FAINT,
            "The disassembler does not know %zu of the instructions, which show as their bytes.",
            unknown);
    source_shelf_free(&sheet.sources);
}

static void write_piece(const struct code_piece *piece, struct json *json)
{
    json_begin_object(json, NULL);
    json_string(json, "function", piece->holder->short_name);
    json_begin_array(json, "instructions");
    for (size_t i = 0; i < piece->code.count; i++) {
        const struct instruction_cost *cost = &piece->costs[i];
        json_begin_object(json, NULL);
        json_hex(json, "address", piece->code.items[i].address);
        json_string(json, "mnemonic", piece->code.items[i].mnemonic);
        json_string(json, "operands", piece->code.items[i].operands);
        json_string(json, "target", cost->target);
        view_write_line(json, "source",
                        (struct source_line){cost->chain.frames->file, cost->chain.frames->line});
        json_uint(json, "self", cost->self);
        json_uint(json, "total", cost->total);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "loops");
    for (const struct loop *loop = piece->loops.items; loop != array_end(&piece->loops); loop++) {
        json_begin_object(json, NULL);
        json_hex(json, "first", piece->code.items[loop->first].address);
        json_hex(json, "last", piece->code.items[loop->last].address);
        json_uint(json, "total", weight_between(piece, loop->first, loop->last));
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void assembly_write_json(const struct profile *profile, uint32_t function,
                         const struct disassembly *disassembly, struct json *json)
{
    listing_write_title(profile, function, disassembly->self, disassembly->total, json);
    json_begin_array(json, "code");
    for (size_t i = 0; i < disassembly->pieces.count; i++)
        write_piece(&disassembly->pieces.items[i], json);
    json_end_array(json);
}
