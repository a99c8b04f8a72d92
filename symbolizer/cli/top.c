#include "interactive/top.h"
#include "attach/background.h"
#include "base/clock.h"
#include "base/progress.h"
#include "cli/attach_options.h"
#include "cli/view_options.h"
#include "interactive/screen.h"
#include "launch/destination.h"
#include "launch/preload.h"

#include <errno.h>

#define SHORTEST_INTERVAL_NS (50 * NS_PER_MS)
#define LONGEST_INTERVAL_NS (3600 * NS_PER_SECOND)

struct top_options {
    struct view_options view;
    struct attach_options attach;
    uint64_t window_ns, interval_ns;
    uint64_t count; // 0 for no end
    bool batch;
};

static void draw(void *view, struct canvas *canvas)
{
    top_view_draw(view, canvas);
}

// False if the user quit.
static bool interact_until(struct top_view *view, uint64_t deadline_ns)
{
    screen_show(draw, view);
    // Keys are read at least once, however long a refresh took.
    do {
        uint64_t now_ns = monotonic_now_ns();
        uint64_t left_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
        int event = screen_wait((unsigned)((left_ns + NS_PER_MS - 1) / NS_PER_MS));
        if (event == SCREEN_TIMEOUT)
            break;
        if (!top_view_press(view, event))
            return false;
        screen_show(draw, view);
    } while (monotonic_now_ns() < deadline_ns);
    return true;
}

static bool run_on_screen(struct top_view *view, const struct top_options *options,
                          struct error *err)
{
    bool is_healthy = true;
    progress_disable();
    screen_open();
    for (uint64_t shown = 1; is_healthy; shown++) {
        if (!interact_until(view, monotonic_now_ns() + options->interval_ns) ||
            shown == options->count)
            break;
        is_healthy = top_view_refresh(view, err);
    }
    screen_close();
    return is_healthy;
}

static void sleep_for(uint64_t ns)
{
    struct timespec left = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

// Ends with the run, since nobody is there to quit.
static bool run_in_batch(struct top_view *view, const struct top_options *options,
                         struct error *err)
{
    for (uint64_t shown = 1;; shown++) {
        struct canvas canvas = canvas_for(stdout);
        top_view_draw(view, &canvas);
        if (shown == options->count || !view->profile->health->is_running)
            return true;
        canvas_blank_line(&canvas);
        if (fflush(stdout) != 0)
            return true; // main() reports it
        sleep_for(options->interval_ns);
        if (!top_view_refresh(view, err))
            return false;
    }
}

static bool show(const struct top_options *options, const struct selection *selection, char **paths,
                 size_t path_count, struct error *err)
{
    struct recording_request request = {.paths = paths,
                                        .path_count = path_count,
                                        .selection = selection,
                                        .window_ns = options->window_ns};
    struct top_view view = {.recording = recording_open(&request, err),
                            .options = options->view,
                            .takes_keys = !options->batch && screen_is_possible()};
    bool is_done = view.recording && top_view_start(&view, err) &&
                   (view.takes_keys ? run_on_screen : run_in_batch)(&view, options, err);
    top_view_free(&view);
    recording_close(view.recording);
    return is_done;
}

// The event that is to be shown is recorded, beside those of SAMPLER_EVENTS.
static bool attach_and_show(const struct top_options *options, struct selection *selection,
                            struct error *err)
{
    struct background background = {0};
    struct session_order order = {
        .options = &options->attach, .config = settings_of_environment(), .agent = find_agent(err)};
    if (selection->event != PROFILE_DEFAULT)
        order.config.events |=
            events_with_companions(1ULL << profile_event_source(selection->event)->leader);
    bool is_done = order.agent && background_start(&background, order, err);
    if (is_done) {
        const struct holdings *holdings = session_holdings(background.session);
        if (!selection->sysroot && holdings->roots.count)
            selection->sysroot = holdings->roots.items[0];
        selection->copies = &holdings->binaries;
        // Or the first picture would be empty.
        sleep_for(options->interval_ns < NS_PER_SECOND ? options->interval_ns : NS_PER_SECOND);
        is_done = show(options, selection, &background.path, 1, err);
    }
    background_end(&background);
    free((char *)order.agent);
    return is_done;
}

static int top(const struct command *command, const struct top_options *options,
               struct selection *selection, const struct command_line *line)
{
    if (options->interval_ns < SHORTEST_INTERVAL_NS || options->interval_ns > LONGEST_INTERVAL_NS)
        return command_misused(command, "--interval must be from 50ms to 1h");
    if (!options->window_ns)
        return command_misused(command, "--window must be more than 0");
    if (!settle_event(command, options->view.by, selection))
        return STATUS_USAGE;

    struct error err;
    bool is_done = options->attach.pids.count
                       ? attach_and_show(options, selection, &err)
                       : show(options, selection, line->operands, line->operand_count, &err);
    return is_done ? STATUS_DONE : command_fail(&err);
}

static int run(const struct command *command, int argc, char **argv)
{
    const struct option_spec specs[] = {
        {"window", 'w', "TIME", "How much of the most recent time to show; default 5s",
         option_duration, offsetof(struct top_options, window_ns)},
        {"interval", 'i', "TIME", "How often to refresh; default 1s", option_duration,
         offsetof(struct top_options, interval_ns)},
        {"count", 'c', "N", "Stop after this many pictures", option_count,
         offsetof(struct top_options, count)},
        {"batch", 0, NULL, "Print one picture after another, as is done into a pipe", option_flag,
         offsetof(struct top_options, batch)},
        BY_OPTION(struct top_options),
        SORT_OPTION(struct top_options),
        LIMIT_OPTION(struct top_options),
        NO_INLINE_OPTION(struct top_options),
        {0},
    };
    struct top_options options = {
        .view = {.by = BY_FUNCTION,
                 .limit = VIEW_FIT,
                 .depth = VIEW_FIT,
                 .min_percent = VIEW_MIN_PERCENT},
        .window_ns = 5 * NS_PER_SECOND,
        .interval_ns = NS_PER_SECOND,
    };
    struct selection selection = {0};
    struct option_group groups[] = {{"Options", specs, &options},
                                    ATTACH_GROUP(&options.attach),
                                    SELECTOR_GROUPS(&selection),
                                    {0}};
    struct command_line line = {.max_operands = ANY_NUMBER};
    if (attach_options_parse(command, argc, argv, groups, &line, &options.attach))
        line.status = top(command, &options, &selection, &line);
    array_free(&options.attach.pids);
    selection_free(&selection);
    return line.status;
}

const struct command top_command = {
    .name = "top",
    .operands = "[FILE...] | -p PID",
    .summary = "Watch the hottest functions of a running program",
    .description =
        "Follows a dump while it is written, through rotation and truncation. With -p,\n"
        "it attaches to running processes for as long as it is open, and keeps no dump.\n"
        "Keys: q quits, the arrows select a function, Enter shows its callers, s sorts\n"
        "by self or total, b changes --by, e changes --event, Space freezes.",
    .run = run,
};
