#include "interpreters/python/frames.h"

#include "interpreters/python/code.h"
#include "interpreters/python/threads.h"
#include "os/clock.h"

enum {
    // This and greater owners mark an entry frame, which is a local variable of the evaluator.
    OWNED_BY_EVALUATOR = 3,
    LAST_OWNER = 4,
    // Frames that take no room in a stack are counted too, in case their chain is a cycle.
    STEPS_PER_WORD = 2,
};

struct chain {
    struct python_reader reader;
    const struct python_offsets *at;
    struct interpreted_stack *stack;
    size_t frame_size, steps_left;
    uintptr_t frame; // the next to read
    bool has_failed;
    uintptr_t root; // the outermost so far that has a line
    uint32_t root_line;
};

// A link that cannot be followed hides all the frames beyond it.
static void fail(struct chain *chain)
{
    struct interpreted_stack *stack = chain->stack;
    if (!stack->count || stack->words[stack->count - 1] != FRAME_DROPPED)
        interpreted_stack_add(stack, FRAME_DROPPED);
    chain->has_failed = true;
}

static bool goes_on(const struct chain *chain)
{
    return chain->frame && !chain->has_failed && !chain->stack->is_cut;
}

static bool take_step(struct chain *chain, uintptr_t address, void *ret, size_t size)
{
    if (chain->steps_left && memory_read(&chain->reader.memory, address, ret, size)) {
        chain->steps_left--;
        return true;
    }
    fail(chain);
    return false;
}

static void read_frame(struct chain *chain)
{
    const struct python_offsets *at = chain->at;
    uintptr_t address = chain->frame;
    uint8_t copy[PYTHON_COPY_SIZE];
    if (!take_step(chain, address, copy, chain->frame_size))
        return;
    chain->frame = word_at(copy, at->frame_caller);
    unsigned owner = at->frame_owner ? copy[at->frame_owner] : 0;
    if (owner > LAST_OWNER) {
        fail(chain);
    } else if (owner >= OWNED_BY_EVALUATOR) {
        interpreted_stack_end_run(chain->stack, address);
    } else {
        frame_t frame = python_describe_frame(&chain->reader, copy);
        if (frame && interpreted_stack_add(chain->stack, frame) && frame != FRAME_DROPPED) {
            chain->root = address;
            chain->root_line = (uint32_t)frame_address(frame);
        }
    }
}

static void read_by_entry_frames(struct chain *chain)
{
    const struct interpreted_stack *stack = chain->stack;
    while (goes_on(chain))
        read_frame(chain);
    if (!stack->is_cut && stack->count && !is_run_end(stack->words[stack->count - 1]))
        fail(chain);
}

// A run goes up to the frame that was the innermost when its call began. The last _PyCFrame is the
// thread's own, and no call's.
static void read_by_cframes(struct chain *chain, uintptr_t cframe)
{
    for (uintptr_t outer, end; goes_on(chain); cframe = outer) {
        if (!take_step(chain, cframe + chain->at->cframe_previous, &outer, sizeof outer) ||
            !take_step(chain, outer + chain->at->cframe_top, &end, sizeof end))
            return;
        while (goes_on(chain) && chain->frame != end)
            read_frame(chain);
        if (!chain->frame && end)
            fail(chain);
        interpreted_stack_end_run(chain->stack, cframe);
    }
}

static void read_one_to_a_run(struct chain *chain)
{
    while (goes_on(chain)) {
        read_frame(chain);
        interpreted_stack_end_run(chain->stack, 0);
    }
}

// A call that is just beginning or ending has only one of the two, and a greenlet has a _PyCFrame
// of its own. Then the runs stay without anchors.
static void anchor_at_cframes(struct chain *chain, uint32_t first, uintptr_t innermost)
{
    struct interpreted_stack *stack = chain->stack;
    struct memory *memory = &chain->reader.memory;
    size_t previous = chain->at->cframe_previous, runs = (stack->count - first) / 2, entered = 0;
    for (uintptr_t cframe = innermost;
         entered <= runs && (cframe = memory_word(memory, cframe + previous));)
        entered++;
    if (entered != runs)
        return;
    for (uintptr_t run = 0, cframe = innermost; run < runs; run++) {
        stack->words[first + 2 * run + 1] = run_end(cframe);
        cframe = memory_word(memory, cframe + previous);
    }
}

static void read_state(struct chain *chain, struct python_state state)
{
    enum python_anchors anchors = chain->reader.python->layout.anchors;
    uint32_t first = chain->stack->count;
    chain->frame = state.top_frame;
    if (anchors == ANCHORS_ENTRY_FRAMES)
        read_by_entry_frames(chain);
    else if (anchors == ANCHORS_CFRAMES)
        read_by_cframes(chain, state.cframe);
    else
        read_one_to_a_run(chain);
    interpreted_stack_end_run(chain->stack, 0);
    if (anchors == ANCHORS_BARE_CFRAMES)
        anchor_at_cframes(chain, first, state.cframe);
}

static size_t frame_size_of(const struct python_offsets *at)
{
    size_t last_word = max_u64(max_u64(at->frame_caller, at->frame_code), at->frame_position);
    return max_u64(last_word + sizeof(uintptr_t),
                   max_u64(at->frame_owner + 1U, at->frame_copy + sizeof(int32_t)));
}

bool python_read_stack(const struct interpreter *interpreter, struct interpreted_stack *stack,
                       bool may_search)
{
    const struct python *python = python_of(interpreter);
    struct chain chain = {.reader = {python, .is_foreign = stack->posture == POSTURE_FOREIGN},
                          .at = &python->layout.at,
                          .stack = stack,
                          .frame_size = frame_size_of(&python->layout.at),
                          .steps_left = (size_t)STEPS_PER_WORD * stack->capacity};
    struct memory *memory = &chain.reader.memory;
    memory->is_held = stack->posture == POSTURE_CALLING;
    if (stack->posture != POSTURE_FOREIGN) {
        memory->stack_start = stack->thread->stack.proven_floor;
        memory->stack_end = stack->thread->stack.range.end;
    }
    struct python_state states[PYTHON_MAX_STATES];
    int count = python_find_states(python, memory, stack->thread, may_search, states);
    for (int i = 0; i < count && !chain.has_failed; i++)
        read_state(&chain, states[i]);
    if (count > 1)
        interpreted_stack_sort(stack);
    if (chain.has_failed)
        stack->thread->interpreted.state = 0;
    else if (chain.root && !stack->is_cut)
        python_name_thread(python, stack->thread, chain.root, chain.root_line);
    return count >= 0;
}
