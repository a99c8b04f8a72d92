// Preloaded beside the agent, this single-steps bursts of any program, asks for the stack at every
// instruction, and holds each answer to the calls and returns that really happen. At exit it writes
// its counts to stepper.json, and the first wrong answers to standard error. STEPS is how many
// steps to take. With BEGIN_UNTABLED, bursts begin only in code that has no unwind table. With
// BEGIN_ON_REQUEST, the program begins each by sending itself SIGVTALRM.
#include "sampler.h"
#include "steps.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <ucontext.h>

enum {
    MAX_DEPTH = 512,
    MAX_CLAIMS = 16,
    MAX_SHOWN = 20,
    // A burst ends at the first return of its oldest frame after the former, or at the latter.
    LEAST_STEPS = 1000,
    MOST_STEPS = 10000,
};

struct counts {
    long right, broken, wrong;
};

// That the frame which is older than the burst returns to `caller`.
struct claim {
    void *caller, *pc;
    long steps[2];
};

struct burst {
    long steps;
    const uint8_t *last_pc;
    int depth;
    void *returns[MAX_DEPTH]; // of the calls that were made during the burst
    int claim_count;
    struct claim claims[MAX_CLAIMS];
};

const void *_Unwind_Find_FDE(const void *pc, void *bases); // NOLINT: libgcc's

static __thread __attribute__((tls_model("initial-exec"))) struct burst burst;
static struct counts counts[2]; // by whether the instruction has a table
static long steps_left;
static int begins_untabled;
static struct itimerval pause_between_bursts;
static struct {
    void *pc, *claimed, *real;
} shown[MAX_SHOWN];
static int shown_count;

static int has_table_at(void *pc)
{
    void *bases[3];
    return _Unwind_Find_FDE(pc, bases) != NULL;
}

static void count_wrong(int has_table, long steps, void *pc, void *claimed, void *real)
{
    counts[has_table].wrong += steps;
    if (steps && shown_count < MAX_SHOWN && (!shown_count || shown[shown_count - 1].real != real))
        shown[shown_count++] = (__typeof__(*shown)){pc, claimed, real};
}

static void settle_claims(void *real)
{
    for (const struct claim *c = burst.claims; c < burst.claims + burst.claim_count; c++)
        for (int has_table = 0; has_table < 2; has_table++)
            if (c->caller == real)
                counts[has_table].right += c->steps[has_table];
            else if (c->caller)
                count_wrong(has_table, c->steps[has_table], c->pc, c->caller, real);
            else
                counts[has_table].broken += c->steps[has_table];
    burst.claim_count = 0;
}

static void add_claim(void *caller, void *pc, int has_table)
{
    int i = 0;
    while (i < burst.claim_count && burst.claims[i].caller != caller)
        i++;
    if (i == burst.claim_count && i < MAX_CLAIMS)
        burst.claims[burst.claim_count++] = (struct claim){.caller = caller, .pc = pc};
    burst.claims[i < MAX_CLAIMS ? i : 0].steps[has_table]++;
}

static void check_stack(ucontext_t *context, void *pc)
{
    void *frames[MAX_DEPTH + 2];
    struct sampler_sample_info info = {0};
    int count = (int)sampler_get_stack_sample(context, 0, frames, MAX_DEPTH + 2, &info);
    int has_table = has_table_at(pc);
    for (int i = 1; i <= burst.depth && i < count; i++)
        if (frames[i] != burst.returns[burst.depth - i]) {
            count_wrong(has_table, 1, pc, frames[i], burst.returns[burst.depth - i]);
            return;
        }
    if (!burst.depth)
        add_claim(count > 1 ? frames[1] : NULL, pc, has_table);
    else if (count > burst.depth)
        counts[has_table].right++;
    else
        counts[has_table].broken++;
}

// Returns whether the burst goes on.
static int follow_last_instruction(const ucontext_t *context)
{
    void *pc = (void *)CONTEXT_PC(context),
         *return_address = return_address_of(burst.last_pc, context);
    if (return_address) {
        burst.returns[burst.depth++] = return_address;
        return burst.depth < MAX_DEPTH;
    }
    if (!is_return(burst.last_pc))
        return 1;
    if (burst.depth)
        return burst.returns[--burst.depth] == pc; // not after a longjmp()
    settle_claims(pc);
    return burst.steps < LEAST_STEPS;
}

// A system call might block the trap, which is fatal.
static void go_on(ucontext_t *context, int wants_to)
{
    const uint8_t *pc = (const uint8_t *)CONTEXT_PC(context);
    wants_to &= ++burst.steps < MOST_STEPS && --steps_left > 0 && !is_system_call(pc);
    steps_take_next(context, wants_to);
    burst.last_pc = wants_to ? pc : NULL;
    if (wants_to)
        check_stack(context, (void *)pc);
    else
        setitimer(ITIMER_VIRTUAL, &pause_between_bursts, NULL);
}

static void on_signal(int signo, siginfo_t *info, void *argument)
{
    ucontext_t *context = argument;
    (void)info;
    if (signo == SIGTRAP) {
        go_on(context, follow_last_instruction(context));
    } else if (steps_left > 0) {
        burst.steps = burst.depth = burst.claim_count = 0;
        go_on(context, !sigismember(&context->uc_sigmask, SIGTRAP) &&
                           !(begins_untabled && has_table_at((void *)CONTEXT_PC(context))));
    }
}

// On its own stack, the handler leaves the program's stale words as they are.
__attribute__((constructor)) static void begin(void)
{
    static char stack[1 << 18];
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    const char *steps = getenv("STEPS");
    steps_left = steps ? strtol(steps, NULL, 0) : 0;
    begins_untabled = getenv("BEGIN_UNTABLED") != NULL;
    pause_between_bursts.it_value.tv_usec = getenv("BEGIN_ON_REQUEST") ? 0 : 1000;
    steps_prepare();
    sigfillset(&action.sa_mask);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGTRAP, &action, NULL);
    sigaction(SIGVTALRM, &action, NULL);
    setitimer(ITIMER_VIRTUAL, &pause_between_bursts, NULL);
}

static void show(const char *label, void *address)
{
    Dl_info found;
    if (dladdr(address, &found))
        fprintf(stderr, "%s %s+%#tx", label, found.dli_fname,
                (char *)address - (char *)found.dli_fbase);
    else
        fprintf(stderr, "%s %p", label, address);
}

__attribute__((destructor)) static void end(void)
{
    steps_left = 0;
    for (int i = 0; i < shown_count; i++) {
        show("wrong at", shown[i].pc);
        show(":", shown[i].claimed);
        show(" instead of", shown[i].real);
        fputc('\n', stderr);
    }
    FILE *out = fopen("stepper.json", "w");
    for (int i = 0; i < 2; i++)
        fprintf(out, "%s: {\"right\": %ld, \"broken\": %ld, \"wrong\": %ld}%s",
                i ? "\"tabled\"" : "{\"untabled\"", counts[i].right, counts[i].broken,
                counts[i].wrong, i ? "}\n" : ", ");
    fclose(out);
}
