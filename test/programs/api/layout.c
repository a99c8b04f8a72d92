// Version 1 of the interface, as programs that are already built rely on it. Lines may be added
// here, but none may change.
#include "sampler.h"

#include <dlfcn.h>

#define FIELD(type, field, offset, size)                          \
    _Static_assert(offsetof(struct type, field) == (offset) &&    \
                       sizeof((struct type *)0)->field == (size), \
                   #field)
#define SAMPLE(field, offset, size)             \
    FIELD(sampler_sample, field, offset, size); \
    FIELD(sampler_sample_info, field, offset, size)
#define FUNCTION(index, name, result, ...)        \
    FIELD(sampler_api, name, 8 + 8 * (index), 8); \
    _Static_assert(_Generic(((struct sampler_api *)0)->name, result(*)(__VA_ARGS__) : 1), #name)

// NOLINTBEGIN(bugprone-sizeof-expression)
SAMPLE(timestamp, 0, 8);
SAMPLE(pc, 8, 8);
SAMPLE(tos, 16, 8);
SAMPLE(external_callback_entry, 16, 8);
SAMPLE(vm_tag, 24, 8);
SAMPLE(user_tag, 32, 8);
SAMPLE(state, 40, 4);
SAMPLE(has_external_callback, 44, 1);
SAMPLE(update_stats, 45, 1);
SAMPLE(truncated_trace, 46, 1);
SAMPLE(broken_trace, 47, 1);
SAMPLE(frames_count, 116, 4);
FIELD(sampler_sample, stack, 120, 2040);
_Static_assert(sizeof(struct sampler_sample_info) == 120, "");
_Static_assert(sizeof(struct sampler_sample) == 2160, "");

FIELD(sampler_frame, module_base, 0, 8);
FIELD(sampler_frame, offset, 8, 8);
_Static_assert(sizeof(struct sampler_frame) == 16, "");

_Static_assert(SAMPLER_STATE_RUNNING == 0 && SAMPLER_STATE_SYSTEM_CALL == 1 &&
                   SAMPLER_STATE_BLOCKED == 2 && SAMPLER_STATE_JIT == 3 &&
                   SAMPLER_STATE_EXTERNAL == 4,
               "");
_Static_assert(SAMPLER_SKIP_ENTRY_FRAME == 0 && SAMPLER_INCLUDE_ENTRY_FRAME == 1, "");

FIELD(sampler_api, version, 0, 4);
FIELD(sampler_api, size, 4, 4);
FUNCTION(0, get_sample, int, struct sampler_sample *);
FUNCTION(1, get_stack_sample, size_t, const void *, enum sampler_entry_frame, void **, size_t,
         struct sampler_sample_info *);
FUNCTION(2, count_frames, size_t, size_t, void *);
FUNCTION(3, collect_frames, size_t, struct sampler_frame *, size_t, size_t, size_t);
FUNCTION(4, async_capture, uint64_t, void *);
FUNCTION(5, async_enter, void, uint64_t);
FUNCTION(6, async_leave, void, void);
FUNCTION(7, async_release, void, uint64_t);
FUNCTION(8, async_extract, size_t, void **, size_t, void **);
FUNCTION(9, set_tag, const char *, const char *);
FUNCTION(10, set_vm_tag, const char *, const char *);
FUNCTION(11, external_enter, void, void *);
FUNCTION(12, external_leave, void, void);
FUNCTION(13, mark, void, const char *);
FUNCTION(14, register_class, uint32_t, const char *);
FUNCTION(15, record_allocation, void, void *, size_t, uint32_t);
FUNCTION(16, record_free, void, void *);
FUNCTION(17, pause, void, void);
FUNCTION(18, resume, void, void);
FUNCTION(19, flush, void, void);
// NOLINTEND(bugprone-sizeof-expression)

// Succeeds if the agent gives version 1 a whole table, and none to a version that it does not know.
int main(void)
{
    const struct sampler_api *(*get_api)(uint32_t) = dlsym(RTLD_DEFAULT, "sampler_get_api");
    const struct sampler_api *api = get_api(1);
    void *const *words = (void *const *)api;
    for (size_t i = 1; i < api->size / sizeof *words; i++)
        if (!words[i])
            return 1;
    return api->version < 1 || api->size < 168 || get_api(api->version + 1);
}
