// A library whose exported function, named by -DENTRY, does its work in a static one.
#include "spin.h"

static void unexported(void);

void before_unexported(void)
{
    KEEP_FRAME();
}

NOINLINE static void unexported(void)
{
    SPIN();
}

void ENTRY(void)
{
    unexported();
    KEEP_FRAME();
}
