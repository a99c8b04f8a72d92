"""What a benchmark is made of. One goes in bench_<topic>.py and starts in an empty directory:

    @benchmark
    def sorting():
        times = alternate(ours=lambda: wall_seconds([...]), sort=lambda: wall_seconds([...]))
        yield Row("Sorting a million lines", "s", times["ours"], "sort", times["sort"], at_most=1)
"""

import os
import statistics
import subprocess
import tempfile
import time
from collections import namedtuple

from harness import start

BENCHMARKS = {}

Usage = namedtuple("Usage", "wall_seconds cpu_seconds peak_megabytes")


def benchmark(function):
    """Registers a generator of Rows under the function's name."""
    BENCHMARKS[function.__name__] = function
    return function


class Row:
    """Repeated readings of one figure, and optionally a reference to compare them with.

    `at_most` and `at_least` bound the ratio of ours to the reference; without a reference, they
    bound our median itself.
    """

    def __init__(self, figure, unit, ours, against=None, theirs=None, at_most=None, at_least=None):
        self.figure, self.unit, self.against = figure, unit, against
        self.ours, self.theirs = _as_list(ours), _as_list(theirs)
        self.at_most, self.at_least = at_most, at_least

    def ratio(self):
        if not self.theirs or statistics.median(self.theirs) == 0:
            return None
        # Readings of one round ran side by side, so their ratio cancels the machine's drift.
        if len(self.ours) == len(self.theirs) and min(self.theirs) > 0:
            return statistics.median(a / b for a, b in zip(self.ours, self.theirs))
        return statistics.median(self.ours) / statistics.median(self.theirs)

    def is_met(self):
        value = self.ratio() if self.theirs else statistics.median(self.ours)
        if self.at_most is not None:
            return value <= self.at_most
        return None if self.at_least is None else value >= self.at_least


def _as_list(readings):
    return [readings] if isinstance(readings, (int, float)) else readings and list(readings)


def alternate(rounds=5, warm_up=True, **contenders):
    """Calls the contenders in turn, rotating who goes first; returns their readings by name."""
    names = list(contenders)
    readings = {name: [] for name in names}
    for name in names if warm_up else []:
        contenders[name]()
    for turn in range(rounds):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            readings[name].append(contenders[name]())
    return readings


def resources(command, **options):
    """Runs `command` with its output discarded, and returns its Usage. Options are start()'s."""
    with tempfile.TemporaryFile() as errors, tempfile.NamedTemporaryFile() as peak:
        # A child's peak memory starts from its parent's, so the parent must be a small one.
        command = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *command]
        began = time.perf_counter()
        with start(command, **{"stdout": subprocess.DEVNULL, "stderr": errors, **options}) as child:
            _, status, used = os.wait4(child.pid, 0)
            elapsed = time.perf_counter() - began
            child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        assert status == 0, f"{child.args} ended with {child.returncode}: {errors.read()[-2000:]}"
        return Usage(elapsed, used.ru_utime + used.ru_stime, int(peak.read()) / 1024)


def wall_seconds(command, **options):
    return resources(command, **options).wall_seconds
