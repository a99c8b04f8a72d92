// Exits with 7 and needs no libc, so it can be built for 32 bits without that libc's headers.
void _start(void)
{
#ifdef __i386__
    __asm__ volatile("int $0x80" : : "a"(1), "b"(7));
#else
    __asm__ volatile("syscall" : : "a"(60), "D"(7));
#endif
}
