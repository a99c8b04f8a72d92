#include "profile/call_tree.h"
#include "random.h"
#include "unit.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    LETTERS = 26,
    LONGEST_STACK = 8,
};

// A function for each letter. `y` and `z` are both named "twin".
static struct profile profile;
static struct stack_tree stacks;
static struct interner locations;
static struct call_tree tree;

static void start_profile(void)
{
    stack_tree_init(&stacks);
    array_extend_to(&profile.stacks, 1);
    for (int i = 0; i < LETTERS; i++) {
        const char *label = arena_printf(&profile.arena, "%c", 'a' + i);
        struct profile_function function = {.name = *label < 'y' ? label : "twin", .label = label};
        array_push(&profile.functions, function);
    }
}

// Letters, outermost first, each with a digit for its line or none. A capital is inlined.
static uint32_t add_location(const char *text, size_t size)
{
    uint32_t index = intern(&locations, text, size);
    if (index < profile.locations.count)
        return index;
    struct profile_frame *frames = arena_alloc(&profile.arena, size, sizeof *frames);
    uint32_t count = 0;
    for (size_t i = size; i-- > 0;) {
        uint32_t line = isdigit(text[i]) ? (uint32_t)(text[i--] - '0') : 0;
        frames[count++] = (struct profile_frame){(uint32_t)(tolower(text[i]) - 'a'), index, "f.c",
                                                 line, isupper(text[i]) != 0};
    }
    array_push(&profile.locations,
               ((struct profile_location){.frame_count = count, .frames = frames}));
    return index;
}

// Locations, outermost first and apart by spaces.
static void add_row(const char *text, uint64_t weight)
{
    if (!profile.functions.count)
        start_profile();
    uint32_t stack = 0;
    for (size_t size; (size = strcspn(text, " ")); text += size + (text[size] == ' ')) {
        struct profile_stack made = {stack, add_location(text, size)};
        stack = stack_tree_child(&stacks, made.caller, made.location);
        if (stack == profile.stacks.count)
            array_push(&profile.stacks, made);
    }
    array_push(&profile.rows, ((struct profile_row){.stack = stack, .amount.weight = weight}));
}

static const struct profile_function *function_named(char letter)
{
    return &profile.functions.items[letter - 'a'];
}

// "NAME TOTAL/SELF" for each node, after a dot for each level. ~ is inlined, and * recursive.
static const char *finish(enum call_order order)
{
    call_tree_finish(&tree, order);
    struct buffer text = {0};
    for (uint32_t i = 0; (i = call_tree_next(&tree, i, true));) {
        const struct call_node *node = &tree.nodes.items[i];
        buffer_printf(&text, "%s%.*s%s%s%s %" PRIu64 "/%" PRIu64, text.size ? " " : "",
                      (int)node->depth - 1, "................................",
                      call_tree_subject(&tree, i)->name, node->is_inlined ? "~" : "",
                      node->is_recursive ? "*" : "", node->total, node->self);
    }
    const char *kept = arena_strdup(&profile.arena, buffer_text(&text));
    buffer_free(&text);
    return kept;
}

static const char *build(struct call_tree_options options, enum call_order order)
{
    call_tree_free(&tree);
    call_tree_init(&tree, &profile, options);
    call_tree_add_rows(&tree, NULL);
    return finish(order);
}

#define assert_tree(expected, ...) \
    ck_assert_str_eq(build((struct call_tree_options){__VA_ARGS__}, CALL_ORDER_NAME), expected)

TEST(a_profile_without_rows_has_only_a_root)
{
    start_profile();
    assert_tree("", .key = CALL_KEY_FUNCTION);
    ck_assert_uint_eq(tree.nodes.count, 1);
}

TEST(siblings_are_ordered_by_name_or_by_weight)
{
    add_row("m c", 2);
    add_row("m b", 5);
    add_row("m a", 2);
    add_row("m", 1);
    assert_tree("m 10/1 .a 2/2 .b 5/5 .c 2/2", .key = CALL_KEY_FUNCTION);
    ck_assert_str_eq(build((struct call_tree_options){0}, CALL_ORDER_WEIGHT),
                     "m 10/1 .b 5/5 .a 2/2 .c 2/2");
    ck_assert_uint_eq(tree.nodes.items[0].total, 10);
}

TEST(the_key_says_which_frames_are_merged)
{
    add_row("m1 y", 1);
    add_row("m2 z", 2);
    assert_tree("m 3/0 .y 1/1 .z 2/2", .key = CALL_KEY_FUNCTION);
    assert_tree("m 3/0 .twin 3/3", .key = CALL_KEY_NAME);
    assert_tree("m 1/0 .y 1/1 m 2/0 .z 2/2", .key = CALL_KEY_LINE);
    ck_assert_uint_eq(
        source_frames_get(&tree.source_frames, call_tree_subject(&tree, 3)->key)->line, 2);
}

TEST(given_keys_join_the_functions_of_several_profiles)
{
    add_row("a b", 1);
    const uint32_t before[LETTERS] = {0, 1}, after[LETTERS] = {0, 2};
    call_tree_init(&tree, &profile, (struct call_tree_options){.key = CALL_KEY_GIVEN});
    call_tree_switch_profile(&tree, &profile, before);
    call_tree_add_rows(&tree, NULL);
    call_tree_switch_profile(&tree, &profile, after);
    call_tree_add_rows(&tree, NULL);
    ck_assert_str_eq(finish(CALL_ORDER_NAME), "a 2/0 .b 1/1 .b 1/1");
}

TEST(a_node_is_inlined_only_if_it_always_is)
{
    add_row("mAB", 1);
    add_row("m aB", 2);
    assert_tree("m 3/0 .a 3/0 ..b~ 3/3", .key = CALL_KEY_FUNCTION);
    assert_tree("m 3/1 .a 2/2", .hides_inlined = true);
}

TEST(only_direct_recursion_is_merged_and_only_when_asked)
{
    add_row("a a a b a", 1);
    add_row("a a", 2);
    assert_tree("a 3/0 .a 3/2 ..a 1/0 ...b 1/0 ....a 1/1", .key = CALL_KEY_FUNCTION);
    assert_tree("a* 3/2 .b 1/0 ..a 1/1", .merges_recursion = true);
}

TEST(a_function_that_the_compiler_split_is_not_recursive)
{
    add_row("mA a", 1);
    assert_tree("m 1/0 .a 1/1", .merges_recursion = true);
}

TEST(a_tree_of_one_function_counts_each_stack_once)
{
    add_row("m a b a c", 1);
    add_row("m a", 2);
    add_row("m c", 4);
    assert_tree("a 3/2 .c 1/1", .start = function_named('a'));
    assert_tree("a 3/2 .b 1/0 ..a 1/0 ...m 1/0 .m 2/0", .start = function_named('a'),
                .direction = TOWARDS_CALLERS);
    ck_assert_uint_eq(tree.nodes.items[0].total, 3);
}

TEST(whole_stacks_towards_their_callers_start_at_the_leaves)
{
    add_row("m a c", 1);
    add_row("m c", 2);
    assert_tree("c 3/3 .a 1/0 ..m 1/0 .m 2/0", .direction = TOWARDS_CALLERS);
}

TEST_LOOP(the_heaviest_call_line_is_found_though_the_lead_changes, 2)
{
    add_row("m1 a", 3);
    add_row("m2 a", 4);
    add_row("m3 a", 1);
    add_row("m1 a", 2);
    add_row("m a", 9);
    struct call_tree_options options = {.has_call_lines = true,
                                        .direction = _i ? TOWARDS_CALLERS : TOWARDS_CALLEES};
    build(options, CALL_ORDER_NAME);
    const struct call_lines *lines = &tree.call_lines.items[2];
    ck_assert_uint_eq(lines->heaviest.line, 1);
    ck_assert_uint_eq(lines->heaviest_weight, 5);
    ck_assert_uint_eq(lines->count, 3);
}

TEST(one_stack_stays_apart_under_each_heading)
{
    add_row("m a", 1);
    add_row("m a", 2);
    add_row("m b", 4);
    call_tree_init(&tree, &profile, (struct call_tree_options){0});
    uint32_t parents[] = {call_tree_add_heading(&tree, 0, "one"),
                          call_tree_add_heading(&tree, 0, "two"),
                          call_tree_add_heading(&tree, 0, "one")};
    call_tree_add_rows(&tree, parents);
    ck_assert_str_eq(finish(CALL_ORDER_NAME),
                     "[one] 5/0 .m 5/0 ..a 1/1 ..b 4/4 [two] 2/0 .m 2/0 ..a 2/2");
}

// Call lines make the tree follow every frame, where it would otherwise skip what it knows.
TEST_LOOP(skipping_known_stacks_changes_nothing, 6)
{
    static const char *const choices[] = {"a1 ", "a2 ", "aB ", "bA1 ", "y ", "z "};
    uint64_t state = 1;
    for (int row = 0; row < 300; row++) {
        struct buffer text = {0};
        for (uint64_t depth = 1 + random_below(&state, LONGEST_STACK); depth; depth--)
            buffer_append_text(&text, choices[random_below(&state, COUNT_OF(choices))]);
        add_row(text.data, random_below(&state, 100));
        buffer_free(&text);
    }
    struct call_tree_options options = {.key = (enum call_key)(_i % 3), .hides_inlined = _i % 2};
    const char *skipping = build(options, CALL_ORDER_WEIGHT);
    options.has_call_lines = true;
    ck_assert(strcmp(skipping, build(options, CALL_ORDER_WEIGHT)) == 0);
}
