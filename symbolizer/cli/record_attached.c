#include "cli/record_attached.h"

#include "attach/sink.h"
#include "base/units.h"
#include "launch/destination.h"
#include "launch/preload.h"
#include "pack/pack.h"

#include <fcntl.h>
#include <unistd.h>

static bool is_talkative(const struct config *config)
{
    return config->log == LOG_DEBUG || (config->log != LOG_OFF && isatty(STDERR_FILENO));
}

static void announce(void *context)
{
    const struct config *config = context;
    if (!is_talkative(config))
        return;
    if (config->paused)
        print_message("attached, and paused until 'sampler resume'; Ctrl-C detaches");
    else if (config->duration_ns)
        print_message("attached; recording for %s", format_duration(config->duration_ns).text);
    else
        print_message("attached; recording until Ctrl-C");
}

// What one root does not have is left for the next.
static void pack(const char *name, struct symbols_options lookup, const struct holdings *holdings)
{
    struct error err;
    size_t roots = lookup.sysroot ? 0 : holdings->roots.count;
    lookup.copies = &holdings->binaries;
    for (size_t i = 0; i < roots || i == 0; i++) {
        lookup.sysroot = roots ? holdings->roots.items[i] : lookup.sysroot;
        if (!pack_dump(name, NULL, &lookup, &err)) {
            print_warning("the dump is not fully packed, so it may need its binaries: %s",
                          err.message);
            break;
        }
    }
}

static bool append(const struct destination *destination)
{
    if (!destination_append(destination->name, destination->output))
        return false;
    int fd = open(destination->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0) {
        sink_hand_over(fd);
        close(fd);
    }
    return true;
}

bool record_attached(const struct attach_options *options, bool appends,
                     const struct symbols_options *lookup)
{
    struct error err;
    struct destination destination;
    struct config config = settings_of_environment();
    char *agent = destination_prepare(&destination, appends, &err) ? find_agent(&err) : NULL;
    struct session_order order = {options, config, destination.output, agent, announce, &config};
    struct session *session = agent ? session_open(&order, &err) : NULL;
    bool is_done = session && session_run(session, &err);
    if (!is_done)
        print_error(&err);
    if (session && session_has_dump(session) && lookup)
        pack(destination.output, *lookup, session_holdings(session));
    if (session && session_has_dump(session) && appends)
        is_done &= append(&destination);
    if (is_done && is_talkative(&config))
        print_message("wrote %s; `sampler report` reads it", destination.name);
    if (session)
        session_close(session);
    free(agent);
    destination_free(&destination);
    return is_done;
}
