#include "symbols/packed.h"

struct record_reader {
    struct arena *arena;
    struct text_list texts; // text 0 is empty
    ARRAY(const struct function_info *) functions;
    ARRAY(const struct fact *) facts;
    struct warnings warnings;
};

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
    struct function_names *members = arena_alloc(reader->arena, count, sizeof *members);
    for (size_t i = 0; i < count; i++) {
        members[i].name = read_text(reader, c);
        members[i].short_name = read_text(reader, c);
        members[i].linkage_name = read_text(reader, c);
    }
    function->members = members;
    function->member_count = (uint32_t)count;
}

static void read_function(struct record_reader *reader, struct cursor *c)
{
    struct function_info *function = arena_alloc(reader->arena, 1, sizeof *function);
    function->identity = cursor_fixed(c, 8);
    uint64_t flags = cursor_varint(c);
    function->is_named = flags & FUNCTION_IS_NAMED;
    function->is_call_helper = flags & FUNCTION_IS_CALL_HELPER;
    function->name = read_text(reader, c);
    function->short_name = read_text(reader, c);
    function->linkage_name = read_text(reader, c);
    function->file = read_text(reader, c);
    function->line = (uint32_t)cursor_varint(c);
    if (cursor_has_more(c))
        read_folding(reader, c, function);
    array_push(&reader->functions, function);
}

static void read_frames(struct record_reader *reader, struct cursor *c, struct fact *fact)
{
    uint64_t count = cursor_varint(c);
    c->failed |= !count || count > c->size - c->offset;
    if (c->failed)
        return;
    struct source_frame *frames = arena_alloc(reader->arena, count, sizeof *frames);
    for (size_t i = 0; i < count; i++) {
        uint64_t function = cursor_varint(c);
        c->failed |= function >= reader->functions.count;
        frames[i].function = c->failed ? NULL : reader->functions.items[function];
        frames[i].file = read_text(reader, c);
        frames[i].line = (uint32_t)cursor_varint(c);
    }
    fact->code.frames = frames;
    fact->code.count = count;
}

static struct fact *add_fact(struct record_reader *reader, struct cursor *c, enum fact_kind kind)
{
    struct fact *fact = arena_alloc(reader->arena, 1, sizeof *fact);
    fact->kind = kind;
    fact->address = cursor_varint(c);
    array_push(&reader->facts, fact);
    return fact;
}

static bool read_entry(struct record_reader *reader, uint64_t type, struct bytes body)
{
    struct cursor c = cursor_over(body);
    if (type == ENTRY_TEXT) {
        array_push(&reader->texts, arena_copy(reader->arena, body.data, body.size));
    } else if (type == ENTRY_FUNCTION) {
        read_function(reader, &c);
    } else if (type == ENTRY_WARNING) {
        warnings_add(&reader->warnings, "%s", read_text(reader, &c));
    } else if (type == ENTRY_CODE) {
        read_frames(reader, &c, add_fact(reader, &c, FACT_CODE));
    } else if (type == ENTRY_VARIABLE) {
        struct fact *fact = add_fact(reader, &c, FACT_VARIABLE);
        const char *name = read_text(reader, &c);
        fact->variable = *name ? name : NULL;
    } else if (type == ENTRY_REGION) {
        struct fact *fact = add_fact(reader, &c, FACT_REGION);
        fact->region.start = cursor_varint(&c);
        fact->region.sets_frame = cursor_varint(&c) & 1;
    } else if (type == ENTRY_CALL) {
        struct fact *fact = add_fact(reader, &c, FACT_CALL);
        uint64_t kind = cursor_varint(&c);
        fact->call.kind = kind <= CALL_INDIRECT ? (enum call_kind)kind : CALL_NONE;
        fact->call.target = cursor_varint(&c);
    }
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

    struct record_reader reader = {.arena = &symbols->arena};
    array_push(&reader.texts, "");
    while (cursor_has_more(&c)) {
        uint64_t type = cursor_varint(&c);
        if (!read_entry(&reader, type, cursor_bytes(&c)))
            c.failed = true;
    }
    if (!c.failed)
        merge(&reader, (enum module_status)status, symbols_module_by_key(symbols, key));
    array_free(&reader.texts);
    array_free(&reader.functions);
    array_free(&reader.facts);
    warnings_free(&reader.warnings);
    return !c.failed;
}
