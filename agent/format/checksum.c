#include "format/checksum.h"

#include <stdatomic.h>
#include <stdbool.h>

#define POLYNOMIAL 0xedb88320U

enum {
    SLICES = 8,
    // A short process writes no more at once, and is spared the table and its page faults.
    MOST_WITHOUT_TABLE = 256,
};

// Threads that race to fill the table store the same values, so it needs no lock. Its section is
// that of BULKY in os/page.h.
static _Atomic uint32_t table[SLICES][256] __attribute__((section(".bss.bulky")));
static atomic_bool table_is_filled;

static uint32_t entry(unsigned slice, uint32_t index)
{
    return atomic_load_explicit(&table[slice][index & 0xff], memory_order_relaxed);
}

static uint32_t shift_out_byte(uint32_t crc)
{
    for (int bit = 0; bit < 8; bit++)
        crc = (crc >> 1) ^ (POLYNOMIAL & (0 - (crc & 1)));
    return crc;
}

static void fill_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++)
        atomic_store_explicit(&table[0][byte], shift_out_byte(byte), memory_order_relaxed);
    for (unsigned slice = 1; slice < SLICES; slice++)
        for (uint32_t byte = 0; byte < 256; byte++) {
            uint32_t crc = entry(slice - 1, byte);
            atomic_store_explicit(&table[slice][byte], (crc >> 8) ^ entry(0, crc),
                                  memory_order_relaxed);
        }
    atomic_store(&table_is_filled, true);
}

uint32_t checksum_of(const uint8_t *data, size_t size)
{
    uint32_t crc = ~0U;
    bool has_table = atomic_load(&table_is_filled);
    if (!has_table && size <= MOST_WITHOUT_TABLE) {
        while (size--)
            crc = shift_out_byte(crc ^ *data++);
        return ~crc;
    }
    if (!has_table)
        fill_table();
    for (; size >= SLICES; data += SLICES, size -= SLICES) {
        crc ^= data[0] | (uint32_t)data[1] << 8 | (uint32_t)data[2] << 16 | (uint32_t)data[3] << 24;
        uint32_t rest =
            entry(3, data[4]) ^ entry(2, data[5]) ^ entry(1, data[6]) ^ entry(0, data[7]);
        crc = entry(7, crc) ^ entry(6, crc >> 8) ^ entry(5, crc >> 16) ^ entry(4, crc >> 24) ^ rest;
    }
    for (; size; data++, size--)
        crc = (crc >> 8) ^ entry(0, crc ^ *data);
    return ~crc;
}
