// CRC-32 as in zlib and PNG. Signal-safe and thread-safe.
#ifndef FORMAT_CHECKSUM_H
#define FORMAT_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

uint32_t checksum_of(const uint8_t *data, size_t size);

#endif
