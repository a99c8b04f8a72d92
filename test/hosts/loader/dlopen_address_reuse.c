// Loads two plugins in turn at the same address. Their code lies at the same offsets but has
// frames of very different sizes.
#include "burn.h"
#include "host.h"
#include "plugins.h"

int main(void)
{
    for (int round = 0; round < 25; round++) {
        run_plugin(round % 2 ? "support/libsmall_frame.so" : "support/liblarge_frame.so", 10 * MS);
    }
    puts("both plugins ran");
}
