"""Scripts a host: test/programs/agent/actor.c explains the words."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

from harness import TIMEOUT, WORKLOADS, agent_environment, compile_program, run, start

MS = 1000  # in folded output
# A sample can carry up to one tick of the work before it, and a kernel may tick at only 100 Hz.
SLACK = 25 * MS


def actor(script=""):
    """The command for `script`, in which SELF stands for the actor's own path."""
    program = compile_program("agent/actor.c")
    return [program, *(program if word == "SELF" else word for word in script.split())]


@contextlib.contextmanager
def paused_actor(script, **settings):
    """Yields a profiled actor that has reached its first `pause`."""
    with start(actor(script), agent_environment(**settings), stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "paused\n"
        yield process


def go_on(process):
    """Lets a paused actor run to its next `pause`."""
    process.stdin.write("\n")
    process.stdin.flush()
    assert process.stdout.readline() == "paused\n"


def finish(process):
    """Lets a paused actor run to its end, which must be a success; returns its lines of stderr."""
    _, stderr = process.communicate("\n", TIMEOUT)
    assert process.returncode == 0, stderr
    return stderr.splitlines()


def perf_is_allowed(unprivileged=False):
    probe = [compile_program(WORKLOADS / "stolen.c"), "perf", "100"]
    return run(probe, status=None, unprivileged=unprivileged).returncode == 0


def footprint(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return {
        "resident_kb": int(re.search(r"RssAnon:\s*(\d+)", status)[1]),
        "mappings": len(Path(f"/proc/{pid}/maps").read_text().splitlines()),
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
        "timers": Path(f"/proc/{pid}/timers").read_text().count("ID:"),
    }
