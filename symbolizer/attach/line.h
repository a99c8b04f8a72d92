// The two pipes to the watcher in an attached process: see config/attach.h. Nothing here waits for
// that process, or trusts it.
#ifndef ATTACH_LINE_H
#define ATTACH_LINE_H

#include "attach/injection.h"
#include "attach/sink.h"
#include "base/buffer.h"

struct line {
    int up, down; // -1 once closed
    pid_t watcher;
    struct buffer inbox;
    uint64_t control; // the last word that was sent
};

// Opens the pipes and sends the greeting.
bool line_open(struct line *ret, const struct injection *injection, uint64_t control,
               struct error *why);
void line_send_control(struct line *line, uint64_t control);
// Asks the agent to write what it has and to leave. `up` is closed when it has.
void line_hang_up(struct line *line);
// Moves what has come into the sink. False if that cannot be written.
bool line_receive(struct line *line, struct sink *sink, struct error *err);
void line_close(struct line *line);

#endif
