"""Report time should grow linearly with samples and beat release 1.0's, and its memory not grow."""

import struct
from pathlib import Path

from dumpwriter import CHUNK_HEADER_SIZE, HEADER_SIZE
from harness import ROOT, SAMPLER, Dump, profile, run
from measure import Row, alternate, benchmark, resources, wall_seconds

RELEASE_1_0 = "d4a388b57a15e2df8513189d0d9b4034ca42c783"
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
        ours, theirs = ([getattr(one, field) for one in usage[size]] for size in ("large", "small"))
        yield Row(f"{figure}, 10 million samples", unit, ours, "1 million", theirs, at_most=limit)


@benchmark
def report_against_release():
    """Needs the repository's history. The dump is the release's, so that both read all of it."""
    run(["git", "-C", ROOT, "archive", "--output", Path("release.tar").resolve(), RELEASE_1_0])
    run(["tar", "-xf", "release.tar"])
    run(["make", "-j2"], timeout=600)
    settings = {"LD_PRELOAD": Path("build/libsampler.so").resolve(), "SAMPLER_FREQUENCY": 4000}
    run(["/usr/bin/python3", "-c", WORKLOAD], env=settings)
    large = repeated(Dump(), 10_000_000)
    times = alternate(
        ours=lambda: wall_seconds([SAMPLER, "report", large]),
        theirs=lambda: wall_seconds(["build/sampler", "report", large]),
    )
    figure = "Report time, 10 million samples of release 1.0"
    yield Row(figure, "s", times["ours"], "release 1.0", times["theirs"], at_most=0.333)
