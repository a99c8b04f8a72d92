// From a stack as it was recorded to the stack that is shown: see sites.h.
#include "recording/sites.h"

static uint32_t site_if_any(struct catalog *catalog, uint32_t image, frame_t frame)
{
    return frame ? catalog_site(catalog, image, frame) : 0;
}

bool evidence_of(struct catalog *catalog, uint32_t image, const struct sample *sample,
                 struct evidence *ret)
{
    if (!sample_needs_repair(sample))
        return false;
    frame_t tos = sample->flags & SAMPLE_HAS_EXTERNAL_CALLBACK ? 0 : sample->tos;
    ret->tos = site_if_any(catalog, image, tos);
    ret->stack_buffer[0] = site_if_any(catalog, image, sample->stack_buffer[0]);
    ret->stack_buffer[1] = site_if_any(catalog, image, sample->stack_buffer[1]);
    ret->pc_marker = site_if_any(catalog, image, sample->pc_marker);
    ret->lr = site_if_any(catalog, image, sample->lr);
    return ret->tos | ret->stack_buffer[0] | ret->stack_buffer[1] | ret->pc_marker | ret->lr;
}

static struct symbol_address address_of(const struct catalog *catalog, uint32_t site)
{
    return (struct symbol_address){catalog->sites.items[site].module,
                                   catalog->sites.items[site].frame};
}

static enum frame_kind kind_of(const struct catalog *catalog, uint32_t site)
{
    return frame_kind(catalog->sites.items[site].frame);
}

static uint32_t first_caller(const struct catalog *catalog, const struct id_list *stack)
{
    for (size_t i = 1; i < stack->count && kind_of(catalog, stack->items[i]) != FRAME_MARKER; i++)
        if (kind_of(catalog, stack->items[i]) == FRAME_RETURN)
            return stack->items[i];
    return 0;
}

bool stack_repair(struct catalog *catalog, const struct evidence *evidence, struct id_list *stack)
{
    if (stack->count == 0 || kind_of(catalog, stack->items[0]) != FRAME_EXACT)
        return false;
    struct leaf_evidence leaf = {
        .pc = address_of(catalog, stack->items[0]),
        .caller = address_of(catalog, first_caller(catalog, stack)),
        .tos = address_of(catalog, evidence->tos),
        .stack_buffer = {address_of(catalog, evidence->stack_buffer[0]),
                         address_of(catalog, evidence->stack_buffer[1])},
        .pc_marker = address_of(catalog, evidence->pc_marker),
        .lr = address_of(catalog, evidence->lr),
    };
    struct symbol_address missing;
    if (!symbols_repair_leaf(catalog->symbols, &leaf, &missing))
        return false;
    array_push(stack, 0);
    memmove(stack->items + 2, stack->items + 1, (stack->count - 2) * sizeof *stack->items);
    stack->items[1] = catalog_site_in(catalog, missing.module, missing.frame);
    return true;
}

// Whether the callback's function is among the sites from `first` on.
static bool is_on_stack(struct catalog *catalog, uint32_t callback, const struct id_list *shown,
                        size_t first)
{
    const struct symbol_function *function = catalog_resolve(catalog, callback).frames->function;
    for (size_t i = first; i < shown->count; i++) {
        struct symbol_chain chain = catalog_resolve(catalog, shown->items[i]);
        for (uint32_t k = 0; k < chain.count; k++)
            if (chain.frames[k].function == function)
                return true;
    }
    return false;
}

// Whether the compiler put the callback's code into the function that opened its scope.
static bool is_inlined_into_caller(struct catalog *catalog, const struct id_list *recorded,
                                   size_t i)
{
    const struct symbol_function *function =
        catalog_resolve(catalog, recorded->items[i]).frames->function;
    while (i < recorded->count && kind_of(catalog, recorded->items[i]) == FRAME_CALLBACK)
        i++;
    if (i == recorded->count || kind_of(catalog, recorded->items[i]) == FRAME_MARKER)
        return false;
    struct symbol_chain chain = catalog_resolve(catalog, recorded->items[i]);
    for (uint32_t k = 0; k + 1 < chain.count; k++)
        if (chain.frames[k].function == function)
            return true;
    return false;
}

// The frame that calls one of glibc's system call helpers says which call it is.
static bool is_helper_of_caller(struct catalog *catalog, const struct id_list *recorded, size_t i)
{
    if (i + 1 == recorded->count || kind_of(catalog, recorded->items[i + 1]) == FRAME_MARKER)
        return false;
    struct symbol_chain chain = catalog_resolve(catalog, recorded->items[i]);
    return chain.frames[chain.count - 1].function->is_call_helper;
}

static void append_cut(struct catalog *catalog, unsigned flags, struct id_list *shown)
{
    if (flags & SAMPLE_TRUNCATED_TRACE)
        array_push(shown, marker_site(catalog, MARKER_TRUNCATED));
    else if (flags & SAMPLE_BROKEN_TRACE)
        array_push(shown, marker_site(catalog, MARKER_BROKEN));
}

static void append_shown(struct catalog *catalog, const struct id_list *recorded, unsigned flags,
                         struct id_list *shown)
{
    size_t scope = shown->count; // where the frames under the next callback begin
    for (size_t i = 0; i < recorded->count; i++) {
        uint32_t index = recorded->items[i];
        const struct symbol_module *module = catalog->sites.items[index].module;
        frame_t frame = catalog->sites.items[index].frame;
        bool is_shown = module ? !(module->flags & MODULE_AGENT) : marker_name(frame) != NULL;
        if (!module && frame_address(frame) == MARKER_ASYNC) {
            append_cut(catalog, flags, shown);
            flags = 0;
        }
        if (is_shown && module && is_helper_of_caller(catalog, recorded, i))
            continue;
        bool is_callback = frame_kind(frame) == FRAME_CALLBACK;
        if (is_shown && is_callback)
            is_shown = !is_on_stack(catalog, index, shown, scope) &&
                       !is_inlined_into_caller(catalog, recorded, i);
        if (is_shown)
            array_push(shown, index);
        if (is_callback || !module)
            scope = shown->count;
    }
    append_cut(catalog, flags, shown);
}

void stack_show(struct catalog *catalog, const struct id_list *recorded, unsigned flags,
                struct id_list *shown)
{
    shown->count = 0;
    if (recorded->count)
        append_shown(catalog, recorded, flags, shown);
    if (shown->count == 0)
        array_push(shown, marker_site(catalog, MARKER_UNSAMPLED));
}

void stack_show_creator(struct catalog *catalog, uint32_t thread, struct id_list *shown)
{
    uint32_t creation = catalog->threads.items[thread].creation_stack;
    uint32_t async = marker_site(catalog, MARKER_ASYNC);
    if (creation == 0)
        return;
    // Queued work already stands under another thread's stack.
    for (size_t i = 0; i < shown->count; i++)
        if (shown->items[i] == async)
            return;
    struct id_list recorded = {0};
    array_push(&recorded, async);
    stack_tree_list(&catalog->creation_stacks, creation, &recorded);
    append_shown(catalog, &recorded, 0, shown);
    array_free(&recorded);
}
