"""The agent's share of a program's CPU time, as perf sees it.

Run times vary by more than the targets allow on a shared machine. A share within one run does not,
though it misses what the agent costs the program's caches.
"""

import re

from bench_overhead import real_programs
from harness import compile_program, run
from measure import Row, benchmark
from profilers import with_agent

OURS = re.compile(
    r"libsampler\.so|libunwind-|do_signal_or_restart|rt_sigreturn|posix_cpu_timer|run_posix_cpu"
)


def percent_in_agent(command, **settings):
    record = "perf record -q --no-buildid-cache -e task-clock -F 9973 -g -o perf.data --"
    run([*record.split(), *with_agent(command, **settings)])
    script = run("perf script -F ip,sym,dso --no-inline".split()).stdout
    samples = [sample.splitlines() for sample in script.strip().split("\n\n")]
    return 100 * sum(map(is_ours, samples)) / len(samples)


def is_ours(frames):
    """Looks at the kernel's frames and the innermost of the program's."""
    kernel = [frame for frame in frames if "[kernel" in frame]
    return any(OURS.search(frame) for frame in frames[: len(kernel) + 1])


@benchmark
def agent_share():
    programs = real_programs()
    for name, command in programs.items():
        shares = [percent_in_agent(command) for _ in range(3)]
        yield Row(f"The agent's share of {name}", "%", shares, at_most=1)
    shares = [percent_in_agent([compile_program("bench/ping_pong.c")]) for _ in range(3)]
    yield Row("The agent's share of a pipe ping-pong", "%", shares, at_most=3)
    shares = [percent_in_agent(programs["sqlite3"], paused=1) for _ in range(3)]
    yield Row("The agent's share of sqlite3, paused", "%", shares, at_most=0.3)
