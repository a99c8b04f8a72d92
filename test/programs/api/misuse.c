// Uses the API wrongly in every way that must do no harm, and then rightly, to leave a mark.
#include "api.h"

#include <setjmp.h>
#include <sys/time.h>
#include <ucontext.h>

static void *const WILD = (void *)0x7ff123450008;

static void null_arguments(void)
{
    struct sampler_sample_info info;
    ucontext_t context;
    void *frame;
    getcontext(&context);
    MUST(sampler_get_sample(NULL) == 0);
    MUST(sampler_get_stack_sample(NULL, SAMPLER_SKIP_ENTRY_FRAME, &frame, 1, &info) == 0);
    MUST(info.frames_count == 0);
    MUST(sampler_get_stack_sample(&context, SAMPLER_INCLUDE_ENTRY_FRAME, NULL, 9, NULL) == 0);
    MUST(sampler_collect_frames(NULL, 1, 9, 0) == 0 && sampler_async_extract(NULL, 9, NULL) == 0);
    MUST(sampler_register_class(NULL) == 0 && sampler_register_class("") == 0);
    sampler_external_enter(NULL);
    sampler_async_enter(0);
    sampler_mark(NULL);
    sampler_async_leave();
    sampler_external_leave();
    sampler_async_release(0);
    sampler_record_allocation(NULL, 8, 0);
    sampler_record_free(NULL);
}

static void wild_arguments(void)
{
    const greg_t values[] = {0, 1, -1, -8, (greg_t)WILD, (greg_t)spin, (greg_t)&values};
    const int count = COUNT(values);
    ucontext_t context = {0};
    void *frames[16];
    for (int i = 0; i < count * count * count; i++) {
        CONTEXT_PC(&context) = values[i % count];
        CONTEXT_SP(&context) = values[i / count % count];
        CONTEXT_FP(&context) = values[i / count / count];
        sampler_external_enter((void *)values[i % count]);
        MUST(sampler_get_stack_sample(&context, i % 3, frames, 16, NULL) <= 16);
        sampler_mark("wild");
        sampler_external_leave();
    }
    sampler_record_allocation(WILD, 8, 123456);
    sampler_record_allocation(WILD, 0, 7);
    sampler_record_free(WILD);
    sampler_record_free(WILD);
}

static void stale_handles(void)
{
    sampler_async_t stale = sampler_async_capture(NULL);
    void *frame;
    sampler_async_release(stale);
    const sampler_async_t handles[] = {stale, stale + 1, stale + (9ULL << 32), 1, -1};
    for (int i = 0; i < COUNT(handles); i++) {
        sampler_async_release(handles[i]);
        sampler_async_enter(handles[i]);
        MUST(sampler_async_extract(&frame, 1, NULL) == 0);
        sampler_async_leave();
    }
}

static void *end_inside_scopes(void *unused)
{
    sampler_async_enter(sampler_async_capture(NULL));
    sampler_external_enter(SAMPLER_FUNCTION(spin));
    pthread_exit(unused);
}

FRAME static void enter_recursively(int depth)
{
    sampler_async_t origin = sampler_async_capture(NULL);
    sampler_async_enter(origin);
    sampler_async_release(origin);
    sampler_external_enter(SAMPLER_FUNCTION(enter_recursively));
    depth ? enter_recursively(depth - 1) : burn(10 * MS);
}

static void unbalanced(void)
{
    enter_recursively(100);
    burn(10 * MS);
    for (int i = 0; i < 200; i++) {
        sampler_external_leave();
        sampler_async_leave();
        sampler_resume();
    }
    join_thread(start_thread(end_inside_scopes, NULL));
}

static jmp_buf recovery;

FRAME static void jump_out(void)
{
    sampler_external_enter(SAMPLER_FUNCTION(jump_out));
    longjmp(recovery, 1);
}

// However many scopes were jumped over, there is room for the next.
static void jumps(void)
{
    for (int i = 0; i < 100; i++) {
        struct sampler_sample sample;
        if (!setjmp(recovery))
            jump_out();
        sampler_external_enter(SAMPLER_FUNCTION(spin));
        MUST(!sampler_get_sample(&sample) ||
             sample.external_callback_entry == SAMPLER_FUNCTION(spin));
        sampler_external_leave();
    }
    for (int i = 0; i < 100; i++)
        sampler_external_leave();
}

static void use_scopes(void *entry)
{
    struct sampler_sample sample;
    void *function, *frame;
    sampler_async_t origin = sampler_async_capture(entry);
    sampler_async_enter(origin);
    sampler_external_enter(entry);
    MUST(!sampler_get_sample(&sample) || sample.external_callback_entry == entry);
    MUST(!sampler_async_extract(&frame, 1, &function) || function == entry);
    sampler_external_leave();
    sampler_async_leave();
    sampler_async_release(origin);
}

static void on_alarm(int signo)
{
    use_scopes(SAMPLER_FUNCTION(on_alarm));
}

static void in_handlers(void)
{
    struct itimerval often = {{0, 50}, {0, 50}}, never = {0};
    set_handler(SIGALRM, on_alarm, 0);
    MUST(setitimer(ITIMER_REAL, &often, NULL) == 0);
    FOR_CPU_TIME(3 * SLICE)
    for (int i = 0; i < 100; i++)
        use_scopes(SAMPLER_FUNCTION(spin));
    MUST(setitimer(ITIMER_REAL, &never, NULL) == 0);
}

static void *call_while_cancelled(void *has_finished)
{
    pthread_cancel(pthread_self());
    null_arguments();
    sampler_pause();
    sampler_resume();
    sampler_flush();
    *(bool *)has_finished = true;
    return NULL;
}

static void cancelled(void)
{
    bool has_finished = false;
    join_thread(start_thread(call_while_cancelled, &has_finished));
    MUST(has_finished);
    errno = EDOM;
}

static void many_names(void)
{
    for (int i = 0; i < 20000; i++) {
        char name[400];
        snprintf(name, sizeof name, "%0*d", i < 10 ? 399 : 1, i);
        sampler_set_tag(name);
    }
    sampler_mark("one more");
    sampler_set_tag(NULL);
}

FRAME static void leak_from(int left, int right)
{
    left ? leak_from(left - 1, right) : right ? leak_from(0, right - 1) : (void)0;
    sampler_async_capture((void *)(long)(left * 1000 + right));
}

static void leaked_handles(void)
{
    for (int i = 0; i < 100; i++)
        leak_from(50, i);
}

int main(int argc, char **argv)
{
#define ROW(name)   \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } abuses[] = {ROW(null_arguments), ROW(wild_arguments), ROW(stale_handles),
                  ROW(unbalanced),     ROW(jumps),          ROW(in_handlers),
                  ROW(cancelled),      ROW(many_names),     ROW(leaked_handles)};
    sampler_register_class("afterwards");
    for (int i = 0; i < COUNT(abuses); i++) {
        if (strcmp(abuses[i].name, argv[1]) == 0) {
            errno = EDOM;
            abuses[i].run();
            MUST(errno == EDOM);
            sampler_mark("afterwards");
        }
    }
    return 0;
}
