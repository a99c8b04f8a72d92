// Shares a loop among OpenMP's pool, whose threads are still alive at exit. Every iteration must
// run once.
#include "burn.h"
#include "host.h"

int main(void)
{
    int sum = 0;
#pragma omp parallel for num_threads(4) reduction(+ : sum)
    for (int i = 1; i <= 50; i++) {
        burn(5 * MS);
        sum += i;
    }
    printf("sum %d\n", sum);
}
