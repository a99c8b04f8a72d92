// Works only in the callback of getaddrinfo_a, for a numeric address, on a thread that libc
// creates. The look-up must succeed.
#include "burn.h"
#include "host.h"
#include "notify.h"
#include <netdb.h>

int main(void)
{
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_family = AF_INET};
    struct gaicb request = {.ar_name = "127.0.0.1", .ar_request = &hints};
    struct sigevent event = notification(250);
    MUST(getaddrinfo_a(GAI_NOWAIT, (struct gaicb *[]){&request}, 1, &event) == 0);
    await_notification();
    MUST(gai_error(&request) == 0);
}
