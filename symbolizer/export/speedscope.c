// speedscope's JSON: a sampled profile for each thread, in time order.
#include "base/intern.h"
#include "export/timeline.h"

// The shared frames are the profile's functions, then the marks.
struct speedscope {
    const struct profile *profile;
    struct json json;
    struct interner marks;
    struct frame_list frames;
};

static void write_stack(struct speedscope *s, const struct timeline_step *step)
{
    json_begin_array(&s->json, NULL);
    if (step->mark)
        json_uint(&s->json, NULL, s->profile->functions.count + intern_text(&s->marks, step->mark));
    profile_stack_frames(s->profile, step->stack, &s->frames);
    for (size_t i = s->frames.count; i-- > 0;)
        json_uint(&s->json, NULL, s->frames.items[i]->function);
    json_end_array(&s->json);
}

static void write_thread(struct speedscope *s, const char *name,
                         const struct thread_timeline *thread)
{
    struct json *json = &s->json;
    json_begin_object(json, NULL);
    json_string(json, "type", "sampled");
    json_string(json, "name", name);
    json_string(json, "unit", profile_event_unit(s->profile->event));
    json_uint(json, "startValue", 0);
    json_uint(json, "endValue", thread->length);
    json_begin_array(json, "samples");
    for (size_t i = 0; i < thread->steps.count; i++)
        write_stack(s, &thread->steps.items[i]);
    json_end_array(json);
    json_begin_array(json, "weights");
    for (size_t i = 0; i < thread->steps.count; i++)
        json_uint(json, NULL, thread->steps.items[i].length);
    json_end_array(json);
    json_end_object(json);
}

static void write_threads(struct speedscope *s)
{
    const struct profile *profile = s->profile;
    struct timeline timeline = timeline_make(profile, 1);
    size_t heaviest = 0;
    json_begin_array(&s->json, "profiles");
    for (size_t i = 0; i < timeline.thread_count; i++) {
        const struct profile_thread *thread = &profile->threads.items[i];
        const char *process = profile->processes.items[thread->process].label;
        char *name = profile->processes.count > 1 ? mem_printf("%s in %s", thread->label, process)
                                                  : mem_strdup(thread->label);
        write_thread(s, name, &timeline.threads[i]);
        free(name);
        if (timeline.threads[i].length > timeline.threads[heaviest].length)
            heaviest = i;
    }
    // speedscope cannot show a file without a profile.
    if (timeline.thread_count == 0)
        write_thread(s, "no samples", &(struct thread_timeline){0});
    json_end_array(&s->json);
    json_uint(&s->json, "activeProfileIndex", heaviest);
    timeline_free(&timeline);
}

static void write_frame(struct json *json, const char *name, const char *file, uint32_t line)
{
    json_begin_object(json, NULL);
    json_string(json, "name", name);
    if (*file)
        json_string(json, "file", file);
    if (line)
        json_uint(json, "line", line);
    json_end_object(json);
}

static void write_frames(struct speedscope *s)
{
    const struct profile *profile = s->profile;
    json_begin_array(&s->json, "frames");
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        const char *module = profile->modules.items[function->module].name;
        write_frame(&s->json, function->label, *function->file ? function->file : module,
                    function->line);
    }
    for (uint32_t i = 0; i < s->marks.keys.count; i++) {
        char *name = mem_printf("[%s]", interner_text(&s->marks, i));
        write_frame(&s->json, name, "", 0);
        free(name);
    }
    json_end_array(&s->json);
}

void speedscope_write(const struct export_request *request, FILE *out)
{
    struct speedscope s = {.profile = request->profiles[0], .json.out = out};
    json_begin_object(&s.json, NULL);
    json_string(&s.json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_string(&s.json, "exporter", "sampler@" SAMPLER_VERSION);
    json_string(&s.json, "name", export_title(request));
    write_threads(&s);
    json_begin_object(&s.json, "shared");
    write_frames(&s);
    json_end_object(&s.json);
    json_end_object(&s.json);
    array_free(&s.frames);
    interner_free(&s.marks);
}
