// Spends a tenth of a second of CPU time in spin().
#include <time.h>

void spin(void);

__attribute__((noinline)) void spin(void)
{
    while (clock() < CLOCKS_PER_SEC / 10)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

int main(void)
{
    spin();
    return 0;
}
