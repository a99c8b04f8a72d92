"""Starts the programs of test/programs/attach, attaches to them, and sees them unharmed."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

from harness import (
    IS_ROOT,
    ROOT,
    SAMPLER,
    TIMEOUT,
    Dump,
    compile_program,
    sampler,
    start,
    wait_until,
)

WATCHER = "sampler-attach"
TICK_SIGNAL_BIT = 1 << 32


def program(name, *flags):
    return compile_program(f"attach/{name}.c", "-march=native", *flags)


def plugin():
    return compile_program(ROOT / "test/hosts/support/plugin.c", "-shared", "-fPIC")


def may_trace_any_process():
    """Of the same user. The subjects say that anyone may trace them, but real programs do not."""
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    return not scope.exists() or int(scope.read_text()) < (3 if IS_ROOT else 1)


def status_field(pid, name):
    return re.search(rf"^{name}:\s*(.*)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]


def thread_names(pid):
    names = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):
            names.append((task / "comm").read_text().strip())
    return names


def timer_count(pid):
    return Path(f"/proc/{pid}/timers").read_text().count("ID:")


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def mappings(pid):
    """Yields (start, end, permissions, path)."""
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, permissions, _, _, _, *path = line.split(maxsplit=5)
        yield (*(int(bound, 16) for bound in span.split("-")), permissions, "".join(path))


def redirected_calls(pid):
    """The files whose symbols or bindings lead into the agent's code."""
    found, mapped = set(), list(mappings(pid))
    agent = [range(a, b) for a, b, modes, path in mapped if "libsampler" in path and "x" in modes]
    bases = {path: start for start, _, _, path in reversed(mapped)}
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for first, end, modes, path in mapped:
            is_table = modes == "r--p" or (modes == "rw-p" and "libc.so" not in path)
            if not agent or not is_table or not path.startswith("/") or "libsampler" in path:
                continue
            size = min(end - first, 1 << 18)
            code = range(agent[0].start - bases[path], agent[0].stop - bases[path])
            words = memoryview(os.pread(memory.fileno(), size, first)).cast("q")
            if any(word in agent[0] or (word < 0 and word in code) for word in set(words)):
                found.add(path)
    return found


def assert_detached(pid):
    assert WATCHER not in thread_names(pid)
    assert timer_count(pid) == 0
    assert status_field(pid, "TracerPid") == "0"


class Subject:
    def __init__(self, process, pid=None):
        self.process, self.pid = process, pid or process.pid
        self.await_ready()

    def await_ready(self):
        assert self.process.stdout.readline() == "ready\n", self.process.communicate(timeout=5)

    def tell(self, word, awaits=True):
        self.process.stdin.write(f"{word}\n")
        self.process.stdin.flush()
        if awaits:
            self.await_ready()

    def assert_alive(self):
        assert self.process.poll() is None, (self.process.returncode, self.process.stderr.read())

    def assert_going(self):
        def has_moved():
            self.assert_alive()
            return Path("progress").read_bytes() != before

        before = Path("progress").read_bytes()
        wait_until(has_moved, timeout=20)

    def traces(self):
        """What must be the same after a recording as before it."""
        return {
            "threads": sorted(thread_names(self.pid)),
            "descriptors": sorted(os.listdir(f"/proc/{self.pid}/fd")),
            "timers": timer_count(self.pid),
            "handlers": int(status_field(self.pid, "SigCgt"), 16) & ~TICK_SIGNAL_BIT,
            "redirected": redirected_calls(self.pid),
        }

    def record(self, *options, duration="20ms", **keywords):
        """Returns the Dump, with the result."""
        result = sampler("record", "-p", self.pid, "--duration", duration, *options, **keywords)
        return Dump(result=result)

    def refusal(self, *options, **keywords):
        result = sampler("record", "-p", self.pid, *options, status=125, **keywords)
        self.assert_alive()
        assert not Path("sampler.data").exists()
        return result.stderr


@contextlib.contextmanager
def subject(name, *arguments, flags=(), prefix=(), **options):
    command = [*prefix, program(name, *flags), *arguments]
    with start(command, stdin=subprocess.PIPE, **options) as process:
        yield Subject(process)


def obedient(threads=1, **options):
    return subject("obedient", "serve", threads, **options)


@contextlib.contextmanager
def recording(pid, *options, **keywords):
    """Yields the Popen of `record -p` once it has attached. Afterwards it is ended as by Ctrl-C."""
    with start([SAMPLER, "record", "-p", pid, "--log", "debug", *options], **keywords) as recorder:
        while "attached" not in (line := recorder.stderr.readline()):
            assert "warning" in line, line
        for each in str(pid).replace(",", " ").split():
            await_timers(each)
        yield recorder
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(TIMEOUT) == 0, recorder.stderr.read()


def await_timers(pid):
    return wait_until(lambda: timer_count(pid), timeout=20)


def report(*options):
    return " ".join(sampler("report", *options).stdout.split())
