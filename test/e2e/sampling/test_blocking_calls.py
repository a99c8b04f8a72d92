"""A thread in a system call is shown in the call that it made, not in glibc's shared helpers."""

import re
import shutil
from pathlib import Path

import pytest
from dumpwriter import DumpWriter
from harness import compile_program, profile, run, sampler
from symbolizing import symbols_of

HELPERS = ["__syscall_cancel_arch", "__internal_syscall_cancel", "__syscall_cancel"]


def leaves_under(folded, caller):
    """The leaf's share of the time under `caller`, by its name without glibc's prefixes."""
    shares = {}
    for stack, weight in folded.items():
        if caller in stack:
            leaf = re.sub(r"^_*(GI_+)?(libc_)?", "", stack[-1])
            shares[leaf] = shares.get(leaf, 0) + weight / folded.weight(caller)
    return shares


def test_blocked_threads_are_in_the_calls_that_they_made():
    dump = profile([compile_program("symbols/blocked.c")], events="wall")
    folded = dump.folded()
    for caller, call in (("reader", "read"), ("poller", "poll")):
        shares = leaves_under(folded, caller)
        assert max(shares, key=shares.get) == call
    assert "clock_nanosleep" in leaves_under(folded, "main")
    sampler("pack")
    assert dump.folded() == folded


def test_kernel_time_is_that_of_the_call():
    folded = profile([compile_program("symbols/blocked.c"), "work"]).folded()
    assert leaves_under(folded, "copier")["read"] > 0.8


@pytest.mark.parametrize("names", ["debug-info", "symbols", "stripped"])
@pytest.mark.parametrize("flags", ["-O2", "-O1 -fno-omit-frame-pointer -fcf-protection"])
def test_helpers_are_known_by_name_or_by_their_code(flags, names):
    options = ["-shared", "-fPIC", "-fno-toplevel-reorder", *flags.split()]
    built = compile_program("symbols/cancellable.c", *options, name="libcancellable.so")
    library = Path(shutil.copy(built, Path.cwd()))
    futex = symbols_of(library)["wait_for_futex"].address
    writer = DumpWriter()
    process = writer.process()
    module = process.module(library)
    for first in range(3):
        process.sample(module.stack(*HELPERS[first:], "receive"))
    process.sample(module.stack(*HELPERS[:2], "wait_for_futex", "await"))
    process.sample(module.stack(HELPERS[0]))
    process.end()
    dump = writer.write()
    if names != "debug-info":
        run(["strip", "-g" if names == "symbols" else "-s", library])
    alone, waiter = HELPERS[0], "wait_for_futex"
    if names == "stripped":
        alone, waiter = (f"{library.name}+{at:#x}" for at in (module.addresses[alone], futex))
    expected = {("receive",): 12000, ("await", waiter): 4000, (alone,): 4000}
    assert dump.folded() == expected
    sampler("pack")
    library.unlink()
    assert dump.folded() == expected
