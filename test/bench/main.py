"""Runs the benchmarks of bench_*.py and prints their rows as a Markdown table."""

import importlib
import os
import platform
import re
import statistics
import sys
import tempfile
import time
import traceback
from pathlib import Path

from measure import BENCHMARKS

COLUMNS = ["Figure", "Sampler", "Against", "Its figure", "Ratio", "Target", "Met"]


def describe_machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    tick_hz = round(1 / time.clock_getres(6))  # CLOCK_MONOTONIC_COARSE
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} CPUs, "
        f"Linux {platform.release()} with a {tick_hz} Hz tick, {' '.join(platform.libc_ver())}. "
        "Medians of alternating runs, ± their median absolute deviation."
    )


def number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def summarize(readings, unit):
    if not readings:
        return ""
    median = statistics.median(readings)
    text = f"{number(median)} {unit}".strip()
    if len(readings) == 1 or median == 0:
        return text
    deviation = statistics.median(abs(reading - median) for reading in readings)
    return f"{text} ±{deviation / abs(median):.1%}"


def cells(row):
    unit = "" if row.theirs else row.unit
    bounds = [("≤", row.at_most), ("≥", row.at_least)]
    return [
        row.figure,
        summarize(row.ours, row.unit),
        row.against or "",
        summarize(row.theirs, row.unit),
        f"{row.ratio():.3f}" if row.ratio() is not None else "",
        "".join(f"{sign} {bound:g} {unit}".strip() for sign, bound in bounds if bound is not None),
        {True: "yes", False: "**no**", None: ""}[row.is_met()],
    ]


def print_line(texts):
    print("| " + " | ".join(texts) + " |", flush=True)


def run_benchmark(name):
    """Returns whether it ran to its end. A missed target is a result, not a failure."""
    with tempfile.TemporaryDirectory(prefix="sampler-bench-") as directory:
        os.chdir(directory)
        try:
            for row in BENCHMARKS[name]():
                print_line(cells(row))
            return True
        except Exception:
            print(f"bench: {name} failed\n{traceback.format_exc()}", file=sys.stderr)
            return False
        finally:
            os.chdir("/")


def main(names):
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        importlib.import_module(path.stem)
    if names == ["--list"]:
        print("\n".join(BENCHMARKS))
        return 0
    unknown = [name for name in names if name not in BENCHMARKS]
    if unknown:
        print(f"bench: no {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}", file=sys.stderr)
        return 2

    print(describe_machine(), end="\n\n")
    print_line(COLUMNS)
    print_line(["---"] * len(COLUMNS))
    return 0 if all([run_benchmark(name) for name in names or BENCHMARKS]) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
