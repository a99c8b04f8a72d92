"""CPython's own regression tests give the same results under the agent, at its most intrusive."""

import re
import sys

import pytest

from harness import agent_environment, run, Dump

# Frames and their tricks, signals, threads, processes, memory and I/O.
GROUPS = [
    "frame generators coroutines sys_settrace sys_setprofile code exceptions traceback",
    "gc weakref tracemalloc finalization ctypes mmap dict unicode json re zlib",
    "thread threading_local threadsignals queue fork1 wait4 select poll epoll os posix",
    "asyncio.test_tasks asyncio.test_locks contextlib_async context importlib",
]


def outcomes(group, env):
    command = [sys.executable, "-m", "test", "-v", *(f"test_{name}" for name in group.split())]
    output = run(command, status=None, env=env, timeout=900).stdout
    failed = re.findall(r"^(?:FAIL|ERROR): (.*)$", output, re.M)
    return re.findall(r"^Ran (\d+) tests?", output, re.M), failed


@pytest.mark.full
@pytest.mark.parametrize("group", GROUPS, ids=lambda group: group.split()[0])
def test_the_results_are_unchanged(group):
    settings = {"events": "cpu,wall,alloc,lock", "frequency": 10000, "output": Dump().path}
    counts, failed = outcomes(group, agent_environment(**settings))
    assert len(counts) == len(group.split()) and sum(map(int, counts)) > 300
    assert (counts, failed) == outcomes(group, {})
    info = Dump().info()
    assert info["samples"] > 1000 and info["dropped_frames"] < info["samples"] / 1000
