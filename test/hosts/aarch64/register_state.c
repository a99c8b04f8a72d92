// Spins with values in a vector register, the flags and the linker's registers, and an unusual
// rounding mode, while a timer of its own interrupts it too. All must be preserved. Scalable
// vectors go through their lengths, and the longest no longer fit the usual signal frame.
#include "burn.h"
#include "host.h"
#include <fenv.h>
#include <sys/auxv.h>

struct state {
    uint64_t vector[32], scratch[2], flags;
};

void spin_with_state(const struct state *in, struct state *out, bool is_scalable);
__asm__(".text; .arch_extension sve\n"
        "spin_with_state: .cfi_startproc\n"
        "  ldr q31, [x0]; cbz w2, 1f; ldr z31, [x0]\n"
        "1: ldp x16, x17, [x0, #256]; ldr x3, [x0, #272]; msr nzcv, x3\n"
        "  mov x3, #0x100000\n"
        "2: sub x3, x3, #1; cbnz x3, 2b\n"
        "  stp x16, x17, [x1, #256]; mrs x3, nzcv; str x3, [x1, #272]\n"
        "  str q31, [x1]; cbz w2, 3f; str z31, [x1]\n"
        "3: ret; .cfi_endproc\n");

static void clobber(int signo)
{
    __asm__ volatile("movi v31.16b, #0; mov x16, #0; cmp x16, #0" : : : "v31", "x16", "cc");
    fesetround(FE_DOWNWARD);
}

int main(void)
{
    const bool is_scalable = getauxval(AT_HWCAP) & HWCAP_SVE;
    struct state in = {.scratch = {0x1122334455667788, 9}, .flags = 0x90000000}, out;
    for (int i = 0; i < COUNT(in.vector); i++)
        in.vector[i] = i + 1;
    set_handler(SIGALRM, clobber, SA_ONSTACK);
    MUST(fesetround(FE_UPWARD) == 0);
    ualarm(1000, 1000);
    for (int round = 0; round < 100; round++) {
        int size = is_scalable ? prctl(PR_SVE_SET_VL, 16 << round % 5) & PR_SVE_VL_LEN_MASK : 16;
        if (round == 50)
            install_altstack(32 * 1024);
        spin_with_state(&in, &out, is_scalable);
        CHECK(memcmp(in.vector, out.vector, size) == 0, "a vector register changed");
        CHECK(memcmp(in.scratch, out.scratch, sizeof in.scratch) == 0, "x16 or x17 changed");
        CHECK(out.flags == in.flags, "the flags changed");
        burn(2500);
        CHECK(fegetround() == FE_UPWARD && !fetestexcept(FE_ALL_EXCEPT), "the FPU state changed");
    }
    puts("registers were preserved");
}
