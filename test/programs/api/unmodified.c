// Makes no call to the API. Its threads spend their time in each state that the agent tells apart.
#include "api.h"

#include <fcntl.h>

FRAME static void in_kernel(void)
{
    static char buffer[1 << 20];
    int source = open("/dev/urandom", O_RDONLY);
    FOR_CPU_TIME(2 * SLICE) MUST(read(source, buffer, sizeof buffer) > 0);
}

FRAME static void in_generated_code(void)
{
    work_fn *generated = generate_code();
    FOR_CPU_TIME(2 * SLICE) generated(ROUNDS);
}

FRAME static void asleep(void)
{
    usleep(2 * SLICE);
}

FRAME static void *grandchild(void *unused)
{
    FOR_CPU_TIME(2 * SLICE) spin(ROUNDS);
    return unused;
}

FRAME static void *child(void *unused)
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, grandchild, NULL) == 0);
    return join_thread(thread);
}

FRAME static void start_pool(void)
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, child, NULL) == 0);
    join_thread(thread);
}

int main(void)
{
    in_kernel();
    in_generated_code();
    asleep();
    start_pool();
    return 0;
}
