#include "attach/session.h"

#include "attach/members.h"
#include "attach/output.h"
#include "base/clock.h"
#include "format/records.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define ROUND_NS (25 * NS_PER_MS)
// Most children that exec have done so by then.
#define NEW_CHILD_NS (10 * NS_PER_MS)
// The agent has left so that the process can do something alone.
#define RETURN_NS (100 * NS_PER_MS)
#define FAREWELL_NS (5 * NS_PER_SECOND)
#define NEVER UINT64_MAX

enum {
    MOST_LOADING = 4
};

struct session {
    struct session_order order;
    struct members members;
    struct run_output output;
    struct holdings holdings;
    uint64_t end_ns;
    bool has_begun, has_dump, is_ending, is_interrupted, has_failed;
    struct error failure;
};

#define FOR_EACH_MEMBER(member, session)                           \
    for (struct member * (member) = (session)->members.list.items; \
         (member) < (session)->members.list.items + (session)->members.list.count; (member)++)

struct session *session_open(const struct session_order *order, struct error *err)
{
    struct session *session = mem_alloc(1, sizeof *session);
    const struct pid_list *pids = &order->options->pids;
    *session = (struct session){.order = *order, .end_ns = NEVER};
    bool is_well = run_output_plan(&session->output, order->output, &session->order.config,
                                   pids->items[0], err);
    for (size_t i = 0; is_well && i < pids->count; i++)
        is_well = members_add_named(&session->members, pids->items[i], err);
    if (!is_well) {
        session_close(session);
        return NULL;
    }
    FOR_EACH_MEMBER (member, session)
        holdings_add(&session->holdings, member->pid);
    error_set(&session->failure, "the process ended before it could be attached to");
    return session;
}

static void fail(struct session *session, const struct error *err)
{
    if (!session->has_failed)
        session->failure = *err;
    session->has_failed = true;
}

static void leave_out(struct session *session, struct member *member, const char *why)
{
    member->state = MEMBER_LEFT_OUT;
    member_relabel(member);
    if (session->is_ending)
        return;
    if (member->is_named && !member->was_recorded && !session->has_failed)
        error_set(&session->failure, "cannot attach to %s: %s", member->label, why);
    if (member_is_alive(member) && (session->has_dump || session->members.list.count > 1))
        run_output_warn(&session->output, member->is_named ? member->label : why,
                        member->was_recorded ? "%s is no longer recorded: %s"
                                             : "%s is not recorded: %s",
                        member->label, why);
}

// With --paused, the duration is that of each resumption, which the agent sees to.
static void start_loading(struct session *session, struct member *member)
{
    const struct session_order *order = &session->order;
    const struct dump_header *header = &session->output.header;
    struct injection_order injection = {
        member->pid,
        order->agent,
        order->options->ignores_seccomp,
        {.config = order->config,
         .run_id = header->run_id,
         .start_monotonic_ns = header->start_monotonic_ns,
         .start_realtime_ns = header->start_realtime_ns,
         .first_sequence = session->output.first_sequence,
         .process_flags =
             PROCESS_ATTACHED |
             (member->was_running && !member->was_recorded ? PROCESS_WAS_RUNNING : 0)}};
    struct config *config = &injection.request.config;
    config->output = NULL;
    config->writer = WRITER_THREAD;
    config->duration_ns = config->paused ? config->duration_ns : 0;
    member->state = MEMBER_LOADING;
    if (!injector_start(&member->injector, &injection))
        leave_out(session, member, strerror(errno));
}

static void finish_loading(struct session *session, struct member *member)
{
    struct injection injection = injector_finish(&member->injector);
    struct error err;
    if (injection.restarted_timeout_ms && session->order.config.log != LOG_OFF)
        print_warning("%s was in a wait that had to begin again, so that may time out up to %s "
                      "late, this once",
                      member->label,
                      format_duration(injection.restarted_timeout_ms * NS_PER_MS).text);
    if (!injection.has_worked) {
        leave_out(session, member, injection.why.message);
        return;
    }
    member->state = MEMBER_LEFT_OUT;
    if (!(member->sink = run_output_sink(&session->output, member->pid, &err))) {
        fail(session, &err);
        return;
    }
    session->has_dump = true;
    if (!line_open(&member->line, &injection, sink_control_word(member->sink), &err)) {
        leave_out(session, member, err.message);
        return;
    }
    member->state = MEMBER_RECORDED;
    member->was_recorded = true;
    member_relabel(member);
    holdings_add(&session->holdings, member->pid);
}

static void receive(struct session *session, struct member *member)
{
    struct error err;
    if (!line_receive(&member->line, member->sink, &err))
        fail(session, &err);
    if (member->line.up >= 0)
        return;
    member->state = MEMBER_DUE;
    member->due_ns = monotonic_now_ns() + RETURN_NS;
}

static size_t count_in(const struct session *session, enum member_state state)
{
    size_t count = 0;
    FOR_EACH_MEMBER (member, session)
        count += member->state == state;
    return count;
}

static void begin(struct session *session, uint64_t now)
{
    const struct config *config = &session->order.config;
    session->has_begun = true;
    if (config->duration_ns && !config->paused)
        session->end_ns = now + config->delay_ns + config->duration_ns;
    if (session->order.on_begun)
        session->order.on_begun(session->order.context);
}

// Returns whether there is anything left to record.
static bool do_round(struct session *session)
{
    uint64_t now = monotonic_now_ns();
    struct error err;
    bool has_named = false, is_attaching = false;
    if (session->order.config.follow)
        members_follow(&session->members, now + NEW_CHILD_NS);
    members_drop_ended(&session->members);
    size_t loading = count_in(session, MEMBER_LOADING);
    FOR_EACH_MEMBER (member, session) {
        if (member->state == MEMBER_DUE && now >= member->due_ns && loading++ < MOST_LOADING)
            start_loading(session, member);
        if (member->state == MEMBER_RECORDED)
            line_send_control(&member->line, sink_control_word(member->sink));
        has_named |= member->is_named;
        is_attaching |=
            member->was_running && !member->was_recorded && member->state != MEMBER_LEFT_OUT;
    }
    if (!session->has_begun && !is_attaching && session->has_dump)
        begin(session, now);
    if (!run_output_check(&session->output, &err))
        fail(session, &err);
    return has_named &&
           (is_attaching || count_in(session, MEMBER_LEFT_OUT) < session->members.list.count) &&
           now < session->end_ns && !session->has_failed;
}

// Returns whether a signal has come.
static bool listen_until(struct session *session, int signals, uint64_t deadline)
{
    size_t count = session->members.list.count;
    struct pollfd *watched = mem_alloc(count + 1, sizeof *watched);
    for (size_t i = 0; i < count; i++) {
        const struct member *member = &session->members.list.items[i];
        watched[i] = (struct pollfd){
            member->state == MEMBER_LOADING ? member->injector.fd : member->line.up, POLLIN, 0};
    }
    watched[count] = (struct pollfd){signals, POLLIN, 0};
    uint64_t now = monotonic_now_ns();
    poll(watched, count + 1,
         deadline > now ? (int)((deadline - now + NS_PER_MS - 1) / NS_PER_MS) : 0);
    for (size_t i = 0; i < count; i++) {
        struct member *member = &session->members.list.items[i];
        if (watched[i].revents)
            (member->state == MEMBER_LOADING ? finish_loading : receive)(session, member);
    }
    struct signalfd_siginfo info;
    bool is_signalled = watched[count].revents && read(signals, &info, sizeof info) > 0;
    session->is_interrupted |= is_signalled;
    free(watched);
    return is_signalled;
}

static void record(struct session *session, int signals)
{
    for (bool is_signalled = false; !is_signalled && do_round(session);) {
        uint64_t next = monotonic_now_ns() + ROUND_NS;
        next = next < session->end_ns ? next : session->end_ns;
        do
            is_signalled = listen_until(session, signals, next);
        while (!is_signalled && session->has_begun && monotonic_now_ns() < next);
        if (is_signalled && !session->has_dump && !session->has_failed)
            error_set(&session->failure, "interrupted before anything was recorded");
    }
}

// An agent that has been loaded just now is taken in too, so that none is left behind.
static void detach(struct session *session, int signals)
{
    uint64_t deadline = monotonic_now_ns() + FAREWELL_NS;
    for (bool is_signalled = false; !is_signalled && monotonic_now_ns() < deadline;) {
        FOR_EACH_MEMBER (member, session) {
            line_hang_up(&member->line);
            if (member->state == MEMBER_LOADING)
                injector_hurry(&member->injector);
        }
        if (!count_in(session, MEMBER_RECORDED) && !count_in(session, MEMBER_LOADING))
            break;
        is_signalled = listen_until(session, signals, deadline);
    }
    FOR_EACH_MEMBER (member, session) {
        if (member->state == MEMBER_LOADING)
            injector_finish(&member->injector);
        if (member->state == MEMBER_RECORDED)
            run_output_warn(
                &session->output, member->label,
                "%s did not answer as the recording ended, perhaps because it is stopped. Its last "
                "samples may be missing, and the agent will leave when it can",
                member->label);
        line_close(&member->line);
    }
}

// Under nohup, a hang-up is to be ignored.
static sigset_t ending_signals(void)
{
    struct sigaction hang_up;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    return signals;
}

bool session_run(struct session *session, struct error *err)
{
    sigset_t ending = ending_signals(), before;
    int signals = signalfd(-1, &ending, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signals < 0)
        return error_set_errno(err, "cannot wait for signals");
    sigprocmask(SIG_BLOCK, &ending, &before);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    size_t left_out =
        members_see_children(&session->members, session->order.options->takes_children);
    if (left_out && session->order.config.follow)
        run_output_warn(
            &session->output, "children",
            "%zu child process%s already running, and not recorded; --children takes %s too",
            left_out, left_out == 1 ? " was" : "es were", left_out == 1 ? "it" : "them");
    record(session, signals);
    session->is_ending = true;
    detach(session, signals);
    run_output_close(&session->output);
    close(signals);
    sigprocmask(SIG_SETMASK, &before, NULL);
    *err = session->failure;
    return session->has_dump && !session->has_failed;
}

bool session_has_dump(const struct session *session)
{
    return session->has_dump;
}

bool session_was_interrupted(const struct session *session)
{
    return session->is_interrupted;
}

const struct holdings *session_holdings(const struct session *session)
{
    return &session->holdings;
}

void session_close(struct session *session)
{
    members_free(&session->members);
    run_output_close(&session->output);
    holdings_free(&session->holdings);
    free(session);
}
