"""What the tests of names share: the known program, and ways to ask about addresses."""

import random
import re
import shutil
from collections import namedtuple
from pathlib import Path

from harness import PROGRAMS, compile_program, run, sampler

SOURCES = PROGRAMS / "symbols"
Frame = namedtuple("Frame", "function file line")
Symbol = namedtuple("Symbol", "address size")


def marked_lines(*sources):
    """Maps each @mark in the sources to its file and line."""
    return {
        found[1]: (str(SOURCES / source), number)
        for source in sources
        for number, text in enumerate((SOURCES / source).read_text().splitlines(), 1)
        if (found := re.search(r"// @([\w-]+)$", text))
    }


def known_program(*flags, compiler="gcc"):
    """A copy of the known program in the current directory, for the test to change."""
    built = compile_program("symbols/known.c", SOURCES / "other.c", *flags, compiler=compiler)
    return Path(shutil.copy(built, Path.cwd()))


def symbols_of(binary):
    table = re.findall(r"^(\w+) (?:(\w{16}) )?\w (\S+)$", run(["nm", "-S", binary]).stdout, re.M)
    return {name: Symbol(int(at, 16), int(size or "0", 16)) for at, size, name in table}


def section_of(binary, name):
    headers = run(["readelf", "-SW", binary]).stdout
    found = re.search(rf"\] {re.escape(name)} +\w+ +(\w+) \w+ (\w+)", headers)
    return Symbol(int(found[1], 16), int(found[2], 16))


def build_id_of(binary):
    return re.search(r"Build ID: (\w+)", run(["readelf", "-n", binary]).stdout)[1]


def random_code_addresses(binary, count):
    text, generator = section_of(binary, ".text"), random.Random(1)
    return [text.address + generator.randrange(text.size) for _ in range(count)]


def parse_chains(text):
    """Reads the layout of `addr2line -afiC` as one list of Frames for each address."""
    chains = []
    for answer in re.split(r"^0x[0-9a-f]+\n", text, flags=re.M)[1:]:
        lines = answer.splitlines()
        places = [re.match(r"(.*):(\d+)", line).groups() for line in lines[1::2]]
        chains.append([Frame(f, file, int(line)) for f, (file, line) in zip(lines[::2], places)])
    return chains


def as_input(addresses):
    return "".join(f"{address:#x}\n" for address in addresses)


def symbolize(binary, addresses, *options, **run_options):
    """Returns the chains, and what was printed on stderr."""
    result = sampler("symbolize", "-e", binary, *options, input=as_input(addresses), **run_options)
    return parse_chains(result.stdout), result.stderr


def stacks_of(dump):
    """Each sample's Frames, leaf first."""
    return [
        [Frame(f["function"], f.get("file") or "", f.get("line") or 0) for f in sample["frames"]]
        for sample in dump.samples()
    ]


def warnings_of(dump, *options, **run_options):
    return sampler("export", "--format", "folded", *options, dump.path, **run_options).stderr
