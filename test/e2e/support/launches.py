"""Reads a dump's launch records. It follows docs/format.md, and shares no code with `sampler`."""

import io
import struct
from collections import namedtuple
from pathlib import Path

from dumpwriter import CHUNK_HEADER_SIZE, HEADER_SIZE

LAUNCH = 10
OBSTACLES = [None, "static", "foreign", "privileged", "no-preload", "other-run"]

Launch = namedtuple("Launch", "pid obstacle path")


def _number(stream):
    value = shift = 0
    while (byte := stream.read(1)[0]) & 0x80:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
    return value | byte << shift


def _records(path):
    dump = io.BytesIO(Path(path).read_bytes()[HEADER_SIZE:])
    while header := dump.read(CHUNK_HEADER_SIZE):
        (size,) = struct.unpack_from("<I", header, 4)
        payload = io.BytesIO(dump.read(size))
        while payload.tell() < size:
            yield _number(payload), io.BytesIO(payload.read(_number(payload)))


def read_launches(path="sampler.data"):
    """In the order of their times."""
    timed = []
    for kind, body in _records(path):
        if kind == LAUNCH:
            timestamp, pid, obstacle, *_ = [_number(body) for _ in range(_number(body))]
            name = body.read(_number(body)).decode()
            timed.append((timestamp, Launch(pid, OBSTACLES[obstacle], name)))
    return [launch for _, launch in sorted(timed)]
