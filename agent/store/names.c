#include "store/names.h"

#include "arch/arch.h"
#include "os/log.h"
#include "os/page.h"

#include <stdatomic.h>
#include <string.h>

enum {
    SLOT_COUNT = 2 * NAMES_MAX_COUNT,
    HINT_COUNT = 256,
    TEXT_SIZE = 256 * 1024,
    MAX_CHARACTER_SIZE = 4,
    OVERFLOW_ID = NAMES_MAX_COUNT,
};

static BULKY const char *_Atomic texts[NAMES_MAX_COUNT + 1];
static BULKY _Atomic uint16_t slots[SLOT_COUNT]; // ids, by the hash of the text
static _Atomic uint16_t hints[HINT_COUNT];       // ids, by the address that they were last given at
// Each text has whole words, since one that is compared must not reach into one that is written.
static BULKY uint64_t text_space[TEXT_SIZE / sizeof(uint64_t) + NAMES_MAX_COUNT];
static atomic_uint last_id;
static atomic_size_t text_used, words_used;

static const char overflow_text[sizeof(uint64_t)] = "[other]";

static uint16_t add(const char *name, size_t length)
{
    size_t offset = atomic_fetch_add(&text_used, length + 1);
    unsigned id = atomic_load(&last_id);
    do {
        if (id + 1 >= OVERFLOW_ID || offset + length >= TEXT_SIZE) {
            log_warn(TOPIC_NAMES,
                     "too many different tags, marks and classes; later ones are [other]");
            texts[OVERFLOW_ID] = overflow_text;
            atomic_store(&last_id, OVERFLOW_ID);
            return OVERFLOW_ID;
        }
    } while (!atomic_compare_exchange_weak(&last_id, &id, id + 1));
    uint64_t *place = text_space + atomic_fetch_add(&words_used, length / sizeof *place + 1);
    texts[id + 1] = memcpy(place, name, length);
    return (uint16_t)(id + 1);
}

// A long name is cut between UTF-8 characters.
static size_t kept_length(const char *name)
{
    size_t length = 0;
    while (length < NAMES_MAX_LENGTH && name[length])
        length++;
    for (int i = 1; i < MAX_CHARACTER_SIZE && length && (name[length] & 0xc0) == 0x80; i++)
        length--;
    return length;
}

__attribute__((noinline)) static uint16_t find_or_add(const char *name)
{
    size_t length = kept_length(name);
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)name[i]) * 16777619;
    uint16_t added = 0;
    for (;; hash++) {
        _Atomic uint16_t *slot = &slots[hash % SLOT_COUNT];
        uint16_t id = atomic_load(slot);
        if (!id) {
            added = added ? added : add(name, length);
            if (added == OVERFLOW_ID || atomic_compare_exchange_strong(slot, &id, added))
                return added;
        }
        if (memcmp(texts[id], name, length) == 0 && texts[id][length] == '\0')
            return id;
    }
}

// Most of what a tag costs, so it goes by words. One may reach past the name, but not past its
// page.
__attribute__((no_sanitize("address"))) static bool is_same(const char *text, const char *name)
{
    typedef uint64_t word __attribute__((aligned(1), may_alias));
    const uint64_t ones = UINT64_MAX / 0xff;
    for (; (uintptr_t)name % ARCH_MIN_PAGE_SIZE <= ARCH_MIN_PAGE_SIZE - sizeof(word);
         name += sizeof(word)) {
        uint64_t known = *(const word *)text, difference = known ^ *(const word *)name;
        uint64_t zeros = (known - ones) & ~known & ones << 7;
        if (zeros || difference)
            return (difference & (zeros ^ (zeros - 1))) == 0;
        text += sizeof(word);
    }
    return strcmp(text, name) == 0;
}

uint32_t names_intern(const char *name)
{
    if (!name || !*name)
        return 0;
    _Atomic uint16_t *hint = &hints[((uintptr_t)name * 0x9e3779b97f4a7c15ULL >> 32) % HINT_COUNT];
    uint16_t id = atomic_load(hint);
    if (id && is_same(texts[id], name))
        return id;
    id = find_or_add(name);
    atomic_store_explicit(hint, id, memory_order_release);
    return id;
}

const char *names_text(uint32_t id)
{
    return id <= NAMES_MAX_COUNT ? texts[id] : NULL;
}

uint32_t names_last_id(void)
{
    return atomic_load(&last_id);
}
