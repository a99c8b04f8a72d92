// A SIGEV_THREAD callback that computes for as many milliseconds as its value says.
#ifndef NOTIFY_H
#define NOTIFY_H

#include "burn.h"
#include "host.h"
#include <semaphore.h>

static sem_t callback_done;

static void notified(union sigval value)
{
    burn(value.sival_int * MS);
    printf("notified with %d\n", value.sival_int);
    sem_post(&callback_done);
}

static inline struct sigevent notification(int milliseconds)
{
    MUST(sem_init(&callback_done, 0, 0) == 0);
    return (struct sigevent){.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = notified,
                             .sigev_value.sival_int = milliseconds};
}

static inline void await_notification(void)
{
    MUST(sem_wait(&callback_done) == 0);
}

#endif
