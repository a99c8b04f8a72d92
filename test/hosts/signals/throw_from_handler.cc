// Turns faults into C++ exceptions by throwing from a handler, on the normal and on an alternate
// stack. Each must unwind through the signal frame and be caught.
#include "burn.h"
#include "host.h"

static int destroyed;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

static void throw_signal(int signo)
{
    throw signo;
}

__attribute__((noinline)) static int load(const volatile int *address)
{
    Guard guard;
    return *address;
}

int main()
{
    const int *forbidden = reinterpret_cast<int *>(map_stack(4096)) - 1;
    int caught = 0;
    install_altstack(128 * 1024);
    for (int round = 0; round < 250; round++) {
        set_handler(SIGSEGV, throw_signal, SA_NODEFER | (round % 2 ? SA_ONSTACK : 0));
        try {
            load(forbidden);
        } catch (int signo) {
            caught += signo == SIGSEGV;
        }
        burn(MS);
    }
    printf("%d caught, %d destroyed\n", caught, destroyed);
}
