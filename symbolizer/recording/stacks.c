#include "recording/stacks.h"

#include "recording/machinery.h"
#include "recording/sites.h"

static enum frame_kind kind_of(const struct catalog *catalog, uint32_t site)
{
    return frame_kind(catalog->sites.items[site].frame);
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
        if (frame == frame_make(FRAME_MARKER, 0, MARKER_ASYNC)) {
            append_cut(catalog, flags, shown);
            flags = 0;
        }
        // Interpreted frames go on beyond it.
        if (frame == frame_make(FRAME_MARKER, 0, MARKER_BROKEN))
            flags &= ~(unsigned)SAMPLE_BROKEN_TRACE;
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

static void append_creator(struct catalog *catalog, uint32_t thread, struct shown_stack *stack)
{
    uint32_t creation = catalog->threads.items[thread].creation_stack;
    uint32_t async = marker_site(catalog, MARKER_ASYNC);
    if (creation == 0)
        return;
    // Queued work already stands under another thread's stack.
    for (size_t i = 0; i < stack->shown.count; i++)
        if (stack->shown.items[i] == async)
            return;
    struct id_list recorded = {0};
    array_push(&recorded, async);
    stack_tree_list(&catalog->creation_stacks, creation, &recorded);
    append_shown(catalog, &recorded, 0, &stack->shown);
    array_free(&recorded);
}

void stack_show(struct catalog *catalog, struct shown_stack *stack, const struct evidence *evidence,
                unsigned flags, const struct selection *selection, uint32_t thread)
{
    struct id_list *recorded = &stack->recorded;
    stack->inserted = evidence ? evidence_missing_caller(catalog, evidence) : 0;
    if (stack->inserted) {
        array_push(recorded, 0);
        memmove(recorded->items + 2, recorded->items + 1,
                (recorded->count - 2) * sizeof *recorded->items);
        recorded->items[1] = stack->inserted;
    }
    stack->shown.count = 0;
    if (recorded->count)
        append_shown(catalog, recorded, flags, &stack->shown);
    if (stack->shown.count == 0)
        array_push(&stack->shown, marker_site(catalog, MARKER_UNSAMPLED));
    stack->is_whole = machinery_end_at_fiber(catalog, &stack->shown);
    if (selection->creation_stacks)
        append_creator(catalog, thread, stack);
    machinery_hide(catalog, selection->frames, &stack->shown);
}

void shown_stack_free(struct shown_stack *stack)
{
    array_free(&stack->recorded);
    array_free(&stack->shown);
}
