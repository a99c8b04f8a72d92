"""What profiling Python costs, beside py-spy and memray."""

import json
import os
import subprocess
from functools import partial

from harness import PROGRAMS, ROOT, WORKLOADS, Dump, run, share_tolerance
from measure import Row, alternate, benchmark
from profilers import DEFAULT_HZ, bare, compare, printed_number, with_agent
from slices import cpu_seconds, in_slices

ROUNDS = 11
LOOPS = PROGRAMS / "python/loops.py"
TITLES = {
    "calls": "Python, calls",
    "deep": "Python, calls 100 frames deep",
    "objects": "Python, small objects",
}


def peers_folder():
    """One environment has the interpreter and both peers, since memray is a module of it."""
    command = [ROOT / "scripts/conda-environment", "peers", "python=3.13", "py-spy", "memray"]
    return subprocess.check_output(command, text=True).strip() + "/bin"


def slowdown_rows(loop, python, label):
    command = [python, LOOPS, loop]
    cpu, alloc = with_agent(command), with_agent(command, events="alloc")
    times = in_slices(cpu_seconds, ROUNDS, bare=bare(command), cpu=cpu, alloc=alloc)
    for event, limit in ("cpu", 1.03), ("alloc", 1.10):
        figure = f"{TITLES[loop]}, {label}, with `{event}`"
        yield Row(figure, "s", times[event], "no agent", times["bare"], at_most=limit)


@benchmark
def python_slowdown():
    for loop in TITLES:
        yield from slowdown_rows(loop, "/usr/bin/python3", "the system's")
        yield from slowdown_rows(loop, f"{peers_folder()}/python3", "3.13")


@benchmark
def python_peers():
    """By the script's own elapsed time, since py-spy stops it and spends its own CPU time."""
    folder = peers_folder()
    spy = [f"{folder}/py-spy", "record", "--native", "--rate", DEFAULT_HZ, "-o", "spy.svg", "--"]
    memray = [f"{folder}/python3", *"-m memray run -qf --native -o memray.bin".split()]
    for loop, event, peer, prefix in (
        ("calls", "cpu", "py-spy --native", [*spy, f"{folder}/python3"]),
        ("objects", "alloc", "memray --native", memray),
        ("objects", "alloc", "memray, small objects too", [*memray, "--trace-python-allocators"]),
    ):
        ours = with_agent([f"{folder}/python3", LOOPS, loop], events=event)
        # py-spy may fail to reap the script once it has ended.
        times = compare(
            partial(printed_number, status=None), 3, ours=ours, peer=[*prefix, LOOPS, loop]
        )
        figure = f"{TITLES[loop]}, 3.13, with `{event}`"
        yield Row(figure, "s", times["ours"], peer, times["peer"], at_most=1)


@benchmark
def python_dump_size():
    def size(loop):
        run(with_agent(["/usr/bin/python3", LOOPS, loop], frequency=999))
        return os.path.getsize("sampler.data") / Dump().info()["samples"]

    for loop, title in TITLES.items():
        sizes = alternate(3, warm_up=False, ours=partial(size, loop))
        yield Row(f"Dump per sample at 999 Hz, {title}", "bytes", sizes["ours"], at_most=40)


@benchmark
def python_shares():
    command = with_agent(["/usr/bin/python3", WORKLOADS / "python_truth.py", 10])
    truth, folded = json.loads(run(command).stdout), Dump().folded()
    samples, errors = Dump().info()["samples"], []
    weights = {part: folded.weight(f"{part} (python_truth.py)") for part in truth}
    for part, seconds in truth.items():
        share = seconds / sum(truth.values())
        error = abs(weights[part] / sum(weights.values()) - share)
        errors.append(error / share_tolerance(share, samples, sigmas=1))
    yield Row("Python, the worst of four shares", "standard errors", max(errors), at_most=3)
