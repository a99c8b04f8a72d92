// A plugin that unwinds through destructors, by exception and by pthread_exit.
#include "../burn.h"
#include "../host.h"

static int destroyed;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

static void *work(void *usec)
{
    Guard outer;
    try {
        Guard inner;
        burn(*static_cast<long *>(usec));
        throw 1;
    } catch (int) {
        pthread_exit(nullptr);
    }
}

extern "C" int plugin_work(long usec)
{
    join_thread(start_thread(work, &usec));
    return destroyed == 2;
}
