#include "events/sleeper.h"

#include "events/task.h"
#include "format/records.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/peek.h"
#include "os/text.h"
#include "record/capture.h"
#include "store/process.h"
#include "unwind/modules.h"

#include <errno.h>

struct sample sleeper_bare_sample(const struct thread *thread, enum sample_state state)
{
    return (struct sample){.state = (uint8_t)state,
                           .flags = SAMPLE_UPDATE_STATS,
                           .vm_tag = thread->vm_tag,
                           .user_tag = thread->user_tag};
}

static bool capture_state_only(struct thread *thread, int error, bool was_busy)
{
    // Not printed: every worker of a server that drops its privileges would.
    log_note(TOPIC_WALL,
             "cannot read where threads are blocked (%s, %s); that time is recorded without stacks",
             text_of_error(error), error == -ENOENT ? "as without /proc" : "as after setuid");
    int state = task_read_state(thread->listed_tid);
    thread->wall.blocked =
        sleeper_bare_sample(thread, state == STATE_STOPPED ? STATE_STOPPED : STATE_BLOCKED);
    return state < 0 ? !was_busy : state != STATE_RUNNING;
}

// The rest of a transfer is the host's own call.
static void look_past_transfer(struct registers *at)
{
    if (at->pc - (uintptr_t)arch_finish_transfer <= ARCH_MAX_INSTRUCTION_SIZE &&
        peek(at->sp + ARCH_TRANSFER_PC_OFFSET, &at->pc, sizeof at->pc))
        at->sp += ARCH_TRANSFER_FRAME_SIZE;
}

static bool is_in_agent(uintptr_t pc)
{
    unsigned module = modules_find(pc);
    return module && modules_get(module)->flags & MODULE_AGENT;
}

static uint64_t digest_of(const struct sample *sample)
{
    uint64_t digest = sample->flags;
    for (uint32_t i = 0; i < sample->frames_count; i++) {
        digest ^= sample->stack[i];
        digest = random_next(&digest);
    }
    return digest;
}

// If the thread woke meanwhile, its stack may have changed under the walk. Dropping all such walks
// would show short sleeps as running, so one is kept if an undisturbed walk has found the same.
static bool is_trustworthy(struct thread *thread, uint64_t cpu_ns)
{
    uint64_t digest = digest_of(&thread->wall.blocked);
    uint64_t *known = &thread->wall.known_stacks[digest % THREAD_KNOWN_STACKS];
    if (*known != digest && clock_read(thread_cpu_clock(thread->tid)) == cpu_ns)
        *known = digest;
    return *known == digest;
}

bool sleeper_capture(struct thread *thread, uint64_t cpu_ns, bool was_busy)
{
    struct capture capture = capture_for_dump(thread, thread->wall.frames);
    int state = task_read_call(thread->listed_tid, &capture.at, &capture.first_argument);
    if (state < 0 && process.is_attached && !thread_cpu_time(thread))
        return false;
    if (state < 0)
        return capture_state_only(thread, state, was_busy);
    look_past_transfer(&capture.at);
    if (state == STATE_RUNNING || is_in_agent(capture.at.pc))
        return false;
    capture.origin = FROM_SLEEPER;
    capture_sample(&capture, &thread->wall.blocked);
    thread->wall.blocked.state = (uint8_t)state;
    return is_trustworthy(thread, cpu_ns);
}
