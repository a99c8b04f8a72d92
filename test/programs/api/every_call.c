/* Makes every call, in what C99 and C++11 share. Prints how many answered as an agent would. */
#include "sampler.h"

#include <errno.h>
#include <stdio.h>
#include <ucontext.h>

#ifdef __cplusplus
#define NONE nullptr
#else
#define NONE NULL
#endif

static int answers;

__attribute__((constructor)) static void before_main(void)
{
    answers += sampler_count_frames(0, NONE) > 0;
}

int main(void)
{
    struct sampler_sample sample;
    struct sampler_frame frame;
    ucontext_t context;
    sampler_async_t origin;
    void *address, *function = SAMPLER_FUNCTION(before_main);
    if (errno)
        return 1;
    getcontext(&context);
    answers += sampler_get_sample(&sample);
    answers += sample.frames_count > 0;
    answers += sampler_get_stack_sample(&context, SAMPLER_SKIP_ENTRY_FRAME, &address, 1, NONE) > 0;
    answers += sampler_collect_frames(&frame, 0, 1, 0) > 0;
    origin = sampler_async_capture(function);
    answers += origin != 0;
    sampler_async_enter(origin);
    answers += sampler_async_extract(&address, 1, &function) > 0;
    answers += function != NONE;
    sampler_async_leave();
    sampler_async_release(origin);
    sampler_set_tag("tag");
    sampler_set_vm_tag("vm");
    sampler_external_enter(SAMPLER_FUNCTION(before_main));
    sampler_external_leave();
    sampler_mark("mark");
    answers += sampler_set_tag(NONE) != NONE;
    answers += sampler_set_vm_tag(NONE) != NONE;
    answers += sampler_register_class("class") != 0;
    sampler_record_allocation(&frame, sizeof frame, 0);
    sampler_record_free(&frame);
    sampler_pause();
    sampler_resume();
    sampler_flush();
    printf("%d\n", answers);
    return 0;
}
