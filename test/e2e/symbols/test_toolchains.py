"""One program with known answers, built in the ways that toolchains really build."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import compile_program, profile, run, sampler
from symbolizing import SOURCES, Frame, known_program, marked_lines, stacks_of, symbols_of

MARKS = marked_lines("known.c", "other.c")
# Leaf first, up to main: each frame's function, and the mark on its line.
KNOWN_STACKS = [
    "leaf:leaf inner:inner middle:middle outer:outer main:main-outer",
    "rare:rare outer:outer-cold main:main-outer",
    "twin:twin main:main-twin",
    "twin:other-twin other_file:other_file main:main-other",
    "finish:finish last_words:last_words main:main-last",
]


def expected_stack(text):
    pairs = (word.split(":") for word in text.split())
    return tuple(Frame(function, *MARKS[mark]) for function, mark in pairs)


def assert_known_stacks(command):
    """Every stack is seen, and every sample in a spinning function has exactly its stack."""
    expected = {expected_stack(text) for text in KNOWN_STACKS}
    leaves = {stack[0] for stack in expected}
    seen = set()
    for stack in stacks_of(profile(command)):
        if stack and stack[0] in leaves:
            functions = [frame.function for frame in stack]
            assert functions[-1] == "_start"
            seen.add(tuple(stack[: functions.index("main") + 1]))
    assert seen == expected


def full(*values):
    return pytest.param(*values, marks=pytest.mark.full)


GC = "-ffunction-sections -Wl,--gc-sections"


@pytest.mark.parametrize(
    "build",
    [
        "gcc -O0",
        full("gcc -O1"),
        "gcc -O2",
        "gcc -O3 -gdwarf-4 -no-pie",
        full("gcc -gdwarf-2"),
        full("gcc -gdwarf64"),
        "gcc -flto",
        full("gcc -flto -flto-partition=max -gdwarf-4"),
        f"gcc {GC}",
        f"gcc -fuse-ld=gold {GC}",
        full(f"gcc -fuse-ld=lld {GC}"),
        "gcc -gsplit-dwarf",
        full("gcc -gsplit-dwarf -gdwarf-4"),
        "gcc -gz",
        full("gcc -gz=zlib-gnu"),
        full("gcc -g3 -fcf-protection -Wl,-z,now"),
        full("clang -O0"),
        full("clang -O1 -gdwarf-4"),
        full("clang -O2 -no-pie -fuse-ld=gold"),
        full(f"clang -O3 -fuse-ld=lld {GC}"),
        full("clang -flto -fuse-ld=lld"),
        full("clang -flto=thin -fuse-ld=lld"),
        full("clang -gline-tables-only"),
        full("clang -fbasic-block-sections=all -fuse-ld=lld"),
    ],
)
def test_stacks_and_lines_are_the_known_ones(build):
    compiler, *flags = build.split()
    assert_known_stacks([known_program(*flags, compiler=compiler)])


def link_objects(known, other):
    """Compiles each unit of the known program with its own command."""
    for source, command in (("known", known), ("other", other)):
        run([*command.split(), "-O2", "-c", SOURCES / f"{source}.c", "-o", f"{source}.o"])
    run(["gcc", "known.o", "other.o", "-o", "known"])
    return Path("known").absolute()


@pytest.mark.full
@pytest.mark.parametrize(
    "known, other",
    [
        ("gcc -g", "clang -g"),
        ("clang -gdwarf-4", "gcc -gdwarf-5"),
        ("clang -g -gsplit-dwarf", "clang -gdwarf-4 -gsplit-dwarf"),
    ],
)
def test_objects_of_different_compilers(known, other):
    assert_known_stacks([link_objects(known, other)])


def test_program_started_through_the_loader():
    program = known_program()
    loader = re.search(r"interpreter: (.*)\]", run(["readelf", "-l", program]).stdout)[1]
    assert_known_stacks([loader, program])


def own_stacks(folded):
    """The stacks from main on that hold a twentieth of the time or more."""
    return {
        stack[stack.index("main") + 1 :]
        for stack, weight in folded.items()
        if "main" in stack and weight > folded.weight() / 20
    }


def busy_functions(dump):
    """The report's labels of the functions that hold a twentieth of the time or more."""
    report = json.loads(sampler("report", "--json", dump.path).stdout)
    return {row["name"] for row in report["rows"] if row["self"] > report["total"] / 20}


@pytest.mark.parametrize("flags", [["-g"], ["-g0"], full(["-g0", "-fuse-ld=lld"])])
def test_cold_part_joins_its_function_and_twins_stay_apart(flags):
    program = known_program(*flags)
    assert "outer.cold" in symbols_of(program)
    dump = profile([program])
    assert ("outer", "rare") in own_stacks(dump.folded())
    rows = json.loads(sampler("report", "--json").stdout)["rows"]
    assert [row["name"] for row in rows if row["name"].startswith("outer")] == ["outer"]
    assert len([name for name in busy_functions(dump) if name.startswith("twin")]) == 2


def test_unit_without_debug_info_borrows_no_lines():
    stacks = stacks_of(profile([link_objects("gcc -g", "gcc -g0")]))
    frames = {frame for stack in stacks for frame in stack if frame.function == "other_file"}
    assert frames == {Frame("other_file", "", 0)}


@pytest.mark.parametrize("build", ["g++", full("g++ -flto"), full("g++ -O0"), full("clang++")])
def test_cxx_names_are_short_unless_asked_and_never_merged(build):
    compiler, *flags = build.split()
    dump = profile([compile_program("symbols/known.cc", *flags, compiler=compiler)])
    short, whole = own_stacks(dump.folded()), own_stacks(dump.folded("--full-names"))
    assert len(busy_functions(dump)) == len({stack[-1] for stack in whole}) == 7
    hidden = "(anonymous namespace)::Hidden::"
    assert (hidden + "enter", hidden + "work") in short
    assert {("shapes::scale(int)",), ("shapes::scale(double)",)} <= whole
    assert (
        "shapes::Grid<int>::operator()(int)",
        "shapes::Grid<int>::fill(std::vector<int, std::allocator<int> > const&)",
    ) in whole
    assert hidden + "work(long)" in {stack[-1] for stack in whole}


@pytest.mark.full
@pytest.mark.parametrize(
    "options", ["opt-level=0", "opt-level=3", "opt-level=2 symbol-mangling-version=v0 lto=fat"]
)
def test_rust(options):
    flags = [word for option in options.split() for word in ("-C", option)]
    # rustup finds its toolchain through the user's own environment.
    command = ["rustc", "-g", *flags, SOURCES / "known.rs"]
    subprocess.run(command, check=True)
    marks = marked_lines("known.rs")
    expected = [
        Frame("known::engine::inlined", *marks["inlined"]),
        Frame("known::outer", *marks["outer"]),
        Frame("known::main", *marks["main"]),
    ]
    work = "<known::engine::Job as known::engine::Work>::work"
    stacks = stacks_of(profile(["./known"]))
    callers = [s[i + 1 : i + 4] for s in stacks for i, f in enumerate(s) if f.function == work]
    assert len(callers) > len(stacks) / 2
    assert all(found == expected for found in callers)
