"""What it means for a program of test/hosts to pass. Shared by the tests and the soak."""

import functools
import os
import re

from harness import BUILD, ROOT, Dump, agent_environment, own_files, run

NAMES = sorted(
    source.stem
    for source in own_files(ROOT, "test/hosts/*/*.c*")
    if source.parent.name != "support"
)
ALL_EVENTS = "cpu,wall,alloc,lock"
LEAST_BURN_US = 100_000

# These need only be unharmed.
UNPROFILED = {
    "small_fsize": "the dump cannot grow",
    "own_sigxfsz": "the dump cannot grow",
}
# These take something from the agent, which may say so.
MAY_WARN = {
    "small_fsize",
    "own_sigxfsz",
    "no_address_space",
    "no_sigpending_threads",
    "seccomp_refuses",
    "chroot_jail",
}
# These take something from an event other than cpu.
MAY_WARN_WITH_EVENTS = {
    "own_malloc": "its allocations cannot be seen",
    "unshare_namespaces": "the kernel allows no new thread after unshare(CLONE_NEWPID)",
}
# Wall-clock sampling and the writer thread need a thread of their own.
NOT_WITH_WALL = {"stays_single_threaded"}


def _run(name, env=None):
    command = [BUILD / "test/hosts" / name]
    return run(command, status=None, env={"TMPDIR": os.getcwd(), **(env or {})}, timeout=60)


@functools.lru_cache(maxsize=None)
def unprofiled_result(name):
    result = _run(name)
    assert result.stderr == "", f"the host fails by itself: {result.stderr}"
    return result


def check_host(name, **settings):
    """Runs a host in the current directory, asserts that it passes, and returns its Dump."""
    expected = unprofiled_result(name)
    result = _run(name, agent_environment(**settings))
    complaints = result.stderr.splitlines()
    if name in MAY_WARN or (name in MAY_WARN_WITH_EVENTS and "events" in settings):
        complaints = [line for line in complaints if not line.startswith("sampler:")]
    seen = (result.returncode, result.stdout, complaints)
    wanted = (expected.returncode, expected.stdout, [])
    assert seen == wanted, f"status, output and complaints are {seen}, not {wanted}"

    dump = Dump(result=result)
    if name not in UNPROFILED:
        folded = dump.folded("--event", "cpu")
        burning = [stack for stack in folded if any(re.match(r"burn\b", f) for f in stack)]
        assert sum(folded[stack] for stack in burning) >= LEAST_BURN_US, folded.most_common(5)
        assert dump.info()["damaged_chunks"] == 0, "the dump is damaged"
    return dump
