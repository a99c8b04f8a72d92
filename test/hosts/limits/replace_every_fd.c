// Puts its own file on every descriptor that is open or below 1,100, and later closes them all.
// The file must hold only its bytes, and every copy must still be open.
#include "burn.h"
#include "host.h"

int main(void)
{
    enum {
        LOW = 1100,
        HIGHEST = 70000
    };
    static bool replaced[HIGHEST];
    const char *path = make_temp_file();
    int own = open(path, O_WRONLY | O_APPEND);
    burn(50 * MS);
    for (int fd = own + 1; fd < HIGHEST; fd++)
        if (fd < LOW || fcntl(fd, F_GETFD) >= 0)
            replaced[fd] = dup2(own, fd) == fd;
    burn(250 * MS);
    for (int fd = 0; fd < HIGHEST; fd++)
        CHECK(!replaced[fd] || (fcntl(fd, F_GETFD) == 0 && close(fd) == 0), "lost %d", fd);
    write_text(own, "only this\n");
    consume_file(path, "only this\n");
    puts("the file is intact");
}
