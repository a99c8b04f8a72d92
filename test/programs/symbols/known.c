// With other.c, a program whose every stack and line is known. Tests find lines by their @marks.
#include "spin.h"

#include <stdlib.h>

void other_file(void);

static volatile int always = 1;

NOINLINE static void leaf(void)
{
    SPIN(); // @leaf
}

INLINE void inner(void)
{
    leaf(); // @inner
    KEEP_FRAME();
}

INLINE void middle(void)
{
    inner(); // @middle
    KEEP_FRAME();
}

NOINLINE __attribute__((cold)) static void rare(void)
{
    SPIN(); // @rare
}

NOINLINE void outer(void)
{
    middle(); // @outer
    if (__builtin_expect(always, 0)) {
        rare(); // @outer-cold
        always = 2;
    }
    KEEP_FRAME();
}

// other.c has a function of the same name.
NOINLINE static void twin(void)
{
    SPIN(); // @twin
}

NOINLINE __attribute__((noreturn)) static void finish(void)
{
    SPIN(); // @finish
    exit(0);
}

// Its return address is the first byte after it.
NOINLINE void last_words(void)
{
    finish(); // @last_words
}

int main(void)
{
    outer();      // @main-outer
    twin();       // @main-twin
    other_file(); // @main-other
    last_words(); // @main-last
    return 1;
}
