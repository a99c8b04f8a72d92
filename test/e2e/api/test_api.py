"""sampler.h: the header itself, samples on demand, control and misuse."""

import signal

import pytest
from embedding import BUILDS, build, by_tag, full, stack_of
from harness import PROGRAMS, ROOT, profile, run

STRICT = """-pedantic -Werror -Wall -Wextra -Wshadow -Wconversion -Wundef -Wcast-qual
    -Wredundant-decls""".split()
C99 = "-x c -std=c99 -Wstrict-prototypes -Wmissing-prototypes -Wdeclaration-after-statement"
CXX11 = "-x c++ -std=c++11 -Wold-style-cast -Wzero-as-null-pointer-constant"
ANSWERS = 11


def build_strictly(how):
    """With a second file that includes the header and uses none of it."""
    with open("other.c", "w") as other:
        other.write('#include "sampler.h"\n#include "sampler.h"\n')
    sources = [PROGRAMS / "api/every_call.c", "other.c"]
    run([*how.split(), *STRICT, f"-I{ROOT}/agent/include", *sources, "-o", "program"])
    return "./program"


@pytest.mark.parametrize(
    "how",
    [
        f"gcc {C99} -O2 -fpie -pie",
        f"gcc {C99} -O0 -fno-pie -no-pie",
        f"g++ {CXX11} -O0 -fpie -pie",
        f"g++ {CXX11} -O2 -fno-pie -no-pie",
        f"gcc {C99} -O2 -flto -Wl,--as-needed,--gc-sections",
        pytest.param(f"clang {C99} -O0 -fpie -pie -Wmissing-variable-declarations", marks=full),
        pytest.param(f"clang {C99} -O2 -fno-pie -no-pie -fuse-ld=lld -flto", marks=full),
        pytest.param(f"clang++ {CXX11} -O2 -fpie -pie", marks=full),
        pytest.param(f"clang++ {CXX11} -O0 -fno-pie -no-pie", marks=full),
    ],
)
def test_header_is_clean_and_works_with_and_without_the_agent(how):
    program = build_strictly(how)
    assert run([program]).stdout == "0\n"
    dump = profile([program])
    assert (dump.result.stdout, dump.result.stderr) == (f"{ANSWERS}\n", "")
    (mark,) = by_tag(dump.samples(), "mark")["tag"]
    assert (mark["mark"], mark["vm_tag"], stack_of(mark)) == ("mark", "vm", "main")


@pytest.mark.parametrize("linking", ["-static", "-static-pie"])
def test_static_programs_link_without_a_warning_and_run_alone(linking):
    program = build_strictly(f"gcc {C99} -O2 {linking} -Wl,--fatal-warnings")
    assert run([program]).stdout == profile([program]).result.stdout == "0\n"


def test_a_process_that_is_not_followed_runs_as_if_alone():
    script = f"{build('every_call.c')}; true"
    assert profile(["sh", "-c", script], follow=0).result.stdout == "0\n"


def test_layout_and_function_table_are_those_of_version_1():
    assert profile([build("layout.c")]).result.returncode == 0


@pytest.mark.parametrize("how", BUILDS)
@pytest.mark.parametrize(
    "check", "depths libraries threads handlers paused stop_function tags entries registers".split()
)
def test_samples_on_demand(how, check):
    assert profile([build("frames.c", how, with_library=True), check]).result.stdout == f"{check}\n"


def test_samples_on_demand_work_when_the_run_starts_paused_and_are_not_recorded():
    dump = profile([build("frames.c", with_library=True), "depths"], paused=1)
    assert dump.result.stdout == "depths\n"
    assert dump.info()["samples"] == 0


@pytest.mark.parametrize("overwrite", [0, 1])
def test_pause_resume_and_flush_from_inside(overwrite):
    dump = profile([build("control.c")], status=-signal.SIGKILL, flush="exit", overwrite=overwrite)
    samples = dump.samples()
    tagged = by_tag(samples)
    assert set(tagged) - {None} == {"before", "after", "child"}
    assert {sample["vm_tag"] for sample in tagged["child"]} == {"inherited"}
    marks = {sample["mark"] for sample in samples if sample["event"] == "mark"}
    assert marks == {"before", "after", "child", "last"}


@pytest.mark.parametrize(
    "abuse, warning",
    [
        ("null_arguments", ""),
        ("wild_arguments", ""),
        ("stale_handles", ""),
        ("unbalanced", ""),
        ("jumps", ""),
        ("in_handlers", ""),
        ("cancelled", ""),
        ("many_names", "too many different tags"),
        ("leaked_handles", "is each one released?"),
    ],
)
def test_misuse_does_no_harm(abuse, warning):
    command = [build("misuse.c"), abuse]
    run(command)
    dump = profile(command, events="cpu,wall,alloc", alloc_interval=1)
    assert warning in dump.result.stderr and dump.result.stderr.count("\n") == bool(warning)
    (mark,) = (sample for sample in dump.samples() if sample.get("mark") == "afterwards")
    assert (stack_of(mark), mark["state"], mark["user_tag"]) == ("main", "running", None)
    assert dump.info()["damaged_chunks"] == 0
