"""What attaching to a running process costs it, then and afterwards."""

import contextlib
import os
import struct
import subprocess
import time
from pathlib import Path

from harness import compile_program, run, sampler, start
from hosts import ALL_EVENTS
from measure import Row, alternate, benchmark
from subjects import subject


def longest_pause(attach):
    """In a new process, so the agent has to be loaded."""

    def longest_so_far():
        process.stdin.write(".")
        process.stdin.flush()
        return float(process.stdout.readline())

    with start([compile_program("bench/pauses.c")], stdin=subprocess.PIPE) as process:
        longest_so_far()
        attach(process.pid)
        return longest_so_far()


def record(*options):
    return lambda pid: sampler("record", "-p", pid, "--duration", "50ms", "--no-pack", *options)


def gdb(pid):
    run(["gdb", "--batch", "--nx", "-iex", "set debuginfod enabled off", "-p", pid])


@benchmark
def attach_pause():
    pauses = alternate(
        rounds=15,
        cpu=lambda: longest_pause(record()),
        all=lambda: longest_pause(record("--events", ALL_EVENTS)),
        gdb=lambda: longest_pause(gdb),
    )
    for name, events in ("cpu", "`cpu`"), ("all", "all events"):
        figure = f"Longest pause while attaching and detaching, with {events}"
        yield Row(figure, "ms", pauses[name], "`gdb -p`", pauses["gdb"], at_most=0.1)


def nanoseconds_per_round(was_attached):
    def rounds():
        return struct.unpack("Q", Path("progress").read_bytes())[0]

    with contextlib.suppress(FileNotFoundError):
        os.unlink("progress")
    with subject("busy", "allocate", 1) as target:
        if was_attached:
            target.record("--events", ALL_EVENTS, "--no-pack")
        began, before = time.perf_counter_ns(), rounds()
        time.sleep(0.5)
        return (time.perf_counter_ns() - began) / (rounds() - before)


@benchmark
def after_detaching():
    times = alternate(
        rounds=15,
        after=lambda: nanoseconds_per_round(True),
        never=lambda: nanoseconds_per_round(False),
    )
    figure = "`malloc` and `free` after detaching"
    yield Row(figure, "ns", times["after"], "never attached", times["never"], at_most=1.02)
