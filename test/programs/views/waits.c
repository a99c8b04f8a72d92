// Functions with the names of libc's waits, for dumps that a test writes. It is never run.
#define NAMED(name)                             \
    __attribute__((noinline)) void name(void);  \
    void name(void)                             \
    {                                           \
        __asm__ volatile("nop; nop; # " #name); \
    }

NAMED(epoll_wait)
NAMED(read)
NAMED(nanosleep)
NAMED(pselect)
NAMED(wait4)
NAMED(pthread_cond_wait)
NAMED(loop)
NAMED(handle)
NAMED(look_up)
NAMED(rebuild)
NAMED(query)

int main(void)
{
    return 0;
}
