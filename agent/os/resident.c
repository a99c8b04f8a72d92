#include "os/resident.h"

#include "os/descriptors.h"
#include "os/kernel_file.h"
#include "os/text.h"

static uint64_t kib_of(const char *text, const char *name)
{
    const char *value = kernel_file_line(text, name);
    while (value && (*value == ' ' || *value == '\t'))
        value++;
    return value ? text_number(&value, 10) : 0;
}

// The process's own file has no sizes once the main thread has ended.
static void read_sizes(void *ret)
{
    char text[4096];
    kernel_file_read("/proc/thread-self/status", text, sizeof text);
    *(struct resident_sizes *)ret = (struct resident_sizes){
        .total_kib = kib_of(text, "VmRSS:"),
        .highest_kib = kib_of(text, "VmHWM:"),
        .anonymous_kib = kib_of(text, "RssAnon:") + kib_of(text, "VmSwap:"),
    };
}

struct resident_sizes resident_read(void)
{
    struct resident_sizes sizes = {0};
    descriptors_run_unseen(read_sizes, &sizes);
    return sizes;
}
