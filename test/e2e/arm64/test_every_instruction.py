"""On ARM, each instruction has its real callers. The emulator's ticks never land in a prologue."""

import json
from pathlib import Path

import pytest
from arm64 import cross_compile, emulate

pytestmark = pytest.mark.arm64

SIGNED = "-mbranch-protection=standard"
NO_FP = "-fomit-frame-pointer"
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
FAR = "-no-pie -fno-pie -Wl,--section-start=far=0x20000000"
BUILDS = {
    "quick": [
        ("gcc", f"{SIGNED} {FAR}"),
        ("gcc", f"{SIGNED} {NO_FP}"),
        ("clang", f"{SIGNED} -fuse-ld=lld -Wl,--section-start=far=0x20000000"),
        ("clang", NO_FP),
    ],
    "gcc": [
        ("gcc", flags)
        for flags in (
            "-O0",
            f"-Os {NO_FP}",
            "-mno-omit-leaf-frame-pointer -fstack-protector-all",
            "-march=armv8.3-a -mbranch-protection=pac-ret+leaf+b-key",
            "-fno-plt -Wl,--no-eh-frame-hdr",
            f"{SIGNED} {NO_TABLES}",
        )
    ],
    "clang": [
        ("clang", flags)
        for flags in (
            "-O0",
            f"{SIGNED} {NO_FP} {FAR}",
            "-march=armv8.3-a -mbranch-protection=pac-ret+leaf+b-key",
            "-mno-omit-leaf-frame-pointer -fstack-protector-all",
            f"-Os {NO_FP}",
        )
    ],
}


@pytest.mark.parametrize(
    "builds", [pytest.param(name, marks=[pytest.mark.full] * (name != "quick")) for name in BUILDS]
)
def test_prologues_epilogues_stubs_veneers_and_the_vdso(builds):
    cross_compile("unwind/stepper.c", "-shared", "-fPIC", "-Wl,-z,now")
    for number, (compiler, flags) in enumerate(BUILDS[builds]):
        options = ["-fno-builtin", *flags.split()]
        cross_compile("unwind/prologues.c", *options, compiler=compiler, name=f"p{number}")
    steps = 3000 if builds == "quick" else 5000
    script = f"""export STEPS={steps} BEGIN_ON_REQUEST=1; for program in p?; do
        mkdir $program.out; cd $program.out
        SAMPLER_OUTPUT=/tmp/$program LD_PRELOAD="libsampler.so ../stepper" \\
            ../$program 2>wrong &
        cd ..
    done; wait"""
    emulate("sh", "-c", script)
    faults = []
    for number, build in enumerate(BUILDS[builds]):
        counts = json.loads(Path(f"p{number}.out/stepper.json").read_text())
        right = [count["right"] for count in counts.values()]
        if (
            min(right) < 50
            or sum(right) < 1500
            or any(c["wrong"] + c["broken"] for c in counts.values())
        ):
            faults.append(f"{build}: {counts}\n{Path(f'p{number}.out/wrong').read_text()}")
    assert not faults, "\n".join(faults)
