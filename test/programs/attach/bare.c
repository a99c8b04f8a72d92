// Builds with any libc.
#include <sys/prctl.h>
#include <unistd.h>

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    return write(STDOUT_FILENO, "ready\n", 6) == 6 ? pause() : 1;
}
