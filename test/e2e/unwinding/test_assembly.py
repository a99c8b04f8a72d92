"""Stacks through assembly, generated code and fibers are whole and true, or say where they end."""

import re

import pytest
from harness import CPU, HAS_LINK_REGISTER, PROGRAMS, Dump, compile_program, profile
from shipped import single_step

SHAPES = PROGRAMS / "unwind" / CPU / "shapes.S"
SHAPE_NAMES = re.findall(r"^end (\w+)", SHAPES.read_text(), re.M)


def shapes(*flags):
    return compile_program("unwind/run_shapes.c", SHAPES, *flags)


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-fno-omit-frame-pointer -no-pie",
        "-fno-asynchronous-unwind-tables -fno-unwind-tables",
    ],
)
def test_every_instruction_has_its_real_callers(flags):
    counts, wrong = single_step([shapes(*flags.split()), "all", 3, 600], 60000)
    assert counts["untabled"]["right"] > 10000 and counts["tabled"]["right"] > 1000
    assert [count["wrong"] for count in counts.values()] == [0, 0], wrong
    assert sum(count["broken"] for count in counts.values()) == 0


def test_samples_in_each_shape_reach_the_root():
    dump = profile([shapes(), "all", 20000, 1200])
    folded = dump.folded()
    callers = ("main", "with_frame_pointer", "call_shapes")
    for name in SHAPE_NAMES:
        assert folded.weight("_start", *callers, name) == folded.weight(name), name
    assert sum(folded.weight(name) > 0 for name in SHAPE_NAMES) > len(SHAPE_NAMES) - 3
    assert dump.info()["broken_samples"] == 0


def test_function_that_never_returns_is_read_from_its_start():
    folded = profile([shapes(), "never-returns", 400_000_000]).folded()
    assert folded.weight("_start", "main", "never_returns") == folded.weight("never_returns") > 0


def test_warning_says_where_stacks_broke_and_what_helps_there():
    dump = profile([shapes("-fno-omit-frame-pointer"), "opaque", 100000, 300])
    assert {stack for stack in dump.folded() if "opaque" in stack} == {("[broken]", "opaque")}
    (warning,) = [text for text in dump.info()["warnings"] if "[broken]" in text]
    assert re.search(r"They end at opaque \(run_shapes, [\d.]+%\)\. .* \.cfi directives", warning)


@pytest.mark.parametrize("way", ["zero", "finisher", "poison", "data", "trampoline"])
def test_stack_is_whole_at_a_fibers_first_frame(way):
    dump = profile([compile_program("unwind/fibers.c"), way])
    root = ("trampoline", "entry") if way == "trampoline" else ("entry",)
    stacks = [stack for stack in dump.folded() if "burn" in stack]
    assert {stack[: stack.index("burn")] for stack in stacks} == {root}
    assert dump.info()["broken_samples"] == 0


@pytest.mark.parametrize("where", [[], ["fiber"]])
@pytest.mark.parametrize("keeps_frame_pointer", [True, False])
def test_endless_function_is_passed_by_its_frame_pointer_or_else_breaks(where, keeps_frame_pointer):
    flags = [
        "-fno-asynchronous-unwind-tables",
        f"-f{'no-' * keeps_frame_pointer}omit-frame-pointer",
    ]
    folded = profile([compile_program("unwind/endless.c", *flags), *where]).folded()
    whole = folded.weight("start", "serve", "handle")
    # A link register tells the caller in any case.
    assert (
        whole if keeps_frame_pointer or HAS_LINK_REGISTER else folded.weight("[broken]", "handle")
    ) == (folded.weight("handle"))
    assert folded.share("handle") > 0.5


def test_generated_code_is_read_again_when_it_has_been_replaced():
    folded = profile([compile_program("unwind/replaced.c", "-fno-omit-frame-pointer")]).folded()
    assert folded.weight("second_phase", "call_generated") == folded.weight("second_phase") > 0
    assert not any(sample["missing_frame_inserted"] for sample in Dump().samples())


def generated(*arguments):
    return profile([compile_program("unwind/generated.c", "-fno-omit-frame-pointer"), *arguments])


def test_generated_code_without_frame_pointers_keeps_every_caller():
    dump = generated()
    stack, _ = dump.folded().most_common(1)[0]
    assert stack[-4:] == ("main", "call_generated", "[jit]", "[jit]")
    assert dump.info()["doubtful_samples"] == 0


def test_callers_that_a_frame_pointer_may_have_skipped_are_warned_of():
    info = generated("unreadable").info()
    assert info["doubtful_samples"] > 0.8 * info["samples"]
    assert any("may lack callers" in warning for warning in info["warnings"])
