"""Dumps with known content for the tests of the terminal views, and ways to read those views."""

import fcntl
import json
import os
import pty
import re
import struct
import termios
import unicodedata

from dumpwriter import MS, DumpWriter
from harness import PROGRAMS, SAMPLER, TIMEOUT, compile_program, sampler, start

SOURCES = PROGRAMS / "views"
TICK = 4 * MS


def shop():
    return compile_program("views/shop.c", SOURCES / "annex.c")


def line_of(label, file="shop.c"):
    lines = (SOURCES / file).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if label in line)


def write_stacks(stacks, path="sampler.data", program=None):
    """`stacks` maps labels, leaf first and apart by spaces, to a number of 4 ms samples."""
    dump = DumpWriter()
    process = dump.process(name="shop")
    module = process.module(program or shop())
    for labels, count in stacks.items():
        stack = module.stack(*(int(w, 0) if w[0] == "0" else w for w in labels.split()))
        for _ in range(count):
            process.sample(stack, TICK)
    process.end()
    return dump.write(path)


# 1,000 samples, so 4 s. parse is called from two places, and walk calls itself.
SHOP_STACKS = {
    "parse_hot main_first": 400,
    "parse_cold main_first": 50,
    "in_checksum main_first": 150,
    "parse_hot render_call main_second": 100,
    "render_own main_second": 94,
    "walk_own walk_call walk_call walk_call main_second": 200,
    "in_first_helper main_second": 4,
    "in_second_helper main_second": 2,
}


def view_json(*arguments, **options):
    return json.loads(sampler(*arguments, "--json", **options).stdout)


def rows_by_name(*arguments):
    return {row["name"]: row for row in view_json(*arguments)["rows"]}


def cells(text, word):
    """The cells of the first table row that has `word` in a cell."""
    rows = (re.split(r"\s{2,}", line.strip()) for line in text.splitlines())
    return next(row for row in rows if len(row) > 1 and any(word in cell for cell in row))


def width(line):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


def without_colour(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def on_terminal(*arguments, columns=80, rows=24, env=None):
    """What `sampler` prints, on both of its streams, to a terminal of this size."""
    master, slave = pty.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    env = {"TERM": "xterm", **(env or {})}
    with open(master, "rb", 0) as terminal:
        with start([SAMPLER, *arguments], env, stdout=slave, stderr=slave) as process:
            os.close(slave)
            output = b""
            try:
                while chunk := terminal.read(1 << 16):
                    output += chunk
            except OSError:
                pass  # how a terminal says that its last writer is gone
            assert process.wait(TIMEOUT) == 0, output
    return output.decode().replace("\r\n", "\n")
