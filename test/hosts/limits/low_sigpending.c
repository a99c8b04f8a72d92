// Lowers RLIMIT_SIGPENDING to zero halfway through its work.
// It must not receive the SIGIO that stands in for an unqueued signal.
#include "burn.h"
#include "host.h"

int main(void)
{
    burn(200 * MS);
    set_limit(RLIMIT_SIGPENDING, 0);
    burn(200 * MS);
    puts("ran with no room for queued signals");
}
