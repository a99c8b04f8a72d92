// A C program whose C++ plugin throws, and ends threads through frames with destructors. A second
// unwinder in the global scope would crash it.
#include "burn.h"
#include "host.h"
#include "plugins.h"

int main(void)
{
    run_plugin("support/libcxx_plugin.so", 250 * MS);
    puts("every destructor ran");
}
