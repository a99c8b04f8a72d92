"""A frameless leaf gets its caller back, but only from a real return address."""

import shutil
from pathlib import Path

import pytest
from arm64 import cross_compile
from dumpwriter import NO_FRAME, RETURN, DumpWriter, Frame
from harness import CPU, compile_program, profile, run, sampler
from symbolizing import SOURCES, symbols_of


def leaves_program(cpu=CPU):
    flags = [
        SOURCES / ("aarch64" if cpu == "aarch64" else "") / "leaves.S",
        "-fno-omit-frame-pointer",
    ]
    if cpu != CPU:
        return cross_compile("symbols/calls_leaves.c", *flags)
    return Path(shutil.copy(compile_program("symbols/calls_leaves.c", *flags), Path.cwd()))


# The leaf, the evidence, and whether caller() is put back.
CASES = [
    ("in_frameless", dict(tos="after_direct", marker="caller"), True),
    ("in_frameless", dict(tos="after_direct"), True),
    ("in_frameless", dict(first="after_direct"), True),
    ("in_frameless", dict(second="after_direct"), True),
    ("in_frameless", dict(lr="after_direct"), True),
    ("in_frameless", dict(tos="not_after_a_call", second="after_direct"), True),
    ("in_frameless", dict(tos="after_register"), True),
    ("in_frameless", dict(tos="after_memory"), True),
    ("in_frameless", dict(tos="after_plt"), True),
    ("in_frameless", dict(second="after_register", marker="caller"), True),
    ("in_frameless", dict(tos="after_tail", marker="caller"), True),
    ("in_frameless", dict(), False),
    ("in_frameless", dict(tos="not_after_a_call", marker="caller"), False),
    ("in_frameless", dict(tos="caller"), False),  # a function pointer
    ("in_frameless", dict(tos="after_framed"), False),  # left by a call to another function
    ("in_frameless", dict(second="after_register"), False),
    ("in_frameless", dict(tos="after_caller", second="after_direct"), False),  # already there
    ("in_framed", dict(tos="after_framed", marker="framed"), False),  # it owns the frame
    ("in_framed", dict(tos="after_register"), False),
]


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize("cpu", [CPU, pytest.param("aarch64", marks=pytest.mark.arm64, id="arm64")])
def test_evidence_is_judged_alike_with_the_binary_and_packed(cpu, stripped):
    program = leaves_program(cpu)
    symbols = symbols_of(program)
    writer = DumpWriter()
    process = writer.process()
    module = process.module(program)

    def word(label):
        return Frame(RETURN, module.number, symbols[label].address) if label else NO_FRAME

    for leaf, words, _ in CASES:
        evidence = [word(words.get(name)) for name in ("first", "second", "marker", "lr")]
        stack = [module.frame(leaf), word("after_caller")]
        process.sample(
            stack, tos=word(words.get("tos")), evidence=evidence, leaf_frame_is_known=False
        )
    process.sample([module.frame("in_frameless"), word("after_caller")], tos=word("after_direct"))
    dump = writer.write()
    if stripped:
        kept = [f"--keep-symbol={name}" for name in ("framed", "caller", "grandparent")]
        run([f"{cpu}-linux-gnu-strip", *kept, program])

    samples = dump.samples()
    expected = [inserted for _, _, inserted in CASES] + [False]
    assert [sample["missing_frame_inserted"] for sample in samples] == expected
    callers = [[frame["function"] for frame in sample["frames"][1:]] for sample in samples]
    assert callers == [["caller"] * inserted + ["grandparent"] for inserted in expected]
    sampler("pack")
    program.unlink()
    assert dump.samples() == samples


def test_real_frameless_leaf_has_its_caller_once():
    folded = profile([leaves_program()]).folded()
    stacks = {stack[-3:] for stack in folded if stack[-1] == "frameless"}
    assert stacks == {("main", "skipped_caller", "frameless")}
