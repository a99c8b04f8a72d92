// Ends by sending itself SIGKILL, as an out-of-memory kill would end it.
// It must die of SIGKILL with its earlier output delivered.
#include "burn.h"
#include "host.h"

int main(void)
{
    burn(350 * MS);
    write_text(STDOUT_FILENO, "sending SIGKILL\n");
    kill(getpid(), SIGKILL);
    CHECK(false, "survived SIGKILL");
}
