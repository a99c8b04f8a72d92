#include "symbols/fields.h"
#include "symbols/packed.h"

#include "unit.h"

static struct symbol_module *add_jit(struct symbols *symbols, uint64_t image_id)
{
    const uint64_t above_any_pid = 1 << 23;
    return symbols_add_process(symbols, image_id, &(struct process_record){.pid = above_any_pid});
}

static void add_entry(struct buffer *body, enum packed_entry type, const void *fields, size_t size)
{
    append_varint(body, type);
    append_bytes(body, (struct bytes){fields, size});
}

// Gives address 1 of the module to a function of this name.
static void add_packed(struct symbols *symbols, struct symbol_module *module, const char *name)
{
    const uint8_t function[] = {(uint8_t)*name, [8] = FUNCTION_IS_NAMED, 1, 1, 1, 0, 0};
    const uint8_t code[] = {1, 1, 0, 0, 0};
    struct buffer body = {0};
    append_bytes(&body, module_of(module)->key);
    append_varint(&body, MODULE_STATUS_SYMBOLS);
    add_entry(&body, ENTRY_TEXT, name, strlen(name));
    add_entry(&body, ENTRY_FUNCTION, function, sizeof function);
    add_entry(&body, ENTRY_CODE, code, sizeof code);
    struct record record = {.type = RECORD_PACKED_FACTS, .body = bytes_of_buffer(&body)};
    ck_assert(symbols_add_packed(symbols, &record));
    buffer_free(&body);
}

static const char *name_in(struct symbols *symbols, struct symbol_module *module)
{
    return symbols_resolve(symbols, module, frame_make(FRAME_EXACT, 0, 1)).frames->function->name;
}

TEST(packed_names_that_are_repeated_take_no_more_memory)
{
    struct symbols *symbols = symbols_create(NULL);
    struct symbol_module *module = add_jit(symbols, 1);
    add_packed(symbols, module, "latest");
    add_packed(symbols, module, "other");
    size_t kept = symbols->packed_values.keys.count, left = symbols->arena.left;
    add_packed(symbols, module, "latest");
    ck_assert_uint_eq(symbols->packed_values.keys.count, kept);
    ck_assert_uint_eq(symbols->arena.left, left);
    ck_assert_str_eq(name_in(symbols, module), "latest");
    symbols_destroy(symbols);
}

TEST(only_the_modules_that_were_used_since_are_taken)
{
    struct symbols *symbols = symbols_create(NULL);
    struct symbol_module *modules[] = {add_jit(symbols, 1), add_jit(symbols, 2),
                                       add_jit(symbols, 3)};
    name_in(symbols, modules[2]);
    add_packed(symbols, modules[0], "packed");
    name_in(symbols, modules[0]);
    struct module_list used = symbols_take_used_modules(symbols);
    ck_assert_uint_eq(used.count, 2);
    ck_assert(&used.items[0]->public == modules[0] && &used.items[1]->public == modules[2]);
    module_forget(used.items[1]);
    array_free(&used);

    name_in(symbols, modules[2]);
    used = symbols_take_used_modules(symbols);
    ck_assert(used.count == 1 && &used.items[0]->public == modules[2]);
    array_free(&used);
    symbols_destroy(symbols);
}

TEST(shared_names_outlast_their_creator)
{
    struct symbols *symbols = symbols_create(NULL), *shared = symbols_share(symbols);
    add_packed(symbols, add_jit(symbols, 1), "packed");
    symbols_destroy(symbols);
    ck_assert_str_eq(name_in(shared, add_jit(shared, 1)), "packed");
    symbols_destroy(shared);
}
