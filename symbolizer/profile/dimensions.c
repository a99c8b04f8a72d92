#include "profile/dimensions.h"

#include <string.h>
#include <strings.h>

static struct frame_value function_of(const struct profile *profile,
                                      const struct profile_frame *frame)
{
    (void)profile;
    return (struct frame_value){.id = frame->function};
}

static struct frame_value line_of(const struct profile *profile, const struct profile_frame *frame)
{
    (void)profile;
    return (struct frame_value){frame->line ? frame->file : NULL, frame->function, frame->line, 0};
}

// That of a call is the one that it returns to.
static struct frame_value address_of(const struct profile *profile,
                                     const struct profile_frame *frame)
{
    const struct profile_location *location = &profile->locations.items[frame->location];
    struct frame_value value = line_of(profile, frame);
    if (!profile->modules.items[location->module].is_interpreted)
        value.address = location->address + location->is_call;
    return value;
}

static const char *function_label(const struct profile *profile, uint32_t id)
{
    return profile->functions.items[id].label;
}

static const char *function_module(const struct profile *profile, uint32_t id)
{
    return profile->modules.items[profile->functions.items[id].module].name;
}

static struct frame_value module_of(const struct profile *profile,
                                    const struct profile_frame *frame)
{
    return (struct frame_value){.id = profile->functions.items[frame->function].module};
}

static const char *module_label(const struct profile *profile, uint32_t id)
{
    return id ? profile->modules.items[id].name : "[unsampled]";
}

static const char *module_names_from(const struct profile *profile, uint32_t id)
{
    return id ? module_status_name(profile->modules.items[id].status) : "";
}

static const char *module_path(const struct profile *profile, uint32_t id)
{
    return profile->modules.items[id].path;
}

static void write_module(const struct profile *profile, uint32_t id, struct json *json)
{
    json_string(json, "path", profile->modules.items[id].path);
    json_string(json, "status", module_status_name(profile->modules.items[id].status));
}

static uint32_t thread_of(const struct profile *profile, const struct profile_row *row)
{
    (void)profile;
    return row->thread;
}

static const char *thread_label(const struct profile *profile, uint32_t id)
{
    return profile->threads.items[id].label;
}

static const char *thread_name(const struct profile *profile, uint32_t id)
{
    return profile->threads.items[id].name;
}

static const char *thread_process(const struct profile *profile, uint32_t id)
{
    return profile->processes.items[profile->threads.items[id].process].label;
}

static uint32_t thread_source(const struct profile *profile, uint32_t id)
{
    return profile->threads.items[id].source;
}

static void write_thread(const struct profile *profile, uint32_t id, struct json *json)
{
    const struct profile_thread *thread = &profile->threads.items[id];
    json_uint(json, "pid", profile->processes.items[thread->process].pid);
    json_uint(json, "tid", thread->tid);
}

static uint32_t process_of(const struct profile *profile, const struct profile_row *row)
{
    return profile->threads.items[row->thread].process;
}

static const char *process_label(const struct profile *profile, uint32_t id)
{
    return profile->processes.items[id].label;
}

static const char *process_name(const struct profile *profile, uint32_t id)
{
    return profile->processes.items[id].name;
}

static const char *process_command(const struct profile *profile, uint32_t id)
{
    return profile->processes.items[id].command_line;
}

static uint64_t process_id(const struct profile *profile, uint32_t id)
{
    return profile->processes.items[id].pid;
}

static uint32_t process_source(const struct profile *profile, uint32_t id)
{
    return profile->processes.items[id].source;
}

static void write_process(const struct profile *profile, uint32_t id, struct json *json)
{
    json_uint(json, "pid", profile->processes.items[id].pid);
}

static uint32_t program_of(const struct profile *profile, const struct profile_row *row)
{
    return profile->threads.items[row->thread].program;
}

static uint32_t tag_of(const struct profile *profile, const struct profile_row *row)
{
    (void)profile;
    return row->tag;
}

static uint32_t vm_tag_of(const struct profile *profile, const struct profile_row *row)
{
    (void)profile;
    return row->vm_tag;
}

static const char *name_at(const struct profile *profile, uint32_t id)
{
    return profile->names.items[id];
}

static uint32_t state_of(const struct profile *profile, const struct profile_row *row)
{
    (void)profile;
    return row->state;
}

static const char *state_name(const struct profile *profile, uint32_t id)
{
    (void)profile;
    return sample_state_name(id);
}

const struct dimension dimensions[] = {
    {"function", "Function", .of_frame = function_of, .text = function_label,
     .columns = {{"Module", function_module, SHOWS_MODULE}}, .id_is_function = true},
    {"line", "Function", .of_frame = line_of, .text = function_label,
     .columns = {{"Module", function_module, SHOWS_MODULE}}, .id_is_function = true,
     .differs_between_runs = true},
    {"address", "Function", .of_frame = address_of, .text = function_label,
     .columns = {{"Module", function_module, SHOWS_MODULE}}, .id_is_function = true,
     .differs_between_runs = true},
    {"module", "Module", .of_frame = module_of, .text = module_label,
     .columns = {{"Names from", module_names_from, SHOWS_TEXT}, {"Path", module_path, SHOWS_PATH}},
     .write_json = write_module},
    {"thread", "Thread", TRAIT_THREAD, .of_row = thread_of, .text = thread_label,
     .columns = {{"Process", thread_process, SHOWS_TEXT}}, .write_json = write_thread,
     .source = thread_source, .differs_between_runs = true, .pprof_text = thread_name},
    {"process", "Process", TRAIT_PROCESS, .of_row = process_of, .text = process_label,
     .columns = {{"Command", process_command, SHOWS_COMMAND}}, .write_json = write_process,
     .selector = "pid", .number = process_id, .source = process_source,
     .differs_between_runs = true, .is_outermost = true, .pprof_text = process_name},
    {"program", "Program", TRAIT_PROCESS, .of_row = program_of, .text = name_at,
     .is_outermost = true},
    {"tag", "Tag", TRAIT_TAG, .of_row = tag_of, .text = name_at},
    {"vm-tag", "VM tag", TRAIT_VM_TAG, .of_row = vm_tag_of, .text = name_at, .pprof_key = "vm_tag"},
    {"state", "State", .of_row = state_of, .text = state_name, .is_state = true},
    {"class", "Class", TRAIT_DETAILS, .is_detail = true, .text = name_at},
    {"lock", "Lock", TRAIT_DETAILS, .is_detail = true, .text = name_at, .selects_by_stem = true,
     .names_culprits = true},
    {0},
};

_Static_assert(COUNT_OF(dimensions) <= MAX_DIMENSIONS, "a set has one bit for each");

const struct dimension *dimension_named(const char *name)
{
    FOR_EACH_DIMENSION (dimension)
        if (strcasecmp(dimension->name, name) == 0)
            return dimension;
    return NULL;
}

const struct detail_type *dimension_detail(const struct dimension *dimension,
                                           enum profile_event event)
{
    const struct detail_type *details = profile_event_source(event)->details;
    for (size_t i = 0; dimension->is_detail && i < MAX_DETAILS && details[i].name; i++)
        if (strcmp(details[i].name, dimension->name) == 0)
            return &details[i];
    return NULL;
}

bool dimension_suits(const struct dimension *dimension, enum profile_event event)
{
    return !dimension->is_detail || dimension_detail(dimension, event);
}

uint32_t dimension_of_row(const struct dimension *dimension, const struct profile *profile,
                          const struct profile_row *row)
{
    if (!dimension->is_detail)
        return dimension->of_row(profile, row);
    const struct detail_type *detail = dimension_detail(dimension, profile->event);
    return detail ? row->details[detail - profile_event_source(profile->event)->details] : 0;
}

struct dimension_list dimensions_of_samples(enum profile_event event)
{
    struct dimension_list list = {0};
    for (int is_outermost = true; is_outermost >= false; is_outermost--)
        FOR_EACH_DIMENSION (dimension)
            if (!dimension->of_frame && dimension->is_outermost == is_outermost &&
                (event == PROFILE_DEFAULT || dimension_suits(dimension, event)))
                list.items[list.count++] = dimension;
    return list;
}
