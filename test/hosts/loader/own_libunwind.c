// Uses libunwind itself, having opened files on the lowest descriptors. Every walk must reach the
// same depth, and the files must be untouched.
#include "burn.h"
#include "host.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>

static int count_frames(void)
{
    unw_context_t context;
    unw_cursor_t cursor;
    int count = 0;
    MUST(unw_getcontext(&context) == 0 && unw_init_local(&cursor, &context) == 0);
    while (unw_step(&cursor) > 0)
        count++;
    return count;
}

// libunwind checks each new page of stack that it reads through a pipe of its own.
__attribute__((noinline)) static int descend(int depth)
{
    volatile char frame[4096];
    frame[0] = 0;
    return (depth ? descend(depth - 1) : count_frames()) + frame[0];
}

int main(void)
{
    const char *path = make_temp_file();
    int files[4];
    for (int i = 0; i < COUNT(files); i++)
        files[i] = open(path, O_RDWR);
    MUST(pwrite(files[0], "only this\n", 10, 0) == 10);
    const int depth = descend(20);
    for (int round = 0; round < 250; round++) {
        MUST(descend(20) == depth);
        burn(MS);
    }
    for (int i = 0; i < COUNT(files); i++)
        CHECK(lseek(files[i], 0, SEEK_CUR) == 0, "descriptor %d was used", files[i]);
    consume_file(path, "only this\n");
    printf("%d frames\n", depth);
}
