"""Builds the programs that use sampler.h, and reads their stacks."""

from collections import defaultdict

import pytest
from harness import compile_program

full = pytest.mark.full

# The compiler comes first.
BUILDS = [
    "gcc -O2",
    "gcc -O0 -fno-pie -no-pie",
    pytest.param("gcc -O2 -fno-omit-frame-pointer", marks=full),
    pytest.param("gcc -O2 -fno-pie -no-pie -fcf-protection -Wl,-z,ibtplt,-z,now", marks=full),
    pytest.param("clang -O2 -fno-pie -no-pie", marks=full),
    pytest.param("clang -O0", marks=full),
]


def build(source, how="gcc -O2", with_library=False):
    compiler, *flags = how.split()
    if source.endswith(".cc"):
        compiler = {"gcc": "g++", "clang": "clang++"}[compiler]
    if with_library:
        flags.append(compile_program("api/library.c", "-shared", "-fPIC", name="library.so"))
    return compile_program(f"api/{source}", *flags, compiler=compiler)


def stack_of(sample):
    """The sample's functions from the outermost in, without what comes before main()."""
    names = [frame["function"] for frame in reversed(sample["frames"])]
    return " ".join(names[names.index("main") :] if "main" in names else names)


def by_tag(samples, event="cpu"):
    """The event's samples that count, by their tag."""
    groups = defaultdict(list)
    for sample in samples:
        if sample["event"] == event and not sample["ignore"]:
            groups[sample["user_tag"]].append(sample)
    return groups


def assert_stacks(samples, expected):
    """Most samples have the stack. The rest fell on the way there, and have its beginning."""
    stacks = [stack_of(sample) for sample in samples]
    assert all(f"{expected} ".startswith(f"{stack} ") for stack in stacks), (expected, set(stacks))
    assert stacks.count(expected) > len(stacks) / 2, (expected, stacks)
