// A worker closes all descriptors above 2, then reuses the low numbers for its
// own file. After the worker has exited, the file must hold only its bytes.
#include "burn.h"
#include "host.h"

static void work(const char *path)
{
    int fds[8];
    burn(50 * MS);
    closefrom(3);
    for (int i = 0; i < COUNT(fds); i++)
        MUST((fds[i] = open(path, O_RDWR | O_APPEND)) >= 0);
    burn(300 * MS);
    for (int i = 0; i < COUNT(fds); i++)
        write_text(fds[i], "x");
}

int main(void)
{
    const char *path = getenv("HOST_WORKER_FILE");
    if (path) {
        work(path);
        return 0;
    }
    path = make_temp_file();
    run_self_with("HOST_WORKER_FILE", path);
    consume_file(path, "xxxxxxxx");
    puts("file holds only its own bytes");
}
