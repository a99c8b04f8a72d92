// Works only in the callbacks of asynchronous reads and writes, on threads that libc creates.
// Each must get its value, and the request must read back unchanged.
#include "burn.h"
#include "host.h"
#include "notify.h"
#include <aio.h>

int main(void)
{
    char byte = 'x';
    struct aiocb request = {.aio_fildes = open("/dev/zero", O_RDWR),
                            .aio_buf = &byte,
                            .aio_nbytes = 1,
                            .aio_sigevent = notification(85)};
    MUST(aio_write(&request) == 0);
    await_notification();
    MUST(aio_return(&request) == 1 && aio_read(&request) == 0);
    await_notification();
    MUST(aio_return(&request) == 1 && byte == 0);
    CHECK(request.aio_sigevent.sigev_notify_function == notified, "the request was changed");

    struct sigevent all_done = notification(85);
    request.aio_sigevent.sigev_notify = SIGEV_NONE;
    request.aio_lio_opcode = LIO_READ;
    MUST(lio_listio(LIO_NOWAIT, (struct aiocb *[]){&request}, 1, &all_done) == 0);
    await_notification();
}
