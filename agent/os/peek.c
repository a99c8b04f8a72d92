#include "os/peek.h"

#include "arch/probe.h"
#include "os/syscall.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/uio.h>

static atomic_bool copying_is_refused;

// As arch_can_read(), unless the call is barred.
static bool is_readable(uintptr_t page)
{
    return sys(rt_sigprocmask, -1, page, 0, sizeof(uint64_t)) == -EINVAL;
}

WITHOUT_THREAD_POINTER bool is_readable_word(uintptr_t word)
{
    return word % sizeof word == 0 && arch_can_read(word);
}

static bool is_impossible(uintptr_t address, size_t size)
{
    return address < ARCH_MIN_PAGE_SIZE || address + size < address;
}

__attribute__((no_sanitize("address"))) bool peek_lasting(uintptr_t address, void *ret, size_t size)
{
    if (is_impossible(address, size))
        return false;
    for (uintptr_t page = min_page_floor(address); page < address + size;
         page += ARCH_MIN_PAGE_SIZE)
        if (!is_readable(page))
            return false;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)ret)[i] = ((const volatile uint8_t *)address)[i];
    return true;
}

bool peek(uintptr_t address, void *ret, size_t size)
{
    if (is_impossible(address, size))
        return false;
    if (!atomic_load_explicit(&copying_is_refused, memory_order_relaxed)) {
        struct iovec to = {ret, size}, from = {(void *)address, size};
        // Not the pid: once the main thread has ended, that has no memory.
        long copied = sys(process_vm_readv, sys(gettid), &to, 1, &from, 1, 0);
        if (copied >= 0 || copied == -EFAULT)
            return copied == (long)size;
        if (!agent_has_stepped_aside())
            atomic_store(&copying_is_refused, true);
    }
    // Second best: another thread could unmap the page between the test and the read.
    return peek_lasting(address, ret, size);
}

bool peek_near(struct peek_window *window, uintptr_t address, void *ret, size_t size)
{
    size_t offset = address % PEEK_WINDOW_SIZE;
    uintptr_t start = address - offset;
    if (offset > PEEK_WINDOW_SIZE - size)
        return peek(address, ret, size);
    if (!start || start != window->start) {
        window->start = peek(start, window->bytes, PEEK_WINDOW_SIZE) ? start : 0;
        if (!window->start)
            return false;
    }
    memcpy(ret, window->bytes + offset, size);
    return true;
}

bool peek_word(struct peek_window *window, uintptr_t address, uintptr_t *ret)
{
    return peek_near(window, address, ret, sizeof *ret);
}

bool peek_text(uintptr_t address, char *ret, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t step = PEEK_WINDOW_SIZE - (address + done) % PEEK_WINDOW_SIZE;
        size_t end = done + step < size ? done + step : size;
        if (!peek(address + done, ret + done, end - done))
            return false;
        for (; done < end; done++)
            if (ret[done] == '\0')
                return true;
    }
    return false;
}
