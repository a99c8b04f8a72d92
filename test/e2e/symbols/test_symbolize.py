"""`sampler symbolize`, and its agreement with llvm-symbolizer."""

import os
import random
import re
import struct
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from harness import SAMPLER, compile_program, run, sampler, start
from symbolizing import (
    SOURCES,
    as_input,
    known_program,
    parse_chains,
    random_code_addresses,
    section_of,
    symbolize,
    symbols_of,
)


def test_layout_is_that_of_addr2line():
    program = known_program()
    outer = symbols_of(program)["outer"]
    addresses = as_input([*range(outer.address, outer.address + outer.size), 0, 2**64 - 1])
    theirs = run(["addr2line", "-afiC", "-e", program], input=addresses).stdout
    ours = sampler("symbolize", "-e", program, input=addresses).stdout
    assert "\nmiddle\n" in ours
    assert ours == re.sub(r" \(discriminator \d+\)", "", theirs)


def test_addresses_are_read_as_people_write_them():
    program = known_program()
    at = symbols_of(program)["outer"].address
    text = f"{at:x}\r\n\n  0X{at:X}\t{at:#018x}"
    from_input = sampler("symbolize", "-e", program, input=text).stdout
    assert [chain[-1].function for chain in parse_chains(from_input)] == ["outer"] * 3
    assert sampler("symbolize", "-e", program, *text.split()).stdout == from_input


@pytest.mark.parametrize("word", ["main", "-1", "0x", "1" * 17])
def test_bad_address_is_reported_and_still_answered(word):
    program = known_program()
    text = f"{word}\n{symbols_of(program)['outer'].address:x}\n"
    result = sampler("symbolize", "-e", program, input=text, status=1)
    assert f"'{word}' is not a hexadecimal address" in result.stderr
    assert [chain[-1].function for chain in parse_chains(result.stdout)] == ["??", "outer"]


def test_each_answer_comes_before_the_next_question():
    program = known_program()
    with start([SAMPLER, "symbolize", "-e", program], stdin=-1) as process:
        for name in ("main", "other_file"):
            print(hex(symbols_of(program)[name].address), file=process.stdin, flush=True)
            assert [process.stdout.readline() for _ in range(3)][1] == name + "\n"


def test_unusable_files_are_refused_by_name():
    os.mkfifo("fifo")
    Path("text").write_text("hello\n" * 100)
    Path("cut").write_bytes(known_program().read_bytes()[:5000])
    run(["gcc", "-c", SOURCES / "other.c"])
    causes = {
        "absent": "No such file",
        "fifo": "regular file",
        "text": "not an ELF file",
        "cut": "cut short",
        "other.o": "not an executable",
    }
    for name, cause in causes.items():
        message = sampler("symbolize", "-e", name, status=1).stderr
        assert name in message and cause in message
    assert "-e BINARY" in sampler("symbolize", status=2).stderr


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-Wl,-z,now",
        "-fcf-protection -Wl,-z,ibtplt",
        "-fuse-ld=gold",
        pytest.param("-fuse-ld=lld", marks=pytest.mark.full),
    ],
)
def test_plt_stubs_are_named(flags):
    program = known_program("-s", *flags.split())
    listing = run(["objdump", "-d", program]).stdout
    stubs = re.findall(r"^(\w+) <(\w+@plt)>:", listing, re.M)
    assert "clock@plt" in dict(stubs).values()
    chains, _ = symbolize(program, [int(at, 16) + offset for at, _ in stubs for offset in (0, 5)])
    assert [chain[0].function for chain in chains] == [name for _, name in stubs for _ in (0, 5)]


def test_symbol_without_a_size_names_only_its_own_code():
    flags = [SOURCES / "leaves.S", SOURCES / "other.c", "-g0", "-rdynamic"]
    program = compile_program("symbols/calls_leaves.c", *flags)
    symbols = symbols_of(program)
    addresses = [symbols["sizeless"].address + 2, symbols["twin"].address]
    assert addresses == sorted(addresses)
    run(["strip", "-x", program, "-o", "without-statics"])
    chains, _ = symbolize("without-statics", addresses)
    assert [chain[0].function for chain in chains] == ["sizeless", "??"]


@pytest.mark.parametrize("flags", ["-g", "-g0"])
def test_symbol_without_a_size_names_only_the_code_that_it_leads_to(flags):
    program = compile_program("symbols/sizeless.S", "-no-pie", flags)
    run(["objcopy", "-O", "binary", "--only-section=.probes", program, "probes"])
    probes = [address for (address,) in struct.iter_unpack("<Q", Path("probes").read_bytes())]
    own = [
        "returns",
        "jumps_away",
        "returns_early",
        *["has_labels"] * 2,
        "switches",
        "calls_on",
        "main",
    ]
    chains, _ = symbolize(program, probes)
    assert [chain[0].function for chain in chains] == own + ["??"] * 5


def test_start_up_code_does_not_name_what_follows_it():
    Path("first.s").write_text(".text; .fill 64, 1, 0x90; ret; .section .note.GNU-stack")
    run(["gcc", "first.s", SOURCES / "known.c", SOURCES / "other.c", "-o", "program"])
    start = symbols_of("program")["frame_dummy"].address
    chains, _ = symbolize("program", [start + 4, start + 40])
    assert [chain[0].function for chain in chains] == ["frame_dummy", "??"]


@pytest.mark.parametrize("rounds", [40, pytest.param(600, marks=pytest.mark.full)])
def test_damaged_binaries_never_crash_it(rounds):
    program = known_program()
    content, text = program.read_bytes(), section_of(program, ".text")
    addresses = as_input(range(text.address - 100, text.address + 1000, 3))
    generator = random.Random(rounds)
    for _ in range(rounds):
        damaged = bytearray(content)
        for _ in range(generator.choice([3, 30, 100])):
            damaged[generator.randrange(len(damaged))] = generator.choice([0, 1, 0x7F, 0x80, 0xFF])
        program.write_bytes(damaged)
        result = sampler("symbolize", "-e", program, input=addresses, status=None)
        assert result.returncode in (0, 1), result.stderr


def without_clone_suffix(name):
    return re.sub(
        r"(\.(cold|part|isra|constprop|localalias|lto_priv)(\.\d+)?)+$| \[clone .*", "", name
    )


def aliases_in(binary):
    """Maps each name to those that share its address. Identical code is folded under several."""
    by_address, aliases = defaultdict(set), defaultdict(set)
    for at, name in re.findall(r"^(\w+) \w (.+)$", run(["nm", "-C", binary]).stdout, re.M):
        by_address[at].add(without_clone_suffix(name))
    for names in by_address.values():
        for name in names:
            aliases[name] |= names
    return aliases


def disagreements(binary, count):
    addresses = random_code_addresses(binary, count)
    command = ["llvm-symbolizer", "--output-style=GNU", "-a", "--no-demangle", "-e", binary]
    answers = run(command, input=as_input(addresses)).stdout
    # LLVM's demangler spells some names its own way, and fails on others.
    theirs = parse_chains(run(["c++filt", "--no-verbose"], input=answers).stdout)
    ours, _ = symbolize(binary, addresses)
    assert len(ours) == len(theirs) == count
    assert sum(len(chain) > 1 for chain in ours) > count / 20
    aliases = aliases_in(binary)

    def agree(our, their):
        # Without a line, llvm-symbolizer gives the symbol table's file, which has no directory.
        if our.line != their.line or (our.line and our.file != their.file):
            return False
        name = without_clone_suffix(their.function)
        # It leaves out the scope of a C++ function that has no linkage name.
        is_unqualified = our.function.endswith("::" + name) or f"::{name}(" in our.function
        return our.function == name or our.function in aliases[name] or is_unqualified

    return [
        (hex(address), our, their)
        for address, our, their in zip(addresses, ours, theirs)
        if len(our) != len(their) or not all(map(agree, our, their))
    ]


def large_binary(kind):
    if kind == "python":
        return Path(sys.executable).resolve()
    compiler, *flags = kind.split()
    return compile_program("symbols/library_heavy.cc", *flags, compiler=compiler)


@pytest.mark.full
@pytest.mark.parametrize("kind", ["python", "g++ -O2", "clang++ -O2"])
def test_agrees_with_llvm_symbolizer(kind):
    count = 20000
    differing = disagreements(large_binary(kind), count)
    assert len(differing) <= count / 1000, differing[:5]
