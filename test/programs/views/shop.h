// Gives this source line one instruction, with a symbol at it.
#define AT(label) __asm__ volatile(#label ": nop")

static inline __attribute__((always_inline)) void checksum(void)
{
    AT(in_checksum); // the inlined line
}
