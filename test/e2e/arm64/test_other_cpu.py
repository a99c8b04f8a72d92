"""A dump reads the same on the CPU that it came from and on the other."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from arm64 import SYSROOT, cross_compile, emulate
from dumpwriter import DumpWriter
from harness import Dump, compile_program, profile, run, sampler

pytestmark = pytest.mark.arm64

VIEWS = [["export", "--format", "folded", "--focus", "hot_loop"], ["annotate", "--asm", "hot_loop"]]

# Whether the function calls the sleeping leaf from several places.
RESTS = {"rest_once": False, "rest_twice": True}


def without_health(text):
    """That tells of the other kernel's vDSO."""
    return re.sub(r"^(Health|Warning|Note): .*\n", "", text, flags=re.M)


def test_each_cpu_names_and_disassembles_the_others_dump():
    # Debian 12's start files would turn BTI off, so the code goes into a library without them.
    flags = ["-fno-builtin", "-mbranch-protection=standard", "-fPIC", "-shared", "-nostartfiles"]
    library = cross_compile("unwind/portable.c", *flags, "-Wl,-Bsymbolic-functions")
    assert "BTI" in run(["readelf", "-n", library]).stdout
    run(["aarch64-linux-gnu-gcc", library, "-o", "arm"])
    shutil.copy(compile_program("unwind/portable.c", "-fno-builtin"), "x86")
    profile(["./x86"], output="x86.data")
    sampler("pack", "x86.data")
    script = [
        "set -e",
        "SAMPLER_EVENTS=cpu,wall SAMPLER_OUTPUT=arm.data LD_PRELOAD=libsampler.so ./arm",
    ]
    for cpu in "arm", "x86":
        script += [f"sampler {shlex.join(view)} {cpu}.data >{cpu}.{view[0]}" for view in VIEWS]
    script += ["cp arm.data packed.data", "sampler pack packed.data"]
    emulate("sh", "-c", "\n".join(script))

    for cpu, options in ("arm", ["--sysroot", SYSROOT]), ("x86", []):
        for view in VIEWS:
            here = sampler(*view, *options, f"{cpu}.data").stdout
            assert without_health(here) == without_health(Path(f"{cpu}.{view[0]}").read_text())
    assert re.search(
        r"callq +labs@plt\n.*# counter.*# loop", Path("x86.annotate").read_text(), re.S
    )
    text = Path("arm.annotate").read_text()
    assert re.search(r"paciasp.*bl +labs@plt\n.*# loop.*autiasp", text, re.S), text
    assert "unknown" not in text

    # Only the kernel that ran it has the names of its vDSO.
    dump = Dump("packed.data")
    folded = dump.folded()
    handler = ("_start", "main", "raise", "__kernel_rt_sigreturn", "on_signal")
    assert folded.weight(*handler, "burn") == folded.weight("burn") > 0
    assert folded.weight("main", "hot_loop") == folded.weight("hot_loop") > 0
    wall = dump.folded("--event", "wall")
    rests = {name: wall.weight("_start", "main", name, "sleep_in_leaf") for name in RESTS}
    assert sum(rests.values()) == wall.weight("sleep_in_leaf") and all(rests.values())
    for name, is_guessed in RESTS.items():
        report = sampler("report", "-e", "wall", "--focus", name, "packed.data").stdout
        assert ("calls in several places" in " ".join(report.split())) == is_guessed


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-no-pie -fno-pie -Wl,-z,force-bti,-z,pac-plt",
        "-fuse-ld=lld -Wl,-z,force-bti,-z,pac-plt",
    ],
)
def test_every_instruction_of_a_stub_has_its_name(flags):
    binary = cross_compile("unwind/prologues.c", "-fno-builtin", *flags.split(), compiler="clang")
    listing = run(["aarch64-linux-gnu-objdump", "-d", "--disassemble=calls_library", binary]).stdout
    stub = int(re.search(r"\tbl\t(\w+)", listing)[1], 16)
    writer = DumpWriter()
    process = writer.process()
    module = process.module(binary)
    for offset in range(0, 20 if flags else 16, 4):
        process.sample([module.frame(stub + offset)])
    assert set(writer.write().folded()) == {("labs@plt",)}


def test_an_address_that_is_built_in_two_steps_has_its_name():
    binary = cross_compile("unwind/prologues.c")
    writer = DumpWriter()
    process = writer.process()
    process.sample(process.module(binary).stack("leaf"))
    writer.write()
    assert re.search(r"adrp .*\n.*ldr .*# sink", sampler("annotate", "--asm", "leaf").stdout)
