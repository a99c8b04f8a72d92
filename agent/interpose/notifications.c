// Follows the threads that libc starts to run a SIGEV_THREAD callback. The callback is replaced by
// a stub that knows it, which leaves its argument alone and needs nothing to be freed.
#include "interpose/wrapper.h"
#include "lifecycle/process.h"
#include "lifecycle/threads.h"
#include "store/process.h"

#include <aio.h>
#include <mqueue.h>
#include <netdb.h>
#include <time.h>

typedef void callback_fn(union sigval);

#define EIGHT(apply, high)                                                                    \
    apply(high##0) apply(high##1) apply(high##2) apply(high##3) apply(high##4) apply(high##5) \
        apply(high##6) apply(high##7)
// In octal.
#define EACH_STUB(apply) EIGHT(apply, 00) EIGHT(apply, 01) EIGHT(apply, 02) EIGHT(apply, 03)

enum {
    STUB_COUNT = 32
};

static callback_fn *_Atomic callbacks[STUB_COUNT];

static void run_callback(unsigned index, union sigval value)
{
    lifecycle_adopt_thread((uintptr_t)callbacks[index]);
    callbacks[index](value);
}

#define DEFINE_STUB(index)                       \
    static void stub_##index(union sigval value) \
    {                                            \
        run_callback(index, value);              \
    }
#define NAME_STUB(index) stub_##index,

EACH_STUB(DEFINE_STUB)

static callback_fn *const stubs[STUB_COUNT] = {EACH_STUB(NAME_STUB)};

static bool wants_thread(const struct sigevent *event)
{
    return event && event->sigev_notify == SIGEV_THREAD;
}

static void divert(struct sigevent *event)
{
    if (!wants_thread(event) || !event->sigev_notify_function || !process_is_active())
        return;
    callback_fn *wanted = event->sigev_notify_function;
    for (unsigned i = 0; i < STUB_COUNT && wanted != stubs[i]; i++) {
        callback_fn *found = NULL;
        if (atomic_compare_exchange_strong(&callbacks[i], &found, wanted) || found == wanted) {
            event->sigev_notify_function = stubs[i];
            return;
        }
    }
}

static struct sigevent *diverted_copy(const struct sigevent *event, struct sigevent *copy)
{
    if (!event)
        return NULL;
    *copy = *event;
    divert(copy);
    return copy;
}

static int finish(int result)
{
    lifecycle_after_new_thread();
    return result;
}

EXPORT int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
    struct sigevent copy;
    if (!wants_thread(event))
        return NEXT(timer_create)(clock, event, timer);
    lifecycle_before_new_thread();
    return finish(NEXT(timer_create)(clock, diverted_copy(event, &copy), timer));
}

EXPORT int mq_notify(mqd_t queue, const struct sigevent *event)
{
    struct sigevent copy;
    if (!wants_thread(event))
        return NEXT(mq_notify)(queue, event);
    lifecycle_before_new_thread();
    return finish(NEXT(mq_notify)(queue, diverted_copy(event, &copy)));
}

EXPORT int getaddrinfo_a(int mode, struct gaicb *list[], int count, struct sigevent *event)
{
    struct sigevent copy;
    lifecycle_before_new_thread();
    return finish(NEXT(getaddrinfo_a)(mode, list, count, diverted_copy(event, &copy)));
}

// libc reads a request's own sigevent when the request completes, so that one is changed in place,
// for as long as the request is libc's and not the host's to look at.
static struct aiocb *prepare_request(struct aiocb *request)
{
    lifecycle_before_new_thread();
    if (request)
        divert(&request->aio_sigevent);
    return request;
}

static int restore_if_done(const struct aiocb *request)
{
    // This also waits for libc to finish sending the notification.
    int status = NEXT(aio_error)(request);
    struct sigevent *event = (struct sigevent *)&request->aio_sigevent;
    for (unsigned i = 0; status != EINPROGRESS && wants_thread(event) && i < STUB_COUNT; i++)
        if (event->sigev_notify_function == stubs[i])
            event->sigev_notify_function = callbacks[i];
    return status;
}

EXPORT int aio_error(const struct aiocb *request)
{
    return restore_if_done(request);
}

EXPORT ssize_t aio_return(struct aiocb *request)
{
    restore_if_done(request);
    return NEXT(aio_return)(request);
}

EXPORT int aio_read(struct aiocb *request)
{
    return finish(NEXT(aio_read)(prepare_request(request)));
}

EXPORT int aio_write(struct aiocb *request)
{
    return finish(NEXT(aio_write)(prepare_request(request)));
}

EXPORT int aio_fsync(int operation, struct aiocb *request)
{
    return finish(NEXT(aio_fsync)(operation, prepare_request(request)));
}

EXPORT int lio_listio(int mode, struct aiocb *const list[], int count, struct sigevent *event)
{
    struct sigevent copy;
    lifecycle_before_new_thread();
    for (int i = 0; i < count; i++)
        prepare_request(list[i]);
    return finish(NEXT(lio_listio)(mode, list, count, diverted_copy(event, &copy)));
}

// With 64-bit offsets throughout, the two kinds of request are the same.
EXPORT int aio_error64(const struct aiocb64 *request)
{
    return aio_error((const struct aiocb *)request);
}

EXPORT ssize_t aio_return64(struct aiocb64 *request)
{
    return aio_return((struct aiocb *)request);
}

EXPORT int aio_read64(struct aiocb64 *request)
{
    return aio_read((struct aiocb *)request);
}

EXPORT int aio_write64(struct aiocb64 *request)
{
    return aio_write((struct aiocb *)request);
}

EXPORT int aio_fsync64(int operation, struct aiocb64 *request)
{
    return aio_fsync(operation, (struct aiocb *)request);
}

EXPORT int lio_listio64(int mode, struct aiocb64 *const list[], int count, struct sigevent *event)
{
    return lio_listio(mode, (struct aiocb *const *)list, count, event);
}
