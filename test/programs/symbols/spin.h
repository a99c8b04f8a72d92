// Burns CPU in the calling function itself, so that its line is the leaf of nearly every sample.
// Each use differs, or compilers would fold the functions into one.
#ifndef SPIN_H
#define SPIN_H

#include <time.h>

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
// After a call, keeps it from becoming a jump.
#define KEEP_FRAME() __asm__ volatile("")

#define SPIN()                                                                 \
    for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)          \
        for (volatile int turn = 0; turn < 200000 + __LINE__; turn = turn + 1) \
    continue

#endif
