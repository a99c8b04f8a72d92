"""`sampler browse`, in tmux."""

import os
import re
import signal

import pytest
from dumpwriter import DumpWriter
from harness import sampler
from terminals import open_terminal
from views import SHOP_STACKS, cells, shop, width, without_colour, write_stacks

pytestmark = pytest.mark.full


@pytest.fixture
def terminal():
    write_stacks(SHOP_STACKS)
    with open_terminal() as opened:
        yield opened


def selected(terminal):
    lines = terminal.tmux("capture-pane", "-p", "-e").splitlines()
    return without_colour(next(line for line in lines if re.search(r"\x1b\[(\d+;)*7m", line)))


def test_the_panes_follow_the_selected_function(terminal):
    terminal.full_screen("browse")
    assert cells(terminal.screen(), "parse")[:3] == ["55.0%", "2.20 s", "70.0%"]
    terminal.keys("Enter")
    screen = terminal.wait_for(r"\[2 Calls\]")
    assert cells(screen, "from main")[:2] == ["60.0%", "2.40 s"]
    assert cells(screen, "from render")[0] == "10.0%" and cells(screen, "to checksum")[0] == "15.0%"
    terminal.keys("3")
    terminal.wait_for(r"60\.0% .* \+ parse")
    terminal.keys("Right")
    terminal.wait_for(r"15\.0% .* checksum")
    terminal.keys("4")
    terminal.wait_for(r"\[4 Source\]")
    assert "50.0%" in selected(terminal) and "parse_hot" in selected(terminal)
    terminal.keys("5")
    terminal.wait_for(r"\[5 Assembly\]")
    assert re.search(r"71\.4% .* nop", selected(terminal))
    terminal.keys("6")
    screen = terminal.wait_for(r"^60\.0% \(2\.40 s\), self 45\.0%: parse")
    assert re.search(r"^>parse {42}\|walk", screen, re.M), screen
    terminal.keys("Right", "Enter")
    terminal.wait_for(r"^>walk", absent="parse")
    terminal.keys("Escape")
    terminal.wait_for(r"^\|parse +>walk")


def test_calls_can_be_followed_and_retraced(terminal):
    terminal.full_screen("browse")
    terminal.keys("Enter", "Up", "Enter")
    terminal.wait_for("to walk")
    terminal.keys("Escape")
    terminal.wait_for("to checksum")
    terminal.keys("Escape")
    terminal.wait_for(r"\[1 Functions\]")


def test_search_finds_a_part_of_a_name_in_any_case(terminal):
    terminal.full_screen("browse")
    terminal.keys("/", "REND", "Enter")
    terminal.wait_for("^q quit")
    terminal.keys("2")
    terminal.wait_for("to parse")
    terminal.keys("/", "quux")
    terminal.wait_for(r"^/quux_  \(not found\)")


def test_event_thread_and_mine_can_be_switched(terminal):
    dump = DumpWriter()
    process = dump.process(name="shop", events="cpu,alloc")
    app, library = process.module(shop()), process.module("/usr/lib/libother.so")
    process.thread(101, "second")
    for _ in range(3):
        process.sample([*library.stack(0x1000), *app.callers("render_call", "main_second")])
    process.sample(app.stack("walk_own", "main_second"), tid=101)
    process.alloc(app.stack("parse_hot", "main_first"), 64, 1 << 20)
    process.end()
    dump.write()
    terminal.full_screen("browse")
    terminal.wait_for(r"^75\.0% .*libother")
    terminal.keys("m")
    terminal.wait_for(r"^75\.0% .*  render ")
    terminal.keys("t", "Down", "Down", "Enter")
    terminal.wait_for(r"thread 101 \(25\.0% of all\)(.|\n)*^100\.0% .* walk")
    terminal.keys("e")
    terminal.wait_for("^No samples")
    terminal.keys("t", "Enter")
    terminal.wait_for(r"1\.00 MiB .* parse")


@pytest.mark.parametrize("pane", "123456?t")
def test_it_survives_any_size(terminal, pane):
    terminal.full_screen("browse")
    terminal.keys(pane)
    for columns, rows in (30, 8), (3, 2), (1, 1), (150, 40):
        terminal.tmux("resize-window", "-x", columns, "-y", rows)
        terminal.keys("Down", "NPage", "Up")
        assert all(width(line) <= columns for line in terminal.screen().splitlines())
    assert terminal.wait_for(r"\A(.*\n){39}q quit").startswith("shop: 4.00 s of CPU time")


@pytest.mark.parametrize("end", ["q", "C-c", signal.SIGTERM, signal.SIGHUP, signal.SIGSEGV])
def test_the_terminal_is_restored(terminal, end):
    before = terminal.state()
    pid = terminal.full_screen("browse", env="ASAN_OPTIONS=handle_segv=0")
    assert terminal.state() != before
    terminal.keys(end) if isinstance(end, str) else os.kill(pid, end)
    terminal.wait_for_shell()
    assert terminal.state() == before


@pytest.mark.parametrize("kind", ["vt100", "one-that-nobody-knows"])
def test_other_terminals(terminal, kind):
    terminal.full_screen("browse", env=f"TERM={kind}")
    terminal.keys("Down", "Enter")
    assert "$<" not in terminal.wait_for(r"800 ms  walk")


def test_without_a_terminal_it_points_to_report():
    write_stacks(SHOP_STACKS)
    assert "needs a terminal; 'sampler report'" in sampler("browse", status=2).stderr
