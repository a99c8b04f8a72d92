// Lowers RLIMIT_FSIZE to 512 bytes and stays within it.
// Its own write must succeed and it must never receive SIGXFSZ.
#include "burn.h"
#include "host.h"

int main(void)
{
    set_limit(RLIMIT_CORE, 0);
    set_limit(RLIMIT_FSIZE, 512);
    burn(350 * MS);
    const char *path = make_temp_file();
    int fd = open(path, O_WRONLY);
    write_text(fd, "a small result\n");
    MUST(close(fd) == 0);
    consume_file(path, "a small result\n");
    puts("stayed within the file size limit");
}
