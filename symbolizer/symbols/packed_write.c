#include "symbols/packed.h"

#include "format/container.h"
#include "symbols/fields.h"

enum {
    RECORD_TARGET_SIZE = 128 << 10,
    RECORD_MAX_SIZE = CHUNK_MAX_PAYLOAD - 2 * VARINT_MAX_SIZE,
};

struct record_writer {
    struct symbols *symbols;
    const struct module *module;
    struct buffer *chunks;
    struct buffer body;
    size_t fact_count;
    struct interner texts;
    struct map functions; // from identity to number
};

// Frees `fields`.
static void add_entry(struct record_writer *writer, enum packed_entry type, struct buffer *fields)
{
    append_varint(&writer->body, type);
    append_bytes(&writer->body, bytes_of_buffer(fields));
    buffer_free(fields);
}

static void append_text(struct record_writer *writer, struct buffer *fields, const char *text)
{
    size_t known = writer->texts.keys.count;
    uint32_t number = intern_text(&writer->texts, text);
    if (number == known) {
        append_varint(&writer->body, ENTRY_TEXT);
        append_bytes(&writer->body, bytes_of_text(text));
    }
    append_varint(fields, number);
}

static void append_folding(struct record_writer *writer, struct buffer *fields,
                           const struct function_info *function)
{
    append_text(writer, fields, function->possible_twins ? function->possible_twins : "");
    append_varint(fields, function->member_count);
    for (size_t i = 0; i < function->member_count; i++) {
        append_text(writer, fields, function->members[i].name);
        append_text(writer, fields, function->members[i].short_name);
        append_text(writer, fields, function->members[i].linkage_name);
    }
}

static uint64_t function_number(struct record_writer *writer, const struct function_info *function)
{
    const uint64_t *known = map_find(&writer->functions, function->identity, 0);
    if (known)
        return *known;
    struct buffer fields = {0};
    for (unsigned shift = 0; shift < 64; shift += 8)
        buffer_append_char(&fields, (char)(function->identity >> shift));
    append_varint(&fields, (function->is_named ? FUNCTION_IS_NAMED : 0) |
                               (function->is_call_helper ? FUNCTION_IS_CALL_HELPER : 0) |
                               (function->is_ambiguous ? FUNCTION_IS_AMBIGUOUS : 0) |
                               (function->is_scripted ? FUNCTION_IS_SCRIPTED : 0));
    append_text(writer, &fields, function->name);
    append_text(writer, &fields, function->short_name);
    append_text(writer, &fields, function->linkage_name);
    append_text(writer, &fields, symbols_source_path(writer->symbols, function->file));
    append_varint(&fields, function->line);
    if (function->member_count || function->possible_twins)
        append_folding(writer, &fields, function);
    add_entry(writer, ENTRY_FUNCTION, &fields);
    uint64_t number = writer->functions.count;
    *map_at(&writer->functions, function->identity, 0) = number;
    return number;
}

static void append_frames(struct record_writer *writer, struct buffer *fields,
                          const struct fact *fact)
{
    append_varint(fields, fact->code.count);
    for (size_t i = 0; i < fact->code.count; i++) {
        const struct source_frame *frame = &fact->code.frames[i];
        append_varint(fields, function_number(writer, frame->function));
        append_text(writer, fields, symbols_source_path(writer->symbols, frame->file));
        append_varint(fields, frame->line);
    }
}

static void append_fact(struct record_writer *writer, const struct fact *fact)
{
    struct buffer fields = {0};
    append_varint(&fields, fact->address);
    switch (fact->kind) {
    case FACT_CODE:
        append_frames(writer, &fields, fact);
        add_entry(writer, ENTRY_CODE, &fields);
        break;
    case FACT_VARIABLE:
        append_text(writer, &fields, fact->variable ? fact->variable : "");
        add_entry(writer, ENTRY_VARIABLE, &fields);
        break;
    case FACT_REGION:
        append_varint(&fields, fact->region.start);
        append_varint(&fields, fact->region.sets_frame);
        add_entry(writer, ENTRY_REGION, &fields);
        break;
    case FACT_CALL:
        append_varint(&fields, fact->call.kind);
        append_varint(&fields, fact->call.target);
        add_entry(writer, ENTRY_CALL, &fields);
        break;
    }
}

static void begin_record(struct record_writer *writer)
{
    const struct module *module = writer->module;
    intern_text(&writer->texts, "");
    append_bytes(&writer->body, module->key);
    append_varint(&writer->body, module_file_status(module));
    for (size_t i = 0; i < module->file_warnings.count; i++) {
        struct buffer fields = {0};
        append_text(writer, &fields, module->file_warnings.items[i]);
        add_entry(writer, ENTRY_WARNING, &fields);
    }
}

static void end_record(struct record_writer *writer)
{
    if (writer->fact_count) {
        static const uint8_t unsealed[CHUNK_HEADER_SIZE];
        struct buffer *chunks = writer->chunks;
        size_t start = chunks->size;
        buffer_append(chunks, unsealed, sizeof unsealed);
        append_varint(chunks, RECORD_PACKED_FACTS);
        append_bytes(chunks, bytes_of_buffer(&writer->body));
        chunk_seal((uint8_t *)chunks->data + start,
                   (uint32_t)(chunks->size - start - CHUNK_HEADER_SIZE), 0);
    }
    writer->fact_count = 0;
    buffer_free(&writer->body);
    interner_free(&writer->texts);
    map_free(&writer->functions);
}

// False if the fact does not fit; the record is then ended without it.
static bool add_fact(struct record_writer *writer, const struct fact *fact)
{
    if (!writer->body.size)
        begin_record(writer);
    size_t before = writer->body.size;
    append_fact(writer, fact);
    bool fits = writer->body.size <= RECORD_MAX_SIZE;
    if (fits)
        writer->fact_count++;
    else
        buffer_truncate(&writer->body, before);
    if (!fits || writer->body.size >= RECORD_TARGET_SIZE)
        end_record(writer);
    return fits;
}

size_t packed_write_module(struct symbols *symbols, const struct module *module,
                           struct buffer *chunks)
{
    enum module_status status = module_file_status(module);
    if (!status_has_names(status))
        return 0;
    struct record_writer writer = {.symbols = symbols, .module = module, .chunks = chunks};
    size_t written = 0;
    for (size_t i = 0; i < module->answers.count; i++) {
        const struct answer *answer = &module->answers.items[i];
        if (!answer->is_from_files ||
            (answer->replaces_packed && !status_is_better(status, module->packed.status)))
            continue;
        bool had_company = writer.fact_count;
        if (add_fact(&writer, &answer->fact) || (had_company && add_fact(&writer, &answer->fact)))
            written++;
        else
            print_warning("%s: a name is too long to pack", module->public.path);
    }
    end_record(&writer);
    return written;
}
