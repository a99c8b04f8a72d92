// Works only in threads that a library constructor starts before main(), and
// before preloaded libraries are initialized. Both threads must finish.
#include "host.h"

int early_join(void);

int main(void)
{
    const int finished = early_join();
    CHECK(finished == 2, "%d threads finished", finished);
    puts("constructor threads finished");
}
