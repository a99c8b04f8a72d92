#include "base/hash.h"

#include <string.h>
#include <sys/random.h>

uint64_t hash_seed = 0x2545f4914f6cdd1dULL;

__attribute__((constructor)) static void choose_seed(void)
{
    uint64_t random;
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) == sizeof random)
        hash_seed = random;
}

uint64_t hash_bytes(const void *data, size_t size)
{
    const char *next = data;
    uint64_t hash = hash_pair(size, 0), word;
    for (; size >= sizeof word; next += sizeof word, size -= sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_pair(word, hash);
    }
    if (size == 0)
        return hash;
    word = 0;
    memcpy(&word, next, size);
    return hash_pair(word, hash);
}
