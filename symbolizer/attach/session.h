// One recording of running processes: attaches to each, writes what they send, and detaches. A
// process whose agent is gone, as after exec, is attached to again.
#ifndef ATTACH_SESSION_H
#define ATTACH_SESSION_H

#include "attach/holdings.h"
#include "attach/procfs.h"
#include "config/settings.h"

struct attach_options {
    struct pid_list pids;
    bool takes_children, ignores_seccomp;
};

struct session_order {
    const struct attach_options *options;
    struct config config;
    const char *output, *agent;
    // Called once, when the dump is there and the first processes are in it. May be NULL.
    void (*on_begun)(void *context);
    void *context;
};

// Touches no process yet. NULL if one of them cannot be attached to.
struct session *session_open(const struct session_order *order, struct error *err);
// Records until the duration is over, the named processes have ended, or SIGINT, SIGTERM or SIGHUP
// comes. False if none could be attached to, or the dump could not be written.
bool session_run(struct session *session, struct error *err);
bool session_has_dump(const struct session *session);
bool session_was_interrupted(const struct session *session);
const struct holdings *session_holdings(const struct session *session);
void session_close(struct session *session);

#endif
