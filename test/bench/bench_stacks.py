"""How whole, how well named and how true the stacks are, on Debian's own programs."""

import re
from collections import Counter

from harness import Dump, run, sampler
from measure import Row, benchmark
from profilers import with_perf
from shipped import SHIPPED, WITH_ASSEMBLY, single_step

HERTZ = 999
RUNS, STEPS = 5, 2_000_000
USER_FRAME = re.compile(r"\s*(?!ffff)\b\w")
# perf is given what `sampler record` arranges by itself.
RUNTIME_OPTIONS = {
    "node": ["--perf-basic-prof", "--interpreted-frames-native-stack"],
    "java": [
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+DumpPerfMapAtExit",
        "-XX:+PreserveFramePointer",
    ],
}
# What a whole stack has among its outermost frames. A fiber's is not known by name.
ROOTS = ("__libc_start_", "start_thread", "_start", "clone", "_dl_start", "zend_fiber_trampoline")


def our_shares(command):
    sampler("record", "-F", HERTZ, "--depth", 4096, "--", *command)
    info = Dump().info()
    return [100 * info[f"{kind}_samples"] / info["samples"] for kind in ("broken", "unnamed")]


def perfs_shares(command):
    run(with_perf([command[0], *RUNTIME_OPTIONS.get(command[0], []), *command[1:]], HERTZ))
    script = "perf script --no-inline --max-stack 4096 -F ip,sym".split()
    stacks = [
        [line.split(None, 1)[-1] for line in block.splitlines() if USER_FRAME.match(line)]
        for block in run(script, timeout=600).stdout.split("\n\n")
    ]
    stacks = [stack for stack in stacks if stack]
    broken = sum(not any(root in name for root in ROOTS for name in s[-4:]) for s in stacks)
    unnamed = sum(stack[0] == "[unknown]" for stack in stacks)
    return [100 * count / len(stacks) for count in (broken, unnamed)]


@benchmark
def stacks():
    for name, prepare in SHIPPED.items():
        command = prepare()
        ours, perfs = our_shares(command), perfs_shares(command)
        for kind, our_share, perfs_share in zip(("broken", "unnamed"), ours, perfs):
            yield Row(f"{name}, {kind}", "%", our_share, "perf", perfs_share)


@benchmark
def callers():
    for name in WITH_ASSEMBLY:
        command, counts = SHIPPED[name](), Counter()
        for _ in range(RUNS):
            counts.update(single_step(command, STEPS, begin_untabled=True)[0]["untabled"])
        steps = counts.total()
        title = f"{name}, {steps:,} single steps without tables"
        yield Row(f"{title}: wrong", "", counts["wrong"], at_most=0)
        yield Row(f"{title}: broken", "%", 100 * counts["broken"] / steps, at_most=5)
