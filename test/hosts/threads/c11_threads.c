// Works only in C11 threads, which libc starts without calling pthread_create. Their results must
// come back, whether returned or passed to thrd_exit.
#include "burn.h"
#include "host.h"
#include <threads.h>

static int work(void *result)
{
    burn(125 * MS);
    if (*(int *)result < 0)
        thrd_exit(*(int *)result);
    return *(int *)result;
}

int main(void)
{
    int expected[] = {7, -7}, result;
    thrd_t threads[COUNT(expected)];
    for (int i = 0; i < COUNT(expected); i++)
        MUST(thrd_create(&threads[i], work, &expected[i]) == thrd_success);
    for (int i = 0; i < COUNT(expected); i++)
        MUST(thrd_join(threads[i], &result) == thrd_success && result == expected[i]);
    puts("both results came back");
}
