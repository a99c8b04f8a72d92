#include "output/describe.h"

#include "os/log.h"
#include "os/page.h"
#include "store/launches.h"
#include "store/names.h"
#include "store/process.h"
#include "store/sources.h"
#include "unwind/modules.h"

static bool process_is_announced;
static unsigned warnings_announced, warnings_inherited;
static uint32_t names_announced;
static const struct interpreter_record *interpreter_announced;

static void describe_modules(record_sink *emit)
{
    for (unsigned id = 1; id <= modules_count(); id++) {
        struct module *module = modules_get(id);
        if (!module || module->is_announced || !atomic_load(&module->is_used))
            continue;
        const struct module_layout *layout = &module->layout;
        module->is_announced = true;
        emit(&(struct record){.type = RECORD_MODULE,
                              .module = {.id = id,
                                         .flags = module->flags,
                                         .bias = layout->bias,
                                         .start = layout->whole.start,
                                         .end = layout->whole.end,
                                         .file_size = module->file_size,
                                         .file_mtime_ns = module->file_mtime_ns,
                                         .build_id = {layout->build_id, layout->build_id_size},
                                         .path = bytes_of_text(module->path)}});
    }
}

// A name that another thread is still adding leaves a gap, so ids are tracked one by one.
static void describe_names(record_sink *emit, bool starts_over)
{
    static BULKY uint64_t is_announced[NAMES_MAX_COUNT / 64 + 1];
    uint32_t last = names_last_id();
    if (starts_over)
        memset(is_announced, 0, (last / 64 + 1) * sizeof *is_announced);
    for (uint32_t id = names_announced + 1; id <= last; id++) {
        const char *text = names_text(id);
        if (text && !(is_announced[id / 64] >> id % 64 & 1)) {
            is_announced[id / 64] |= 1ULL << id % 64;
            emit(&(struct record){.type = RECORD_NAME, .name = {id, bytes_of_text(text)}});
        }
        if (text && id == names_announced + 1)
            names_announced = id;
    }
}

void describe_process(record_sink *emit)
{
    bool starts_over = !process_is_announced;
    process_is_announced = true;
    if (starts_over) {
        emit(&(struct record){.type = RECORD_PROCESS, .process = process.record});
        process.record.flags |= PROCESS_CONTINUED;
    }
    for (const char *text; (text = log_kept(warnings_announced)); warnings_announced++)
        emit(&(struct record){.type = RECORD_WARNING, .warning = {bytes_of_text(text)}});
    launches_take_due(emit);
    const struct interpreter_record *interpreter = sources_interpreter();
    if (interpreter)
        modules_use((unsigned)interpreter->module);
    describe_modules(emit);
    describe_names(emit, starts_over);
    if (interpreter && interpreter != interpreter_announced)
        emit(&(struct record){.type = RECORD_INTERPRETER, .interpreter = *interpreter});
    interpreter_announced = interpreter;
    sources_take_due(emit);
}

void describe_routine(frame_t routine, uint64_t *module, uint64_t *address)
{
    unsigned id = frame_module(routine);
    *module = id;
    *address = frame_address(routine - (id ? modules_use(id) : 0));
}

void describe_thread(struct thread *thread, record_sink *emit)
{
    if (atomic_load(&thread->is_announced))
        return;
    atomic_store(&thread->is_announced, true);
    char name[THREAD_GIVEN_NAME_SIZE];
    uint8_t creation[THREAD_MAX_CREATION_FRAMES * FRAME_MAX_ENCODED_SIZE];
    struct writer w = {.data = creation, .size = sizeof creation};
    for (uint32_t i = 0; i < thread->creation_count; i++)
        frame_encode(&w, thread->creation_stack[i], modules_use);
    thread_get_name(thread, name);
    struct record record = {.type = RECORD_THREAD,
                            .thread = {.tid = (uint64_t)thread->tid,
                                       .timestamp = thread->start_time,
                                       .name = bytes_of_text(name),
                                       .creation_stack = {creation, w.offset}}};
    describe_routine(thread->routine, &record.thread.routine_module,
                     &record.thread.routine_address);
    emit(&record);
}

void describe_start_over(void)
{
    process_is_announced = false;
    names_announced = 0;
    interpreter_announced = NULL;
    sources_start_over();
    launches_start_over();
    warnings_announced = warnings_inherited;
    for (unsigned id = 1; id <= modules_count(); id++)
        if (modules_get(id))
            modules_get(id)->is_announced = false;
    FOR_EACH_THREAD (thread)
        atomic_store(&thread->is_announced, false);
}

void describe_after_fork(void)
{
    for (warnings_inherited = 0; !process.is_attached && log_kept(warnings_inherited);)
        warnings_inherited++;
    sources_after_fork();
    describe_start_over();
}
