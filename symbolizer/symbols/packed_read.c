#include "symbols/packed.h"

struct record_reader {
    struct interner *kept;
    struct text_list texts; // text 0 is empty
    ARRAY(const struct function_info *) functions;
    ARRAY(const struct fact *) facts;
    struct warnings warnings;
};

// Appended runs and a run's files repeat most of their facts, so equal values are kept once. Values
// point only at kept ones, and are zeroed first for the sake of their padding.
static const void *keep(struct record_reader *reader, const void *value, size_t size)
{
    return interner_text(reader->kept, intern(reader->kept, value, size));
}

static const char *read_text(const struct record_reader *reader, struct cursor *c)
{
    uint64_t number = cursor_varint(c);
    c->failed |= number >= reader->texts.count;
    return c->failed ? "" : reader->texts.items[number];
}

static void read_folding(struct record_reader *reader, struct cursor *c,
                         struct function_info *function)
{
    const char *possible_twins = read_text(reader, c);
    function->possible_twins = *possible_twins ? possible_twins : NULL;
    uint64_t count = cursor_varint(c);
    c->failed |= count > c->size - c->offset;
    if (c->failed || !count)
        return;
    struct function_names *members = mem_alloc(count, sizeof *members);
    for (size_t i = 0; i < count; i++) {
        members[i].name = read_text(reader, c);
        members[i].short_name = read_text(reader, c);
        members[i].linkage_name = read_text(reader, c);
    }
    function->members = keep(reader, members, count * sizeof *members);
    function->member_count = (uint32_t)count;
    free(members);
}

static void read_function(struct record_reader *reader, struct cursor *c)
{
    struct function_info function;
    memset(&function, 0, sizeof function);
    function.identity = cursor_fixed(c, 8);
    uint64_t flags = cursor_varint(c);
    function.is_named = flags & FUNCTION_IS_NAMED;
    function.is_call_helper = flags & FUNCTION_IS_CALL_HELPER;
    function.is_ambiguous = flags & FUNCTION_IS_AMBIGUOUS;
    function.is_scripted = flags & FUNCTION_IS_SCRIPTED;
    function.name = read_text(reader, c);
    function.short_name = read_text(reader, c);
    function.linkage_name = read_text(reader, c);
    function.file = read_text(reader, c);
    function.line = (uint32_t)cursor_varint(c);
    if (cursor_has_more(c))
        read_folding(reader, c, &function);
    array_push(&reader->functions, keep(reader, &function, sizeof function));
}

static void read_frames(struct record_reader *reader, struct cursor *c, struct fact *fact)
{
    uint64_t count = cursor_varint(c);
    c->failed |= !count || count > c->size - c->offset;
    if (c->failed)
        return;
    struct source_frame *frames = mem_alloc(count, sizeof *frames);
    for (size_t i = 0; i < count; i++) {
        uint64_t function = cursor_varint(c);
        c->failed |= function >= reader->functions.count;
        frames[i].function = c->failed ? NULL : reader->functions.items[function];
        frames[i].file = read_text(reader, c);
        frames[i].line = (uint32_t)cursor_varint(c);
    }
    fact->code.frames = keep(reader, frames, count * sizeof *frames);
    fact->code.count = count;
    free(frames);
}

static void read_fact(struct record_reader *reader, struct cursor *c, enum packed_entry type)
{
    struct fact fact;
    memset(&fact, 0, sizeof fact);
    fact.address = cursor_varint(c);
    if (type == ENTRY_CODE) {
        fact.kind = FACT_CODE;
        read_frames(reader, c, &fact);
    } else if (type == ENTRY_VARIABLE) {
        const char *name = read_text(reader, c);
        fact.kind = FACT_VARIABLE;
        fact.variable = *name ? name : NULL;
    } else if (type == ENTRY_REGION) {
        fact.kind = FACT_REGION;
        fact.region.start = cursor_varint(c);
        fact.region.sets_frame = cursor_varint(c) & 1;
    } else {
        uint64_t kind = cursor_varint(c);
        fact.kind = FACT_CALL;
        fact.call.kind = kind <= CALL_INDIRECT ? (enum call_kind)kind : CALL_NONE;
        fact.call.target = cursor_varint(c);
    }
    array_push(&reader->facts, keep(reader, &fact, sizeof fact));
}

static bool read_entry(struct record_reader *reader, uint64_t type, struct bytes body)
{
    struct cursor c = cursor_over(body);
    if (type == ENTRY_TEXT)
        array_push(&reader->texts, keep(reader, body.data, body.size));
    else if (type == ENTRY_FUNCTION)
        read_function(reader, &c);
    else if (type == ENTRY_WARNING)
        warnings_add(&reader->warnings, "%s", read_text(reader, &c));
    else if (type >= ENTRY_CODE && type <= ENTRY_CALL)
        read_fact(reader, &c, (enum packed_entry)type);
    return !c.failed;
}

// A record that knows less than an earlier one only fills gaps.
static void merge(const struct record_reader *reader, enum module_status status,
                  struct module *module)
{
    struct packed_module *packed = &module->packed;
    bool overrides = !status_is_better(packed->status, status);
    if (status_is_better(status, packed->status)) {
        packed->status = status;
        warnings_free(&packed->warnings);
    }
    if (overrides)
        warnings_add_all(&packed->warnings, &reader->warnings);
    for (size_t i = 0; i < reader->facts.count; i++) {
        const struct fact *fact = reader->facts.items[i];
        uint64_t *entry = map_at(&packed->facts, fact->address, fact->kind);
        if (overrides || !*entry)
            *entry = (uintptr_t)fact;
    }
    if (module->answers.count)
        module_update_status(module);
}

bool symbols_add_packed(struct symbols *symbols, const struct record *record)
{
    if (record->type != RECORD_PACKED_FACTS)
        return true; // a later release's
    struct cursor c = cursor_over(record->body);
    struct bytes key = cursor_bytes(&c);
    uint64_t status = cursor_varint(&c);
    if (!key.size || status >= MODULE_STATUS_COUNT || !status_has_names((enum module_status)status))
        return false;

    struct record_reader reader = {.kept = &symbols->packed_values};
    array_push(&reader.texts, "");
    while (cursor_has_more(&c)) {
        uint64_t type = cursor_varint(&c);
        if (!read_entry(&reader, type, cursor_bytes(&c)))
            c.failed = true;
    }
    if (!c.failed) {
        struct module *module = symbols_module_by_key(symbols, key);
        module_note_use(symbols, module);
        merge(&reader, (enum module_status)status, module);
    }
    array_free(&reader.texts);
    array_free(&reader.functions);
    array_free(&reader.facts);
    warnings_free(&reader.warnings);
    return !c.failed;
}
