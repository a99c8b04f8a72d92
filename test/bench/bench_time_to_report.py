"""From a fresh recording of python3 to a report with inlined frames, beside perf and pprof."""

import contextlib
import statistics
import subprocess

from harness import SAMPLER, run, start
from measure import Row, benchmark, wall_seconds
from profilers import compare, with_agent, with_gperftools, with_perf
from programs import python_script

PYTHON = "/usr/bin/python3"
# perf report can take minutes. Cutting it off only flatters it.
PATIENCE_SECONDS = 20


def record_with_each(cpu_seconds):
    script = f"import time\nwhile time.process_time() < {cpu_seconds}: exec({python_script(10)!r})"
    with contextlib.ExitStack() as stack:
        recorders = [
            stack.enter_context(start(under([PYTHON, "-c", script]), stdout=subprocess.DEVNULL))
            for under in (with_agent, with_gperftools, with_perf)
        ]
        for recorder in recorders:
            _, stderr = recorder.communicate()
            assert recorder.returncode == 0, stderr


def seconds_or_patience(command):
    cut_off = ["sh", "-c", f'timeout {PATIENCE_SECONDS} "$@" || [ $? = 124 ]', "sh"]
    return wall_seconds(cut_off + command)


def report_rows(cpu_seconds, at_most):
    record_with_each(cpu_seconds)
    binary = run(["realpath", PYTHON]).stdout.strip()
    commands = {
        "ours": [SAMPLER, "report"],
        "google-pprof": ["google-pprof", "--text", binary, "gperftools.prof"],
    }
    times = compare(seconds_or_patience, rounds=3, **commands)
    times["perf report"] = [seconds_or_patience(["perf", "report", "--stdio", "--inline"])]

    figure = f"Dump to report, {cpu_seconds} s run"
    quicker, slower = sorted(times.keys() - {"ours"}, key=lambda n: statistics.median(times[n]))
    yield Row(figure, "s", times["ours"], quicker, times[quicker], at_most=at_most)
    cut_off = ", cut off" if min(times[slower]) >= PATIENCE_SECONDS else ""
    yield Row(figure, "s", times["ours"], slower + cut_off, times[slower])


@benchmark
def report_short_run():
    yield from report_rows(1, at_most=1)


@benchmark
def report_long_run():
    yield from report_rows(60, at_most=0.2)
