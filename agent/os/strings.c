// The agent's own copies of the string functions, hidden from the host. Sanitizers and hosts
// replace libc's with versions that must not run in a signal handler.
#include <stddef.h>
#include <stdint.h>

void *memcpy(void *restrict to, const void *restrict from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *a, const void *b, size_t size);
int bcmp(const void *a, const void *b, size_t size);
size_t strlen(const char *text);
int strcmp(const char *a, const char *b);

struct __attribute__((packed, may_alias)) words {
    uint64_t low, high;
};

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    unsigned char *out = to;
    const unsigned char *in = from;
    size_t done = 0;
    for (; size - done >= sizeof(struct words); done += sizeof(struct words)) {
        ((struct words *)(out + done))->low = ((const struct words *)(in + done))->low;
        ((struct words *)(out + done))->high = ((const struct words *)(in + done))->high;
    }
    for (; done < size; done++)
        out[done] = in[done];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    unsigned char *out = to;
    uint64_t word = 0x0101010101010101ULL * (unsigned char)byte;
    size_t done = 0;
    for (; size - done >= sizeof(struct words); done += sizeof(struct words)) {
        ((struct words *)(out + done))->low = word;
        ((struct words *)(out + done))->high = word;
    }
    for (; done < size; done++)
        out[done] = (unsigned char)byte;
    return to;
}

int memcmp(const void *a, const void *b, size_t size)
{
    const unsigned char *left = a, *right = b;
    for (size_t i = 0; i < size; i++)
        if (left[i] != right[i])
            return left[i] - right[i];
    return 0;
}

// clang calls this where only equality matters.
int bcmp(const void *a, const void *b, size_t size)
{
    return memcmp(a, b, size);
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

int strcmp(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return (unsigned char)*a - (unsigned char)*b;
}
