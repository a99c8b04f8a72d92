#include "attach/candidates.h"

#include "attach/procfs.h"
#include "base/clock.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LONGEST_AWAITED_MS = 1000,
    GLANCE_US = 200,
    ARGUMENT_COUNT = 6,
};

// A signal for the process goes to another thread while the first one blocks it, even one that is
// ignored. So within each rank that thread comes last.
enum rank {
    RANK_ASLEEP = 0,
    RANK_READING = 2, // perhaps from a socket with a timeout
    RANK_RUNNING = 4,
    RANK_DELICATE = 6, // its timeout starts over, or its transfer has to be resumed
    RANK_NEVER = 8,
};

static uint64_t turns_of(pid_t tid, struct buffer *text)
{
    const char *last = procfs_read(tid, "schedstat", text) ? strrchr(buffer_text(text), ' ') : NULL;
    return last ? strtoull(last, NULL, 10) : 0;
}

static uint64_t timeout_at(pid_t tid, uint64_t address)
{
    struct timespec time;
    return !address                                        ? 0
           : remote_read(tid, address, &time, sizeof time) ? timespec_ns(time) / NS_PER_MS + 1
                                                           : UINT64_MAX;
}

static enum rank rank_timed(struct candidate *candidate, uint64_t timeout_ms)
{
    candidate->timeout_ms = timeout_ms;
    return timeout_ms ? RANK_DELICATE : RANK_ASLEEP;
}

static enum rank rank_call(struct candidate *candidate, long number, const uint64_t *a)
{
    switch (number) {
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
        return rank_timed(candidate, (int)a[3] < 0 ? 0 : (uint32_t)a[3]);
    case SYS_epoll_pwait2:
    case SYS_semtimedop:
        return rank_timed(candidate, timeout_at(candidate->tid, a[3]));
    case SYS_rt_sigtimedwait:
        return rank_timed(candidate, timeout_at(candidate->tid, a[2]));
    case SYS_write:
    case SYS_sendto:
        return RANK_DELICATE;
    case SYS_recvfrom:
        return a[3] & MSG_WAITALL ? RANK_DELICATE : RANK_READING;
    case SYS_recvmsg:
        return a[2] & MSG_WAITALL ? RANK_NEVER : RANK_READING;
    case SYS_read:
    case SYS_readv:
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_ioctl:
        return RANK_READING;
    case SYS_io_uring_enter:
        return a[1] || a[2] > 1 ? RANK_NEVER : RANK_DELICATE;
    case SYS_io_getevents:
        return a[1] > 1 ? RANK_NEVER : rank_timed(candidate, timeout_at(candidate->tid, a[4]));
    case SYS_writev:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_recvmmsg:
    case SYS_sendfile:
    case SYS_splice:
    case SYS_close:
        return RANK_NEVER;
    default:
        return RANK_ASLEEP;
    }
}

// The file holds "running", or the call and its arguments.
static struct candidate look_at(pid_t pid, pid_t tid, struct buffer *text)
{
    struct candidate candidate = {.tid = tid, .rank = RANK_NEVER, .turns = turns_of(tid, text)};
    const char *name_end = procfs_read(tid, "stat", text) ? strrchr(buffer_text(text), ')') : NULL;
    if (!name_end || !name_end[1] || (name_end[2] != 'R' && name_end[2] != 'S'))
        return candidate;
    procfs_read(tid, "syscall", text);
    char *rest;
    uint64_t arguments[ARGUMENT_COUNT];
    long number = strtol(buffer_text(text), &rest, 10);
    candidate.is_asleep = rest != buffer_text(text) && number >= 0;
    for (size_t i = 0; i < ARGUMENT_COUNT; i++)
        arguments[i] = strtoull(rest, &rest, 16);
    candidate.rank = candidate.is_asleep ? rank_call(&candidate, number, arguments) : RANK_RUNNING;
    candidate.rank += tid == pid;
    return candidate;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return COMPARE(a->rank, b->rank);
}

static bool is_worth_a_stop(const struct candidates *candidates, const struct candidate *candidate)
{
    const uint64_t *turns = map_find(&candidates->tried, (uint64_t)candidate->tid, 0);
    return candidate->rank < RANK_NEVER &&
           !(candidate->is_asleep && turns && *turns == candidate->turns);
}

static void begin_round(struct candidates *candidates, struct buffer *text)
{
    struct pid_list threads = procfs_threads(candidates->pid);
    candidates->round.count = candidates->next = 0;
    for (size_t i = 0; i < threads.count; i++)
        array_push(&candidates->round, look_at(candidates->pid, threads.items[i], text));
    array_sort(&candidates->round, compare_ranks);
    array_free(&threads);
}

bool candidates_next(struct candidates *candidates, struct candidate *ret)
{
    struct buffer text = {0};
    bool is_found = false;
    if (candidates->next == candidates->round.count)
        begin_round(candidates, &text);
    while (!is_found && candidates->next < candidates->round.count) {
        *ret = look_at(candidates->pid, candidates->round.items[candidates->next++].tid, &text);
        is_found = is_worth_a_stop(candidates, ret);
    }
    buffer_free(&text);
    return is_found;
}

// It needs a moment to go back to sleep.
void candidates_reject(struct candidates *candidates, const struct candidate *candidate)
{
    if (!candidate->is_asleep)
        return;
    struct buffer text = {0};
    usleep(GLANCE_US);
    *map_at(&candidates->tried, (uint64_t)candidate->tid, 0) = turns_of(candidate->tid, &text);
    buffer_free(&text);
}

bool candidate_await_fresh_wait(const struct candidate *candidate)
{
    struct buffer text = {0};
    uint64_t most_ms =
        candidate->timeout_ms < LONGEST_AWAITED_MS ? candidate->timeout_ms : LONGEST_AWAITED_MS;
    uint64_t deadline = monotonic_now_ns() + (most_ms + most_ms / 8 + 1) * NS_PER_MS;
    bool is_fresh;
    while (!(is_fresh = turns_of(candidate->tid, &text) != candidate->turns) &&
           monotonic_now_ns() < deadline)
        usleep(GLANCE_US);
    buffer_free(&text);
    return is_fresh;
}

void candidates_free(struct candidates *candidates)
{
    array_free(&candidates->round);
    map_free(&candidates->tried);
}
