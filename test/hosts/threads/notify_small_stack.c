// Works in a timer's callback, on the smallest stack that libc gives and with a part of that taken
// by thread-local variables.
#include "notify.h"

static __thread volatile char ballast[4096];

static void work(union sigval value)
{
    ballast[0] = 1;
    burn(250 * MS);
    sem_post(&callback_done);
}

int main(void)
{
    pthread_attr_t attributes;
    struct sigevent event = notification(0);
    timer_t timer;
    burn(0); // Resolve symbols now: lazy binding needs more stack than there is.
    sem_post(&callback_done);
    await_notification();
    MUST(pthread_attr_init(&attributes) == 0);
    MUST(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    event.sigev_notify_function = work;
    event.sigev_notify_attributes = &attributes;
    MUST(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    MUST(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000}}, NULL) == 0);
    await_notification();
    puts("the small stack was enough");
}
