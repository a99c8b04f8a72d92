// Relies on open() returning the lowest free descriptor. Started with only 0-2
// open, it must get 3 every time.
#include "burn.h"
#include "host.h"

int main(void)
{
    int highest = 0;
    for (int i = 0; i < 350; i++) {
        int fd = open("/dev/null", O_RDONLY);
        MUST(fd >= 0 && close(fd) == 0);
        if (fd > highest)
            highest = fd;
        burn(1 * MS);
    }
    CHECK(highest == 3, "open returned %d", highest);
    puts("open always returned 3");
}
