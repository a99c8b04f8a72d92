"""With ten times the files, processes, threads, modules, stacks or runs, each command should take
at most about ten times as long. Its memory should grow only where its answer does."""

import shutil
from functools import partial
from pathlib import Path

import scaled_dumps
from harness import SAMPLER
from measure import Row, alternate, benchmark, resources

ROUNDS = 3
# Above 10, for sorting and for tables that outgrow the CPU's caches. Quadratic would be 100.
LINEAR = 13
# The processes and threads themselves take some memory.
SAME_ANSWER = 1.5


def run_command(command, name):
    words = command.split()
    if command == "pack":  # in place, so each round needs a dump that is not packed yet
        shutil.rmtree("copy", ignore_errors=True)
        name = shutil.copytree(Path(name).parent, Path("copy"), symlinks=True) / Path(name).name
    return resources([SAMPLER, *words, *[name] * (2 if command == "diff" else 1)])


def scale(make, usual, commands, what=None, memory_limit=None):
    what = what or make.__name__
    few, many = (make(f"{make.__name__}-{count}", count) for count in (usual, 10 * usual))
    for command in commands:
        run = partial(run_command, command)
        usage = alternate(ROUNDS, warm_up=False, few=partial(run, few), many=partial(run, many))
        figures = [("CPU time", "s", "cpu_seconds", LINEAR)]
        if command == "report":
            figures.append(("memory", "MB", "peak_megabytes", memory_limit))
        for figure, unit, field, limit in figures:
            ours, theirs = ([getattr(u, field) for u in usage[size]] for size in ("many", "few"))
            title = f"`{command.split()[0]}` of {10 * usual:,} {what}: {figure}"
            yield Row(title, unit, ours, f"{usual:,}", theirs, at_most=limit)


EXPORT = "export --format pprof -o profile.pb.gz"


@benchmark
def scaling_files():
    yield from scale(scaled_dumps.files, 500, ["report", "info --json", "pack", "top"])


@benchmark
def scaling_processes():
    what = "processes with the same stacks"
    yield from scale(scaled_dumps.processes, 30, ["report", EXPORT, "pack"], what, SAME_ANSWER)


@benchmark
def scaling_threads():
    what = "threads with the same stacks"
    yield from scale(scaled_dumps.threads, 30, ["report", EXPORT], what, SAME_ANSWER)


@benchmark
def scaling_modules():
    yield from scale(scaled_dumps.modules, 200, ["report", "pack", "diff"])


@benchmark
def scaling_stacks():
    yield from scale(scaled_dumps.stacks, 5000, ["report", EXPORT, "diff"])


@benchmark
def scaling_runs():
    yield from scale(scaled_dumps.runs, 20, ["report", "diff"], "appended runs")
