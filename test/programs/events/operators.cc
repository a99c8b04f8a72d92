// Uses each form of new three times, and of delete to leave one of the three. Builds as a program
// or as a library.
#include <cstdint>
#include <new>

static void *volatile sink;
static const std::align_val_t wide{64};

#define FORM(name, allocate, release, release_otherwise) \
    extern "C" __attribute__((noipa)) void name()        \
    {                                                    \
        sink = allocate;                                 \
        release;                                         \
        sink = allocate;                                 \
        release_otherwise;                               \
        sink = allocate;                                 \
    }

// clang-format off
FORM(by_new, operator new(101), operator delete(sink), operator delete(sink, 101))
FORM(by_array, operator new[](102), operator delete[](sink), operator delete[](sink, 102))
FORM(by_nothrow, operator new(103, std::nothrow),
     operator delete(sink), operator delete(sink, std::nothrow))
FORM(by_nothrow_array, operator new[](104, std::nothrow),
     operator delete[](sink), operator delete[](sink, std::nothrow))
FORM(by_aligned, operator new(128, wide),
     operator delete(sink, wide), operator delete(sink, 128, wide))
FORM(by_aligned_array, operator new[](192, wide),
     operator delete[](sink, wide), operator delete[](sink, 192, wide))
FORM(by_aligned_nothrow, operator new(256, wide, std::nothrow),
     operator delete(sink, wide), operator delete(sink, wide, std::nothrow))
FORM(by_aligned_nothrow_array, operator new[](320, wide, std::nothrow),
     operator delete[](sink, wide), operator delete[](sink, wide, std::nothrow))
// clang-format on

// Returns 0 if a failure still throws.
extern "C" int use_operators()
{
    static volatile std::size_t too_much = SIZE_MAX / 4;
    by_new();
    by_array();
    by_nothrow();
    by_nothrow_array();
    by_aligned();
    by_aligned_array();
    by_aligned_nothrow();
    by_aligned_nothrow_array();
    try {
        sink = operator new(too_much);
    } catch (const std::bad_alloc &) {
        return 0;
    }
    return 1;
}

int main()
{
    return use_operators();
}
