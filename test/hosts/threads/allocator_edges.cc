// Relies on the corners of malloc and new: alignment, zeroing, errno, failures and the new
// handler.
#include "burn.h"
#include "host.h"
#include <malloc.h>
#include <new>

static volatile size_t too_much = SIZE_MAX / 2;
static int handler_calls;

struct alignas(256) Aligned {
    char bytes[1 << 20];
};

static void check_aligned(void *block, size_t alignment)
{
    MUST(block && reinterpret_cast<uintptr_t>(block) % alignment == 0);
    free(block);
}

static void check_malloc(size_t size)
{
    void *block;
    errno = EDOM;
    char *zeroed = static_cast<char *>(calloc(size, 1));
    MUST(zeroed && zeroed[size - 1] == 0 && malloc_usable_size(zeroed) >= size);
    memset(zeroed, 1, malloc_usable_size(zeroed));
    char *grown = static_cast<char *>(realloc(zeroed, 2 * size));
    MUST(grown && grown[size - 1] == 1 && errno == EDOM);
    MUST(!realloc(grown, too_much) && errno == ENOMEM && grown[0] == 1);
    free(grown);
    MUST(!calloc(too_much, 4) && !reallocarray(nullptr, too_much, 4));
    MUST(posix_memalign(&block, 3, size) == EINVAL && posix_memalign(&block, 64, size) == 0);
    check_aligned(block, 64);
    check_aligned(aligned_alloc(4096, size), 4096);
    check_aligned(memalign(512, size), 512);
    check_aligned(valloc(size), 4096);
}

static void give_up()
{
    if (++handler_calls == 2)
        std::set_new_handler(nullptr);
}

int main()
{
    for (size_t size = 1; size <= 1 << 22; size *= 2) {
        check_malloc(size);
        burn(11 * MS);
    }
    Aligned *aligned = new Aligned;
    MUST(reinterpret_cast<uintptr_t>(aligned) % alignof(Aligned) == 0);
    delete aligned;
    MUST(operator new(too_much, std::nothrow) == nullptr);
    std::set_new_handler(give_up);
    try {
        operator delete(operator new(too_much));
    } catch (const std::bad_alloc &) {
        printf("bad_alloc after %d calls of the handler\n", handler_calls);
    }
}
