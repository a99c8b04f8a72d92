// Mono compiles these without frame pointers.
using System.Runtime.CompilerServices;

static class Nested {
    [MethodImpl(MethodImplOptions.NoInlining)]
    static ulong Inner(ulong seed) {
        for (int turn = 0; turn < 100000; turn++)
            seed ^= seed * 31 + (seed >> 11);
        return seed;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ulong Outer(ulong seed) {
        return Inner(seed) ^ Inner(~seed);
    }

    static void Main() {
        ulong seed = 1;
        for (int round = 0; round < 2000; round++)
            seed += Outer(seed);
        System.Console.WriteLine(seed);
    }
}
