// A plugin built twice, with equal code but for the size of a frame and the name of a function.
#include "../burn.h"

#ifndef FUNCTION
#define FUNCTION small_frame
#define FRAME_SIZE 200
#endif

__attribute__((noinline)) int FUNCTION(long usec)
{
    volatile char frame[FRAME_SIZE];
    frame[0] = 1;
    burn(usec);
    return frame[0];
}

int plugin_work(long usec)
{
    return FUNCTION(usec) > 0;
}
