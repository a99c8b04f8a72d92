// Works for about a tenth of the time, until it is killed.
#include <unistd.h>

int main(void)
{
    for (;;) {
        for (volatile int i = 0; i < 2000000; i++)
            continue;
        usleep(20000);
    }
}
