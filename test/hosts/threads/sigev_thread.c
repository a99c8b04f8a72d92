// Works only in SIGEV_THREAD timer callbacks, on threads the C library creates.
// Each expiry must run the callback once, with the timer's value.
#include "burn.h"
#include "host.h"
#include <semaphore.h>
#include <stdatomic.h>

enum {
    EXPIRIES = 10,
    COOKIE = 1234
};
static sem_t completed;
static atomic_int calls;

static void work(union sigval value)
{
    CHECK(value.sival_int == COOKIE, "wrong timer value %d", value.sival_int);
    burn(35 * MS);
    calls++;
    sem_post(&completed);
}

int main(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = work,
                             .sigev_value.sival_int = COOKIE};
    struct itimerspec once = {.it_value = {0, 1000000}};
    timer_t timer;
    MUST(sem_init(&completed, 0, 0) == 0);
    MUST(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    for (int i = 0; i < EXPIRIES; i++) {
        MUST(timer_settime(timer, 0, &once, NULL) == 0);
        MUST(TEMP_FAILURE_RETRY(sem_wait(&completed)) == 0);
    }
    MUST(timer_delete(timer) == 0);
    CHECK(calls == EXPIRIES, "%d callbacks ran", calls);
    printf("%d timer callbacks ran\n", EXPIRIES);
}
