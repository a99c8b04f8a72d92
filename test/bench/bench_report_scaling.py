"""Report time should grow linearly with samples, and its memory not at all."""

import struct
from pathlib import Path

from dumpwriter import CHUNK_HEADER_SIZE, HEADER_SIZE
from harness import SAMPLER, profile
from measure import Row, alternate, benchmark, resources

# Compiling Python gives deep stacks, and many different ones.
WORKLOAD = """
import argparse, ast, time
source = open(argparse.__file__).read()
while time.process_time() < 3:
    compile(ast.unparse(ast.parse(source)), "", "exec")
"""


def repeated(dump, samples):
    """A dump of about so many samples: the chunks of a real one, over and over."""
    data, recorded = dump.path.read_bytes(), dump.info()["samples"]
    # The first chunk begins the process, and the last ends it.
    offsets = [HEADER_SIZE]
    while offsets[-1] < len(data):
        (size,) = struct.unpack_from("<I", data, offsets[-1] + 4)
        offsets.append(offsets[-1] + CHUNK_HEADER_SIZE + size)
    path = Path(f"{samples}.data")
    with path.open("wb") as out:
        out.write(data[: offsets[1]])
        for _ in range(round(samples / recorded)):
            out.write(data[offsets[1] : offsets[-2]])
        out.write(data[offsets[-2] :])
    return path


@benchmark
def report_scaling():
    dump = profile(["/usr/bin/python3", "-c", WORKLOAD], frequency=4000)
    small, large = repeated(dump, 1_000_000), repeated(dump, 10_000_000)
    usage = alternate(
        rounds=3,
        small=lambda: resources([SAMPLER, "report", small]),
        large=lambda: resources([SAMPLER, "report", large]),
    )
    for figure, unit, field, limit in (
        ("Report time", "s", "wall_seconds", 11),
        ("Report memory", "MB", "peak_megabytes", 1.1),
    ):
        ours, theirs = ([getattr(run, field) for run in usage[size]] for size in ("large", "small"))
        yield Row(f"{figure}, 10 million samples", unit, ours, "1 million", theirs, at_most=limit)
