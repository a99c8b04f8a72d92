"""Reads and writes the record in which `sampler record` says how its command ended."""

import struct
from collections import namedtuple
from pathlib import Path

from dumpwriter import CHUNK_HEADER_SIZE, HEADER_SIZE, MONOTONIC_ORIGIN, chunk, record

COMMAND = 11
Command = namedtuple("Command", "timestamp elapsed_ns user_ns system_ns wait_status")


def command_chunk(elapsed_ns, cpu_ns, wait_status=0):
    numbers = Command(MONOTONIC_ORIGIN + elapsed_ns, elapsed_ns, cpu_ns, 0, wait_status)
    return chunk(0, record(COMMAND, numbers))


def _numbers(data):
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            yield value
            value = shift = 0


def command_records(path):
    data, found = Path(path).read_bytes(), []
    while data:
        if data.startswith(b"\x89SMPLR"):
            data = data[HEADER_SIZE:]
            continue
        size, image = struct.unpack("<IQ", data[4:16])
        payload, data = data[CHUNK_HEADER_SIZE:][:size], data[CHUNK_HEADER_SIZE:][size:]
        if image == 0 and payload[0] == COMMAND:
            found.append(Command(*list(_numbers(payload))[3:]))
    return found
