// Relies on having one thread, which keeps libc on its lock-free paths.
#include "burn.h"
#include "host.h"
#include "kernel.h"
#include <sys/single_threaded.h>

int main(void)
{
    for (int round = 0; round < 25; round++) {
        burn(10 * MS);
        CHECK(__libc_single_threaded && status_field("Threads:", 10) == 1, "there is a thread");
    }
    puts("still one thread");
}
