#include "symbols/survey.h"

#include "base/progress.h"
#include "format/block.h"
#include "symbols/module.h"

// Questions wait until the end, where the packed records are. Until then a module is a number in
// the frame and an image, as in the dump, since its record too may come later.
enum question_kind {
    ASK_CODE,
    ASK_VARIABLE,
};

struct question {
    uint64_t image_id;
    frame_t frame;
    enum question_kind kind;
};

struct leaf_question {
    uint64_t image_id;
    frame_t pc, caller, tos, stack_buffer[2], pc_marker, lr;
};

struct survey {
    struct symbols *symbols;
    uint64_t image_id;  // of the record being read
    struct map modules; // from image id and module number to a struct symbol_module *
    struct interner images;
    uint32_t image_number;
    struct map asked; // from frame, and image number with kind
    ARRAY(struct question) questions;
    struct interner leaf_questions;
    struct block_decoder decoder;
};

static void ask(struct survey *survey, enum question_kind kind, frame_t frame)
{
    if (frame_kind(frame) == FRAME_MARKER)
        return;
    uint64_t *asked = map_at(&survey->asked, frame, survey->image_number << 1 | kind);
    if (!*asked)
        array_push(&survey->questions, ((struct question){survey->image_id, frame, kind}));
    *asked = true;
}

static frame_t first_caller(const struct sample *sample)
{
    for (uint32_t i = 1; i < sample->frames_count; i++) {
        if (frame_kind(sample->stack[i]) == FRAME_MARKER)
            break;
        if (frame_kind(sample->stack[i]) == FRAME_RETURN)
            return sample->stack[i];
    }
    return 0;
}

static void note_sample(struct survey *survey, const struct sample *sample, uint32_t shared_frames)
{
    for (uint32_t i = 0; i + shared_frames < sample->frames_count; i++)
        ask(survey, ASK_CODE, sample->stack[i]);
    bool has_callback = sample->flags & SAMPLE_HAS_EXTERNAL_CALLBACK;
    if (has_callback)
        ask(survey, ASK_CODE, sample->external_callback_entry);
    if (sample->event == EVENT_LOCK)
        ask(survey, ASK_VARIABLE, sample->metadata);
    if (!sample_needs_repair(sample))
        return;
    struct leaf_question question = {
        .image_id = survey->image_id,
        .pc = sample_pc(sample),
        .caller = first_caller(sample),
        .tos = has_callback ? 0 : sample->tos,
        .stack_buffer = {sample->stack_buffer[0], sample->stack_buffer[1]},
        .pc_marker = sample->pc_marker,
        .lr = sample->lr,
    };
    intern(&survey->leaf_questions, &question, sizeof question);
}

static void note_routine(struct survey *survey, uint64_t module, uint64_t address)
{
    if (module && module <= FRAME_MAX_MODULE)
        ask(survey, ASK_CODE, frame_make(FRAME_EXACT, (unsigned)module, address));
}

static void note_thread(struct survey *survey, const struct thread_record *thread)
{
    note_routine(survey, thread->routine_module, thread->routine_address);
    for (struct cursor c = cursor_over(thread->creation_stack); cursor_has_more(&c);) {
        frame_t frame = frame_decode(&c);
        if (!c.failed)
            ask(survey, ASK_CODE, frame);
    }
}

static void note_module(struct survey *survey, uint64_t number, struct symbol_module *module)
{
    *map_at(&survey->modules, survey->image_id, (uint32_t)number) = (uintptr_t)module;
}

static void note_record(struct survey *survey, const struct record *record)
{
    struct symbols *symbols = survey->symbols;
    switch (record->type) {
    case RECORD_SAMPLES:
        block_decoder_init(&survey->decoder, record->body);
        for (const struct sample *sample; (sample = block_decode(&survey->decoder));)
            note_sample(survey, sample, survey->decoder.shared_frames);
        break;
    case RECORD_PROCESS:
        note_module(survey, 0, symbols_add_process(symbols, survey->image_id, &record->process));
        break;
    case RECORD_MODULE:
        if (record->module.id && record->module.id <= FRAME_MAX_MODULE)
            note_module(survey, record->module.id, symbols_add_module(symbols, &record->module));
        break;
    case RECORD_THREAD:
        note_thread(survey, &record->thread);
        break;
    case RECORD_UNCOVERED:
        note_routine(survey, record->uncovered.routine_module, record->uncovered.routine_address);
        break;
    default:
        if (record->type >= RECORD_FIRST_PACKED)
            symbols_add_packed(symbols, record);
    }
}

static struct symbol_address locate(struct survey *survey, uint64_t image_id, frame_t frame)
{
    if (!frame)
        return (struct symbol_address){0};
    const uint64_t *module = map_find(&survey->modules, image_id, frame_module(frame));
    return (struct symbol_address){module ? (struct symbol_module *)(uintptr_t)*module
                                          : symbols_unknown_module(survey->symbols),
                                   frame};
}

static void answer_question(struct survey *survey, const struct question *question)
{
    struct symbol_address at = locate(survey, question->image_id, question->frame);
    if (at.module && question->kind == ASK_CODE)
        symbols_resolve(survey->symbols, at.module, at.frame);
    else if (at.module)
        symbols_resolve_data(survey->symbols, at.module, at.frame);
}

static void answer_leaf_question(struct survey *survey, const struct leaf_question *question)
{
    uint64_t image = question->image_id;
    struct leaf_evidence evidence = {
        .pc = locate(survey, image, question->pc),
        .caller = locate(survey, image, question->caller),
        .tos = locate(survey, image, question->tos),
        .stack_buffer = {locate(survey, image, question->stack_buffer[0]),
                         locate(survey, image, question->stack_buffer[1])},
        .pc_marker = locate(survey, image, question->pc_marker),
        .lr = locate(survey, image, question->lr),
    };
    struct symbol_address caller;
    if (symbols_repair_leaf(survey->symbols, &evidence, &caller))
        symbols_resolve(survey->symbols, caller.module, caller.frame);
}

static void read_file(struct survey *survey, struct dump_file *file)
{
    struct record record;
    while (dump_file_next(file, &record)) {
        survey->image_id = file->image_id;
        survey->image_number = intern(&survey->images, &file->image_id, sizeof file->image_id);
        note_record(survey, &record);
        progress_update("reading", file->offset, file->size);
    }
    dump_file_rest(file);
}

void survey_files(struct symbols *symbols, struct dump_file *files, size_t count)
{
    struct survey *survey = mem_alloc(1, sizeof *survey);
    survey->symbols = symbols;
    for (size_t i = 0; i < count; i++)
        read_file(survey, &files[i]);
    for (size_t i = 0; i < survey->questions.count; i++) {
        progress_update("resolving names", i, survey->questions.count);
        answer_question(survey, &survey->questions.items[i]);
    }
    for (size_t i = 0; i < survey->leaf_questions.keys.count; i++)
        answer_leaf_question(survey, (const void *)survey->leaf_questions.keys.items[i].data);
    progress_clear();

    map_free(&survey->modules);
    interner_free(&survey->images);
    map_free(&survey->asked);
    array_free(&survey->questions);
    interner_free(&survey->leaf_questions);
    free(survey);
}
