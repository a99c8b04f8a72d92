"""Whichever linker made a program, and however, its stacks are whole and have the same names."""

import pytest
from dumpwriter import DumpWriter
from harness import compile_program, profile, run
from shipped import single_step
from symbolizing import section_of

OPTIONS = [
    "",
    "-Wl,-z,now",
    "-no-pie -fno-pie",
    "-fcf-protection -Wl,-z,now",
    "-fno-plt",
    "-Wl,--no-eh-frame-hdr",
    "-shared-libgcc -Wl,--gc-sections -Wl,-z,noseparate-code",
]
BUILDS = [
    pytest.param(f"-fuse-ld={linker} {options}", marks=[] if is_quick else pytest.mark.full)
    for linker in ("bfd", "gold", "lld", "mold")
    for options in OPTIONS[: -1 if linker == "gold" else None]
    for is_quick in [linker == "bfd" and options in ("", "-Wl,--no-eh-frame-hdr")]
] + [
    pytest.param(flags, marks=pytest.mark.full)
    for flags in (
        "-fuse-ld=bfd -fcf-protection -Wl,-z,ibtplt",
        "-fuse-ld=lld -fcf-protection -Wl,-z,force-ibt",
        "-fuse-ld=lld -Wl,--no-rosegment,--no-eh-frame-hdr",
    )
]
# Its returns are jumps, which single-stepping cannot tell.
RETPOLINE = pytest.param("-fuse-ld=lld -Wl,-z,now,-z,retpolineplt", marks=pytest.mark.full)


def program(flags):
    return compile_program("unwind/stubs.c", "-fno-builtin", *flags.split())


@pytest.mark.parametrize("flags", BUILDS)
def test_every_instruction_has_its_real_callers(flags):
    counts, wrong = single_step([program(flags)], 10000)
    assert sum(count["right"] for count in counts.values()) > 5000
    assert [count["wrong"] + count["broken"] for count in counts.values()] == [0, 0], wrong


@pytest.mark.parametrize("flags", BUILDS)
def test_stacks_have_the_same_names(flags):
    dump = profile([program(flags)])
    folded = dump.folded()
    tails = {stack[stack.index("main") :] for stack in folded if "call_out" in stack}
    assert {tail[:3] for tail in tails} == {("main", "stay", "call_out")}
    assert {name for tail in tails for name in tail[3:]} <= {"labs", "imaxabs", "labs@plt"}
    assert dump.info()["broken_samples"] == 0


@pytest.mark.parametrize("flags", [*BUILDS, RETPOLINE])
def test_every_byte_of_a_stub_has_its_name(flags):
    binary = program(flags)
    calls = run(["objdump", "-d", "--disassemble=call_out", binary]).stdout.split("call ")[1]
    if calls.split()[0].startswith("*"):
        assert "-fno-plt" in flags
        return
    stub = int(calls.split()[0], 16)
    assert not 0 <= stub - section_of(binary, ".text").address < section_of(binary, ".text").size
    writer = DumpWriter()
    process = writer.process()
    module = process.module(binary)
    for offset in range(6):
        process.sample([module.frame(stub + offset)])
    assert set(writer.write().folded()) == {("labs@plt",)}
