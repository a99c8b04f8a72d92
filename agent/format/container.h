// The dump's outer layers: one fixed header, then a log of checksummed chunks of records.
// docs/format.md has the byte layout. Signal-safe.
#ifndef FORMAT_CONTAINER_H
#define FORMAT_CONTAINER_H

#include "format/bytes.h"

#define DUMP_MAGIC "\x89SMPLR\r\n"
#define CHUNK_MAGIC "\xf5\x43\x4b\x9d"

enum {
    DUMP_VERSION = 1,
    DUMP_MAGIC_SIZE = 8,
    DUMP_HEADER_SIZE = 80,
    DUMP_CONTROL_OFFSET = 72, // the one word that changes in place, so no checksum covers it
    CHUNK_MAGIC_SIZE = 4,
    CHUNK_HEADER_SIZE = 24,
    CHUNK_MAX_PAYLOAD = 1 << 20,
};

// A dump that was last written this soon after its run began holds nothing worth keeping.
#define DUMP_BRIEF_RUN_NS 50000000ULL

enum dump_flag {
    // Holds the run's lock and control word only; the data is in NAME.000001 and so on.
    DUMP_ROTATION_ROOT = 1 << 0,
};

struct dump_header {
    uint32_t version;
    uint32_t flags; // enum dump_flag
    uint64_t run_id;
    uint64_t file_id;            // random, so that writers notice a file that was started over
    uint64_t start_realtime_ns;  // when the run began
    uint64_t start_monotonic_ns; // the same moment on the clock of all timestamps
    uint64_t end_realtime_ns;    // when a rotated file's period ends, else 0
    uint32_t first_pid;
    uint32_t sequence; // a rotated file's number, else 0
    uint64_t control;  // see control_word()
};

enum dump_header_status {
    DUMP_HEADER_VALID,
    DUMP_HEADER_FOREIGN,
    DUMP_HEADER_CUT,
    DUMP_HEADER_DAMAGED,
    DUMP_HEADER_NEWER, // only `version` is meaningful
};

void dump_header_encode(const struct dump_header *header, uint8_t ret[DUMP_HEADER_SIZE]);
enum dump_header_status dump_header_decode(struct bytes bytes, struct dump_header *ret);

// The control word is 0 until someone pauses or resumes the run. It carries the CLOCK_MONOTONIC
// time of the request, because the latest of the schedule, the API and this word wins.
static inline uint64_t control_word(uint64_t timestamp, bool paused)
{
    return timestamp << 1 | paused;
}

struct chunk_header {
    uint32_t payload_size;
    uint32_t payload_checksum;
    uint64_t image_id; // the process image that wrote it; 0 for chunks added by packing
};

// Fills in the header of a chunk whose payload already stands at chunk + CHUNK_HEADER_SIZE.
void chunk_seal(uint8_t *chunk, uint32_t payload_size, uint64_t image_id);
// False unless magic, header checksum and size limit all hold. The payload is not looked at.
bool chunk_header_decode(const uint8_t bytes[CHUNK_HEADER_SIZE], struct chunk_header *ret);

#endif
