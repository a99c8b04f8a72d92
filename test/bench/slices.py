"""Compares programs more finely than a shared machine's drift allows between whole runs.

All contenders start together on one CPU, and are let run in turn for a slice of time each. So they
meet the same machine, and each has the caches to itself for nearly all of its slice.
"""

import contextlib
import os
import signal
import tempfile
import time
from collections import namedtuple
from pathlib import Path

from harness import start

SLICE_SECONDS = 0.02
POLLS = 100

Outcome = namedtuple("Outcome", "cpu_seconds stdout")


def _use_one_cpu():
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def _try_to_stop(child):
    os.killpg(child.pid, signal.SIGSTOP)
    for _ in range(POLLS):
        time.sleep(SLICE_SECONDS / POLLS)
        pid, status, usage = os.wait4(child.pid, os.WUNTRACED | os.WNOHANG)
        if pid:
            return status, usage
    return None


def _stop(child):
    """Returns its CPU time if it has ended instead."""
    while not (outcome := _try_to_stop(child)):
        # A parent in vfork cannot stop until its child, now stopped, has gone on to its exec.
        os.killpg(child.pid, signal.SIGCONT)
        time.sleep(SLICE_SECONDS / POLLS)
    status, usage = outcome
    if os.WIFSTOPPED(status):
        return None
    child.returncode = os.waitstatus_to_exitcode(status)
    assert status == 0, f"{child.args} ended with {child.returncode}: {child.stderr.read()}"
    return usage.ru_utime + usage.ru_stime


def _run_once(commands, env):
    outcomes, running = {}, {}
    with contextlib.ExitStack() as stack:
        for name, command in commands.items():
            place = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=".")))
            output = stack.enter_context(open(place / "stdout", "w+b"))
            # The shell waits, stopped, for its first slice.
            waiting = ["sh", "-c", 'kill -STOP $$; exec "$@"', "sh", *command]
            options = {"cwd": place, "stdout": output, "preexec_fn": _use_one_cpu}
            child = stack.enter_context(start(waiting, env, **options))
            os.waitpid(child.pid, os.WUNTRACED)
            running[name] = child, output
        while running:
            for name, (child, output) in list(running.items()):
                os.killpg(child.pid, signal.SIGCONT)
                time.sleep(SLICE_SECONDS)
                if (seconds := _stop(child)) is not None:
                    output.seek(0)
                    outcomes[name] = Outcome(seconds, output.read())
                    del running[name]
    return outcomes


def in_slices(read, rounds, env=None, **commands):
    """Returns read(outcome) of every round, by name. Each command gets an empty directory."""
    names = list(commands)
    readings = {name: [] for name in names}
    for turn in range(rounds):
        first = turn % len(names)
        order = {name: commands[name] for name in names[first:] + names[:first]}
        for name, outcome in _run_once(order, env).items():
            readings[name].append(read(outcome))
    return readings


def cpu_seconds(outcome):
    return outcome.cpu_seconds


def first_number(outcome):
    return float(outcome.stdout.split()[0])
