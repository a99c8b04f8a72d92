// Has the symbols by which the agent knows CPython, but none of its layouts.
#include <time.h>

#ifndef PRETENDED
#define PRETENDED 0x036300f0
#endif

const char *Py_GetVersion(void);

long PyCode_Type[64];
const unsigned long Py_Version = PRETENDED;
char _PyRuntime[4096] = "xdebugpy"; // NOLINT

const char *Py_GetVersion(void)
{
    return "";
}

int main(void)
{
    volatile unsigned long sum = 0;
    while (clock() < CLOCKS_PER_SEC / 5)
        for (int i = 0; i < 100000; i++)
            sum += 1;
    return 0;
}
