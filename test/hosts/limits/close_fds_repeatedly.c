// Closes every descriptor above 2 each millisecond, while another thread computes.
#include "burn.h"
#include "host.h"
#include <stdatomic.h>

static atomic_bool done;

static void *work(void *unused)
{
    burn(350 * MS);
    done = true;
    return NULL;
}

int main(void)
{
    pthread_t worker = start_thread(work, NULL);
    while (!done) {
        closefrom(3);
        usleep(1000);
    }
    join_thread(worker);
    puts("finished");
}
