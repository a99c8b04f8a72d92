#include "lifecycle/environment.h"

#include "config/values.h"
#include "format/checksum.h"
#include "lifecycle/namespaces.h"
#include "lifecycle/variables.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/next.h"
#include "os/page.h"
#include "os/shelter.h"
#include "os/syscall.h"
#include "os/text.h"
#include "store/process.h"

#include <unistd.h>

enum {
    QUOTED_LENGTH = 60,
};

// A descendant that sets another SAMPLER_OUTPUT means to start a run of its own.
static uint64_t output_checksum;

static void apply_settings(struct config *config, bool warns)
{
    config_init(config);
    for (const struct setting *setting = settings; setting->variable; setting++) {
        const char *text = variable_value(setting->variable);
        if (text && !setting_apply(setting, text, config) && warns)
            log_warn(TOPIC_SETUP, "%s=%.*s is not understood: expected %s; using the default",
                     setting->variable, QUOTED_LENGTH, text, setting->accepted);
    }
}

bool environment_asks_for(enum sample_event event)
{
    static struct config early;
    if (environ && !early.events)
        apply_settings(&early, false);
    return early.events >> event & 1;
}

static void warn_of_mistakes(void)
{
    struct config config;
    apply_settings(&config, true);
    if (config.keep && !config.rotate_ns)
        log_warn(TOPIC_SETUP, "SAMPLER_KEEP has no effect without SAMPLER_ROTATE");
    for (char **entry = environ; *entry; entry++) {
        size_t length = 0;
        while ((*entry)[length] && (*entry)[length] != '=')
            length++;
        const char *rest = *entry;
        const struct setting *meant = setting_nearest(*entry, length);
        if (meant && !(text_skip(&rest, meant->variable) && *rest == '='))
            log_warn(TOPIC_SETUP, "%.*s is not a setting; did you mean %s, which takes %s?",
                     (int)length, *entry, meant->variable, meant->accepted);
    }
}

static bool join_run(struct run *run)
{
    uint64_t checksum = 0;
    uint64_t *const fields[] = {&run->id,
                                &checksum,
                                &run->first_pid,
                                &run->start_monotonic_ns,
                                &run->start_realtime_ns,
                                &run->first_sequence,
                                &run->first_pid_namespace};
    const char *text = variable_value(RUN_VARIABLE);
    // Release 1.0 goes on to the path before the last of these.
    for (size_t i = 0; text && text[0] != '/' && i < sizeof fields / sizeof *fields; i++) {
        *fields[i] = text_number(&text, 16);
        if (!text_skip(&text, ":"))
            return false;
    }
    return text && text[0] == '/' && checksum == output_checksum &&
           text_format(run->path, sizeof run->path, "%s", text);
}

static void read_clock_offset(void *unused)
{
    (void)unused;
    namespaces_read_clock_offset();
}

static bool plan_run(struct run *run, const char *output)
{
    size_t length = value_trim(&output);
    run->id = random_seed();
    run->first_pid = (uint64_t)process.pid;
    run->first_pid_namespace = process.record.pid_namespace;
    shelter_run(read_clock_offset, NULL);
    run->start_monotonic_ns = clock_now();
    run->start_realtime_ns = clock_read(CLOCK_REALTIME);
    run->first_sequence = 0;
    run->path[0] = '\0';
    long error = output[0] == '/' ? 0 : sys(getcwd, run->path, sizeof run->path);
    size_t used = strlen(run->path);
    if (error >= 0 && !text_format(run->path + used, sizeof run->path - used, "%s%.*s",
                                   used > 1 ? "/" : "", (int)length, output))
        error = -ENAMETOOLONG;
    if (error >= 0 && run->path[0] == '/')
        return true;
    log_warn(TOPIC_OUTPUT, "cannot write %.*s: %s; the program runs without profiling",
             4 * QUOTED_LENGTH, output, text_of_error(error < 0 ? error : -ENOENT));
    text_format(run->path, sizeof run->path, "/");
    run->id = 0;
    return false;
}

bool environment_read(bool *is_first_process)
{
    struct config *config = &process.config;
    apply_settings(config, false);
    if (!config->self && first_definition(IDLE_SYMBOL).address)
        return false;
    log_init((enum log_level)config->log);
    struct bytes output = bytes_of_text(config->output);
    output_checksum = checksum_of(output.data, output.size);
    process.record.pid_namespace = namespaces_of_pid();
    if (join_run(&process.run))
        return process.run.id && (config->follow || process_is_first());
    *is_first_process = true;
    warn_of_mistakes();
    return plan_run(&process.run, config->output);
}

void environment_publish_run(void)
{
    static BULKY char variable[PATH_MAX + 160];
    const struct run *run = &process.run;
    text_format(variable, sizeof variable, RUN_VARIABLE "=%lx:%lx:%lx:%lx:%lx:%lx:%lx:%s", run->id,
                output_checksum, run->first_pid, run->start_monotonic_ns, run->start_realtime_ns,
                run->first_sequence, run->first_pid_namespace, run->path);
    variable_put(RUN_VARIABLE, variable);
}
