// Ends its main thread with pthread_exit. The process must live on, then end when its last thread
// does, running its atexit handler.
#include "burn.h"
#include "host.h"

static void say_goodbye(void)
{
    puts("the last thread ended the process");
}

static void *work(void *main_thread)
{
    join_thread((pthread_t)main_thread);
    burn(250 * MS);
    return NULL;
}

int main(void)
{
    MUST(atexit(say_goodbye) == 0);
    start_thread(work, (void *)pthread_self());
    pthread_exit(NULL);
}
