#include "format/container.h"

#include "format/checksum.h"

enum {
    DUMP_CHECKED_SIZE = DUMP_CONTROL_OFFSET - 4,
    CHUNK_CHECKED_SIZE = CHUNK_HEADER_SIZE - 4,
};

void dump_header_encode(const struct dump_header *header, uint8_t ret[DUMP_HEADER_SIZE])
{
    struct writer w = {.data = ret, .size = DUMP_HEADER_SIZE};
    writer_append(&w, bytes_of_text(DUMP_MAGIC));
    writer_fixed(&w, header->version, 4);
    writer_fixed(&w, header->flags, 4);
    writer_fixed(&w, header->run_id, 8);
    writer_fixed(&w, header->file_id, 8);
    writer_fixed(&w, header->start_realtime_ns, 8);
    writer_fixed(&w, header->start_monotonic_ns, 8);
    writer_fixed(&w, header->end_realtime_ns, 8);
    writer_fixed(&w, header->first_pid, 4);
    writer_fixed(&w, header->sequence, 4);
    writer_fixed(&w, 0, 4);
    writer_fixed(&w, checksum_of(ret, DUMP_CHECKED_SIZE), 4);
    writer_fixed(&w, header->control, 8);
}

enum dump_header_status dump_header_decode(struct bytes bytes, struct dump_header *ret)
{
    *ret = (struct dump_header){0};
    size_t magic_size = bytes.size < DUMP_MAGIC_SIZE ? bytes.size : DUMP_MAGIC_SIZE;
    if (magic_size && memcmp(bytes.data, DUMP_MAGIC, magic_size) != 0)
        return DUMP_HEADER_FOREIGN;

    struct cursor c = cursor_over(bytes);
    cursor_take(&c, DUMP_MAGIC_SIZE);
    ret->version = (uint32_t)cursor_fixed(&c, 4);
    if (ret->version > DUMP_VERSION)
        return DUMP_HEADER_NEWER;
    ret->flags = (uint32_t)cursor_fixed(&c, 4);
    ret->run_id = cursor_fixed(&c, 8);
    ret->file_id = cursor_fixed(&c, 8);
    ret->start_realtime_ns = cursor_fixed(&c, 8);
    ret->start_monotonic_ns = cursor_fixed(&c, 8);
    ret->end_realtime_ns = cursor_fixed(&c, 8);
    ret->first_pid = (uint32_t)cursor_fixed(&c, 4);
    ret->sequence = (uint32_t)cursor_fixed(&c, 4);
    cursor_take(&c, 4);
    uint64_t checksum = cursor_fixed(&c, 4);
    ret->control = cursor_fixed(&c, 8);
    if (c.failed)
        return DUMP_HEADER_CUT;
    return checksum == checksum_of(bytes.data, DUMP_CHECKED_SIZE) ? DUMP_HEADER_VALID
                                                                  : DUMP_HEADER_DAMAGED;
}

void chunk_seal(uint8_t *chunk, uint32_t payload_size, uint64_t image_id)
{
    struct writer w = {.data = chunk, .size = CHUNK_HEADER_SIZE};
    writer_append(&w, bytes_of_text(CHUNK_MAGIC));
    writer_fixed(&w, payload_size, 4);
    writer_fixed(&w, image_id, 8);
    writer_fixed(&w, checksum_of(chunk + CHUNK_HEADER_SIZE, payload_size), 4);
    writer_fixed(&w, checksum_of(chunk, CHUNK_CHECKED_SIZE), 4);
}

bool chunk_header_decode(const uint8_t bytes[CHUNK_HEADER_SIZE], struct chunk_header *ret)
{
    if (memcmp(bytes, CHUNK_MAGIC, CHUNK_MAGIC_SIZE) != 0)
        return false;
    struct cursor c = {.data = bytes, .size = CHUNK_HEADER_SIZE, .offset = CHUNK_MAGIC_SIZE};
    ret->payload_size = (uint32_t)cursor_fixed(&c, 4);
    ret->image_id = cursor_fixed(&c, 8);
    ret->payload_checksum = (uint32_t)cursor_fixed(&c, 4);
    return cursor_fixed(&c, 4) == checksum_of(bytes, CHUNK_CHECKED_SIZE) &&
           ret->payload_size <= CHUNK_MAX_PAYLOAD;
}
