// What the kernel says of this CPU.
#include "arch/arch.h"

#include <sys/auxv.h>
#include <sys/ifunc.h>

enum {
    HANDLER_ROOM = 4096,
    // With the longest scalable vectors, for a kernel that does not tell.
    LARGEST_USUAL_FRAME = 10 * 1024,
};

static __ifunc_arg_t capabilities = {._size = sizeof capabilities};
static size_t signal_frame_size = LARGEST_USUAL_FRAME;

void arch_init(unsigned long (*auxiliary_value)(unsigned long type))
{
    size_t size = auxiliary_value(AT_MINSIGSTKSZ);
    signal_frame_size = size ? size : signal_frame_size;
    capabilities._hwcap = auxiliary_value(AT_HWCAP);
    capabilities._hwcap2 = auxiliary_value(AT_HWCAP2);
}

size_t arch_room_for_tick(void)
{
    return signal_frame_size + HANDLER_ROOM;
}

// Until the agent has started, resolvers pick what runs on any CPU.
void *arch_call_resolver(void *resolver)
{
    void *(*choose)(uint64_t, const __ifunc_arg_t *) = resolver;
    return choose(capabilities._hwcap | _IFUNC_ARG_HWCAP, &capabilities);
}
