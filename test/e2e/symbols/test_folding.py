"""Identical functions that share their code are shown under all their names. Aliases are not."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from dumpwriter import DumpWriter
from harness import compile_program, profile, run, sampler
from symbolizing import SOURCES, section_of, symbols_of

ICF = "-ffunction-sections -Wl,--icf=all"
GOLD = f"gcc -fno-ipa-icf -fuse-ld=gold {ICF}"


def full(*values):
    return pytest.param(*values, marks=pytest.mark.full)


def build(command, source="folded.c"):
    compiler, *flags = command.split()
    built = compile_program(f"symbols/{source}", *flags, compiler=compiler)
    return Path(shutil.copy(built, Path.cwd()))


def dump_of(program, *functions):
    """One sample at the start of each function."""
    writer = DumpWriter()
    process = writer.process()
    module = process.module(program)
    for function in functions:
        process.sample(module.stack(function))
    process.end()
    return writer.write()


def names_in(dump, *options):
    return {name for stack in dump.folded(*options) for name in stack}


@pytest.mark.parametrize(
    "command, kinds",
    [
        full(f"{GOLD} -DSTRONG_ALIAS", "global static cloned"),
        full(f"{GOLD} -g0", "global"),
        full("gcc -DSTRONG_ALIAS", "global static cloned"),
        ("gcc -fno-inline -DNOINLINE= -DSTRONG_ALIAS", "global static cloned"),
        full(f"{GOLD} -gsplit-dwarf -gdwarf-4 -DSTRONG_ALIAS", "global static cloned"),
        full("gcc -g0 -DSTRONG_ALIAS", "static"),
        full("gcc -Os -flto", "global static"),
        full(f"clang -fuse-ld=lld {ICF} -DSTRONG_ALIAS", "global static cloned"),
        full(f"clang -fuse-ld=lld {ICF} -g0", "global static cloned"),
        full(f"gcc -fno-ipa-icf -fuse-ld=mold {ICF} -DSTRONG_ALIAS", "global static cloned"),
    ],
)
def test_function_that_never_ran_is_never_named_alone(command, kinds):
    program = build(command)
    dump = profile([program])
    folded, names = dump.folded(), names_in(dump)
    for kind in kinds.split():
        assert f"{kind}_idle" not in names
        assert names & {f"{kind}_hot | {kind}_idle", f"{kind}_hot"}
        assert dump.folded("--focus", f"^{kind}_hot$").weight() > 0
    assert "inlined_idle" not in names or "global" not in kinds
    assert {"alone", "wrapped"} <= names
    assert not [name for name in names if "alias" in name or "wrapper" in name]
    notes = dump.info()["notes"]
    assert any("folded into one" in note for note in notes)
    sampler("pack")
    program.unlink()
    assert (dump.folded(), dump.info()["notes"]) == (folded, notes)


@pytest.mark.full
@pytest.mark.parametrize("flag", ["-DSTRONG_ALIAS", "-fno-omit-frame-pointer"])
def test_jump_that_debug_info_does_not_define_is_a_doubt(flag):
    """It might as well be assembly, or a wrapper that was built without -g."""
    notes = profile([build(f"clang -Xclang -fmerge-functions {flag}")]).info()["notes"]
    (note,) = [text for text in notes if "may also stand for" in text]
    assert "global_hot" in note and "global_idle" in note and "wrapper" not in note


@pytest.mark.parametrize("packed", [False, True])
def test_any_name_finds_folded_code(packed):
    program = build(f"{GOLD} -DSTRONG_ALIAS")
    dump = dump_of(program, "global_hot", "alone")
    if packed:
        sampler("pack")
        program.unlink()
    both = "global_hot | global_idle"
    for name in ("global_hot", "global_idle"):
        assert names_in(dump, "--focus", f"^{name}$") == {both}
        assert names_in(dump, "--ignore", f"^{name}$") == {"alone"}
        assert both in sampler("annotate", name).stdout
    rows = json.loads(sampler("report", "--json").stdout)["rows"]
    assert {row["name"] for row in rows} == {both, "alone"}


def test_jump_without_debug_info_is_a_doubt_and_no_name():
    dump = dump_of(build("gcc -g0"), "wrapped")
    for _ in range(2):
        assert names_in(dump) == {"wrapped"}
        assert any("wrapped may also stand for wrapper" in note for note in dump.info()["notes"])
        sampler("pack")
    assert not any("stand for" in note for note in dump_of(build("gcc"), "wrapped").info()["notes"])


@pytest.mark.parametrize(
    "command, strip",
    [
        (f"g++ -O1 -fuse-ld=gold {ICF} -rdynamic", None),
        full(f"g++ -O1 -fuse-ld=gold {ICF} -rdynamic", "-s"),
        full(f"clang++ -fuse-ld=lld {ICF}", "-g"),
    ],
)
def test_cxx_methods_templates_and_constructors(command, strip):
    program = build(command, "folded.cc")
    functions = [name for name in symbols_of(program) if name.startswith("_ZN6shapes")]
    assert len(functions) == 6
    dump = dump_of(program, *functions)
    if strip:
        run(["strip", strip, program])
    area = "shapes::Circle::area | shapes::Square::area"
    assert names_in(dump) == {"shapes::Circle::Circle", area, "shapes::first"}
    assert "long shapes::first<char>(char**) | long shapes::first<int>(int**)" in names_in(
        dump, "--full-names"
    )
    assert area in sampler("report", "--callers", "Square::area").stdout


@pytest.mark.full
def test_rust_functions_without_mangled_names():
    function = '#[no_mangle] pub extern "C" fn NAME(n: u64) -> u64 { n * n + 7 }\n'
    Path("twins.rs").write_text(function.replace("NAME", "hot") + function.replace("NAME", "idle"))
    # rustup finds its toolchain through the user's own environment.
    subprocess.run(["rustc", "-O", "-g", "--crate-type=cdylib", "twins.rs"], check=True)
    assert names_in(dump_of(Path("libtwins.so").absolute(), "hot")) == {"hot | idle"}


@pytest.mark.full
def test_damaged_binaries_never_crash_it():
    program = build(f"{GOLD} -DSTRONG_ALIAS")
    content, text = program.read_bytes(), section_of(program, ".text")
    dump_of(program, *range(text.address, text.address + text.size, 5))
    generator = random.Random(1)
    for _ in range(150):
        damaged = bytearray(content)
        for _ in range(generator.choice([3, 30, 100])):
            damaged[generator.randrange(0x400, len(damaged))] = generator.choice([0, 1, 0x80, 0xFF])
        program.write_bytes(damaged)
        sampler("report")


@pytest.mark.parametrize("linker", ["gold", full("lld"), full("mold")])
def test_many_names_from_other_units_are_cut_and_still_found(linker):
    names = [f"function_with_a_long_name_{number}" for number in range(6)]
    for name in names:
        source = SOURCES / "folded_elsewhere.c"
        run(["gcc", "-c", "-g", "-ffunction-sections", f"-DNAME={name}", source, "-o", f"{name}.o"])
    objects = [f"{name}.o" for name in names]
    run(["gcc", "-shared", f"-fuse-ld={linker}", "-Wl,--icf=all", "-Wl,-Bsymbolic", *objects])
    dump = dump_of(Path("a.out").absolute(), names[0])
    sampler("pack")
    assert names_in(dump, "--focus", f"^{names[-1]}$") == {" | ".join(names[:4]) + " | 2 more"}


@pytest.mark.parametrize("library", ["libc.so.6", full("libm.so.6")])
def test_aliases_of_the_c_library_are_not_taken_for_folded_code(library):
    path = run(["gcc", f"-print-file-name={library}"]).stdout.strip()
    exported = [line.split() for line in run(["nm", "-D", path]).stdout.splitlines()]
    addresses = {int(words[0], 16) for words in exported if words[1] in ("T", "W")}
    names = names_in(dump_of(path, *addresses))
    assert len(names) > 300 and not [name for name in names if "|" in name]
