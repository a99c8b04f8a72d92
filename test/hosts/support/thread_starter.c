// A plugin that runs a function on a thread of its own.
#include "host.h"

void run_on_thread(void *(*body)(void *))
{
    join_thread(start_thread(body, NULL));
}
