#include "os/readable.h"

#include "os/peek.h"
#include "os/syscall.h"

static bool is_readable_byte(struct readable_pages *known, const void *byte)
{
    uintptr_t page = min_page_floor((uintptr_t)byte), end = page + ARCH_MIN_PAGE_SIZE;
    uintptr_t *slot = &known->ends[page / ARCH_MIN_PAGE_SIZE % (sizeof known->ends / sizeof end)];
    char copy;
    if (!page || !end || (*slot != end && !peek_lasting(page, &copy, 1)))
        return false;
    *slot = end;
    return true;
}

bool is_readable_range(struct readable_pages *known, uintptr_t address, size_t size)
{
    if (address + size < address)
        return false;
    for (uintptr_t at = address; at < address + size; at = min_page_ceiling(at + 1))
        if (!is_readable_byte(known, (const void *)at))
            return false;
    return true;
}

bool is_readable_text(struct readable_pages *known, const char *text)
{
    while (is_readable_byte(known, text))
        for (uintptr_t end = min_page_ceiling((uintptr_t)text + 1); (uintptr_t)text < end; text++)
            if (!*text)
                return true;
    return false;
}

bool is_readable_list(struct readable_pages *known, char *const *list)
{
    for (; list; list++) {
        if (!is_readable_byte(known, list) ||
            !is_readable_byte(known, (const char *)(list + 1) - 1))
            return false;
        if (!*list)
            break;
        if (!is_readable_text(known, *list))
            return false;
    }
    return true;
}
