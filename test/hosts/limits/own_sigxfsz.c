// Exceeds its file size limit with SIGXFSZ blocked, and computes. That one signal must stay
// pending until it is unblocked, and no other may follow.
#include "burn.h"
#include "host.h"

static volatile sig_atomic_t arrivals;

static void count_arrival(int signo)
{
    arrivals++;
}

int main(void)
{
    const char *path = make_temp_file();
    int fd = open(path, O_WRONLY);
    set_handler(SIGXFSZ, count_arrival, 0);
    block_all_signals();
    set_limit(RLIMIT_FSIZE, 0);
    MUST(write(fd, "x", 1) < 0 && errno == EFBIG);
    burn(150 * MS);
    unblock_all_signals();
    burn(150 * MS);
    consume_file(path, "");
    printf("%d SIGXFSZ\n", arrivals);
}
