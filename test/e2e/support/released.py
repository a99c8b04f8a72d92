"""Usage: released.py DUMP. Notes down what `sampler` makes of a dump in test/released."""

import json
import sys
from pathlib import Path

from harness import Dump, sampler

COUNTS = """format_version processes threads samples lost_samples truncated_samples broken_samples
    sampled_cpu_ns actual_cpu_ns requested_hz effective_hz damaged_chunks""".split()
# These come from the binaries, which a machine may happen to have for an unpacked dump.
SYMBOLIZED = {"frames"}


def expectations_of(dump):
    return dump.with_suffix(".expected.json")


def reading_of(path):
    dump = Dump(path)
    info = dump.info()
    samples = [json.loads(line) for line in sampler("dump", "--frees", path).stdout.splitlines()]
    events = info["events"] + ["live"] * ("alloc" in info["events"])
    folded = {event: dump.folded("--event", event) for event in events}
    reading = {
        "info": {key: info[key] for key in COUNTS},
        "totals": {event: folded[event].weight() for event in events},
        "samples": [{k: v for k, v in s.items() if k not in SYMBOLIZED} for s in samples],
    }
    if "unpacked" not in path.name:
        reading["folded"] = {
            event: {";".join(stack): value for stack, value in folded[event].items()}
            for event in events
        }
    return reading


if __name__ == "__main__":
    path = Path(sys.argv[1])
    reading = reading_of(path)
    samples = ",\n".join(json.dumps(sample) for sample in reading.pop("samples"))
    rest = json.dumps(reading, indent=1).removesuffix("\n}")
    expectations_of(path).write_text(f'{rest},\n "samples": [\n{samples}\n]\n}}\n')
