// Generates x86-64 code with no unwind information, which spins and then calls
// burn, and unmaps it after each use. It must return the value compiled in.
#include "burn.h"
#include "host.h"

enum {
    ROUNDS = 60,
    SPINS = 4000000,
    PAGE = 4096,
    RESULT_OFFSET = 10
};
typedef int compiled_fn(long usec, void (*callback)(long), long spins);

static const unsigned char code[] = {
    0x52,                         // push %rdx
    0x48, 0xff, 0xca,             // 1: dec %rdx
    0x75, 0xfb,                   // jnz 1b
    0xff, 0xd6,                   // call *%rsi
    0x5a,                         // pop %rdx
    0xb8, 0x00, 0x00, 0x00, 0x00, // mov $result, %eax
    0xc3,                         // ret
};

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        MUST(page != MAP_FAILED);
        memcpy(page, code, sizeof code);
        memcpy(page + RESULT_OFFSET, &round, sizeof round);
        MUST(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
        int result = ((compiled_fn *)page)(5 * MS, burn, SPINS);
        CHECK(result == round, "generated code returned %d", result);
        MUST(munmap(page, PAGE) == 0);
    }
    printf("%d generated functions ran\n", ROUNDS);
}
