"""`sampler symbolize` against llvm-symbolizer, on a large optimized binary with DWARF."""

import sys
from pathlib import Path

from harness import SAMPLER
from measure import Row, alternate, benchmark, resources
from symbolizing import as_input, random_code_addresses, symbolize as chains_of

COUNT = 20000


def usage_of(*command):
    with open("addresses") as addresses:
        return resources(command, stdin=addresses)


@benchmark
def symbolize():
    python = Path(sys.executable).resolve()
    addresses = random_code_addresses(python, COUNT)
    chains, _ = chains_of(python, addresses[:100])
    assert any(len(chain) > 1 for chain in chains), f"install the debug info of {python}"
    Path("addresses").write_text(as_input(addresses))
    usages = alternate(
        ours=lambda: usage_of(SAMPLER, "symbolize", "-e", python),
        theirs=lambda: usage_of("llvm-symbolizer", "-a", "-f", "-i", "-C", "-e", python),
    )
    for figure, unit, field, limit in (
        ("", "s", "wall_seconds", 0.25),
        (", peak memory", "MB", "peak_megabytes", 1),
    ):
        ours, theirs = ([getattr(usage, field) for usage in usages[who]] for who in usages)
        title = f"Symbolizing {COUNT:,} addresses of {python.name}{figure}"
        yield Row(title, unit, ours, "llvm-symbolizer", theirs, at_most=limit)
