#include "attach/output.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "dump/clock.h"
#include "dump/names.h"

#include <string.h>
#include <sys/random.h>

static uint64_t first_sequence_of(const char *name)
{
    if (!strstr(name, "%p"))
        return sink_first_sequence(name);
    struct path_list roots = dump_pattern_paths(name);
    uint64_t first = 1;
    for (size_t i = 0; i < roots.count; i++) {
        uint64_t next = sink_first_sequence(roots.items[i]);
        first = next > first ? next : first;
    }
    path_list_free(&roots);
    return first;
}

bool run_output_plan(struct run_output *ret, const char *name, const struct config *config,
                     pid_t first_pid, struct error *err)
{
    *ret = (struct run_output){.name = name,
                               .config = config,
                               .header = {.version = DUMP_VERSION,
                                          .start_realtime_ns = realtime_now_ns(),
                                          .start_monotonic_ns = dump_clock_now_ns(),
                                          .first_pid = (uint32_t)first_pid},
                               .first_sequence = config->rotate_ns ? first_sequence_of(name) : 0};
    if (getrandom(&ret->header.run_id, sizeof ret->header.run_id, 0) < 0)
        return error_set_errno(err, "cannot choose an id for the run");
    char *path = dump_path_of_process(name, first_pid);
    bool is_free = sink_check(path, err);
    free(path);
    return is_free;
}

// A failure to write shows with the next samples.
static void write_warnings(struct run_output *output)
{
    struct error ignored;
    for (size_t i = 0; run_output_exists(output) && i < output->unwritten.count; i++) {
        sink_warn(output->sinks.items[0], output->unwritten.items[i], &ignored);
        free(output->unwritten.items[i]);
    }
    if (run_output_exists(output))
        output->unwritten.count = 0;
}

struct sink *run_output_sink(struct run_output *output, pid_t pid, struct error *err)
{
    char *path = dump_path_of_process(output->name, pid);
    uint32_t index = intern_text(&output->paths, path);
    struct sink *sink =
        index < output->sinks.count
            ? output->sinks.items[index]
            : sink_open(path, &output->header, output->config, output->first_sequence, err);
    free(path);
    if (sink && index == output->sinks.count)
        array_push(&output->sinks, sink);
    write_warnings(output);
    return sink;
}

void run_output_warn(struct run_output *output, const char *cause, const char *format, ...)
{
    size_t known = output->causes.keys.count;
    if (intern_text(&output->causes, cause) < known)
        return;
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    if (output->config->log != LOG_OFF)
        print_warning("%s", text.data);
    array_push(&output->unwritten, text.data);
    write_warnings(output);
}

bool run_output_check(const struct run_output *output, struct error *err)
{
    for (uint32_t i = 0; i < output->sinks.count; i++)
        if (sink_is_deleted(output->sinks.items[i]))
            return error_set(err, "%s was deleted or emptied while it was being written",
                             interner_text(&output->paths, i));
    return true;
}

void run_output_close(struct run_output *output)
{
    for (size_t i = 0; i < output->sinks.count; i++)
        sink_close(output->sinks.items[i]);
    for (size_t i = 0; i < output->unwritten.count; i++)
        free(output->unwritten.items[i]);
    array_free(&output->sinks);
    array_free(&output->unwritten);
    interner_free(&output->paths);
    interner_free(&output->causes);
}
