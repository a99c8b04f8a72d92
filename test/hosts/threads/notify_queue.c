// Works only in the callback of mq_notify, on a thread that libc creates. The message must still
// be there afterwards.
#include "burn.h"
#include "host.h"
#include "notify.h"
#include <mqueue.h>

int main(void)
{
    char name[32], byte;
    snprintf(name, sizeof name, "/notify-queue-%d", getpid());
    mqd_t queue = mq_open(name, O_CREAT | O_EXCL | O_RDWR, 0600,
                          &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = 1});
    struct sigevent event = notification(250);
    if (queue < 0 && errno == ENOSYS) {
        burn(250 * MS);
        return puts("this kernel has no message queues") < 0;
    }
    MUST(queue >= 0 && mq_unlink(name) == 0);
    MUST(mq_notify(queue, &event) == 0 && mq_send(queue, "x", 1, 0) == 0);
    await_notification();
    MUST(mq_receive(queue, &byte, 1, NULL) == 1);
}
