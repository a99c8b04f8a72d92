"""Counts the work of a command by its system calls, which no load on the machine changes."""

import re
from collections import namedtuple
from pathlib import Path

Call = namedtuple("Call", "name arguments result")

# LeakSanitizer cannot work under a tracer.
STRACE = ["strace", "-y", "-s", "0", "-E", "LSAN_OPTIONS=detect_leaks=0", "-o", "system-calls"]


def system_calls():
    """The finished calls of the last command that was put after STRACE."""
    calls = re.findall(r"^(\w+)\((.*)\) += (-?\d+)", Path("system-calls").read_text(), re.M)
    return [Call(name, arguments, int(result)) for name, arguments, result in calls]


def bytes_read(calls, file_name):
    reads = (call for call in calls if call.name in ("read", "pread64"))
    return sum(call.result for call in reads if f"/{file_name}>" in call.arguments)


def openings(calls, text):
    return sum(call.name == "openat" and text in call.arguments for call in calls)
