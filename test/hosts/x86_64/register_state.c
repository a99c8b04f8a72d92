// Spins with values in vector registers and the red zone, the direction flag set and an unusual
// rounding mode, while a timer of its own interrupts it too. All must be preserved.
#include "burn.h"
#include "host.h"
#include <fenv.h>

struct state {
    uint64_t vector[4], red_zone, flags;
};

void spin_with_state(const struct state *in, struct state *out, bool avx);
__asm__(".text\n"
        "spin_with_state: .cfi_startproc\n"
        "  movdqu (%rdi), %xmm15\n"
        "  test %dl, %dl; jz 1f; vmovdqu (%rdi), %ymm15\n"
        "1: mov 32(%rdi), %rax; mov %rax, -128(%rsp)\n"
        "  mov $2000000, %ecx; std\n"
        "2: dec %ecx; jnz 2b\n"
        "  mov -128(%rsp), %rax; mov %rax, 32(%rsi)\n"
        "  pushf; pop 40(%rsi); cld\n"
        "  movdqu %xmm15, (%rsi)\n"
        "  test %dl, %dl; jz 3f; vmovdqu %ymm15, (%rsi); vzeroupper\n"
        "3: ret; .cfi_endproc\n");

static void clobber(int signo)
{
    __asm__ volatile("pxor %%xmm15, %%xmm15" : : : "xmm15");
    fesetround(FE_DOWNWARD);
}

int main(void)
{
    const uint64_t direction_flag = 0x400;
    const struct state in = {{1, 2, 3, 4}, 0x1122334455667788, 0};
    set_handler(SIGALRM, clobber, SA_ONSTACK);
    MUST(fesetround(FE_UPWARD) == 0);
    ualarm(500, 500);
    for (int round = 0; round < 100; round++) {
        const bool avx = __builtin_cpu_supports("avx");
        struct state out;
        if (round == 50)
            install_altstack(32 * 1024);
        spin_with_state(&in, &out, avx);
        CHECK(memcmp(in.vector, out.vector, avx ? 32 : 16) == 0, "a vector register changed");
        CHECK(out.red_zone == in.red_zone, "the red zone was overwritten");
        CHECK(out.flags & direction_flag, "the direction flag was cleared");
        burn(2500);
        CHECK(fegetround() == FE_UPWARD && !fetestexcept(FE_ALL_EXCEPT), "the FPU state changed");
    }
    puts("registers were preserved");
}
