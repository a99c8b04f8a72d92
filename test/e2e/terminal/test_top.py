"""`sampler top`: into a pipe, and in tmux, from a shell with job control."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest
from dumpwriter import SECOND, DumpWriter
from harness import SAMPLER, agent_environment, compile_program, sampler, start, wait_until
from terminals import PATIENCE, open_terminal
from views import SHOP_STACKS, cells, shop, width, write_stacks


@pytest.fixture
def terminal():
    with open_terminal() as opened:
        yield opened


@contextlib.contextmanager
def running_phases(**settings):
    command = [compile_program("views/phases.c")]
    with start(command, agent_environment(flush="20ms", **settings), stdin=subprocess.PIPE) as host:
        assert host.stdout.readline() == "ready\n"
        yield host


def next_phase(host):
    host.stdin.write("\n")
    host.stdin.flush()


def test_a_finished_run_gives_one_picture_of_its_last_seconds():
    dump = DumpWriter()
    process = dump.process(name="shop")
    app = process.module(shop())
    for label in ("parse_hot", "render_own"):
        for _ in range(100):
            process.sample(app.stack(label), SECOND // 10)
    process.end()
    dump.write()
    text = sampler("top").stdout
    assert text.count("shop [ended]") == 1 and "parse" not in text
    assert cells(text, "render")[0] == "100.0%"
    assert cells(sampler("top", "--window", "1m").stdout, "parse")[:2] == ["50.0%", "10.0 s"]


def open_files(pid):
    paths = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            paths.append(os.readlink(link))
    return " ".join(paths)


def test_it_lets_go_of_rotated_files_that_are_deleted():
    with running_phases(rotate="100ms"):
        wait_until(lambda: len(list(Path().glob("sampler.data.0*"))) > 1)
        oldest = min(Path().glob("sampler.data.0*"))
        with start([SAMPLER, "top", "-i", "50ms", "-c", 2000]) as top:
            assert any("[running]" in line for line in top.stdout)
            oldest.unlink()
            pictures = zip(range(100), (line for line in top.stdout if "[running]" in line))
            assert any(oldest.name not in open_files(top.pid) for _ in pictures)


def test_a_pipe_gets_pictures_until_the_run_ends():
    with running_phases() as host, start([SAMPLER, "top", "-i", "50ms", "-c", 2000]) as top:
        for function in ("morning", "evening"):
            assert any(function in line for line in top.stdout)
            next_phase(host)
        assert host.wait(PATIENCE) == 0
        rest = top.stdout.read()
        assert top.wait(PATIENCE) == 0 and "[ended]" in rest and "\x1b" not in rest


def test_count_ends_it_early():
    with running_phases():
        assert sampler("top", "-i", "50ms", "--count", "3").stdout.count("[running]") == 3


def test_bad_input():
    assert "sampler.data" in sampler("top", status=1).stderr
    assert "--interval" in sampler("top", "-i", "0", status=2).stderr
    assert "--window" in sampler("top", "-w", "0", status=2).stderr


@pytest.mark.full
@pytest.mark.parametrize("settings", [{}, {"rotate": "1s", "keep": 2}], ids=["plain", "rotating"])
def test_it_follows_a_running_program(terminal, settings):
    with running_phases(**settings) as host:
        terminal.top("--window 1s")
        terminal.wait_for(r"phases \[running\](.|\n)* morning ")
        if settings:
            wait_until(lambda: any(Path().glob("sampler.data.00000[4-9]")))
        next_phase(host)
        terminal.wait_for(" evening ", absent="morning")
        next_phase(host)
        terminal.wait_for(r"\[ended\](.|\n)* evening ")


@pytest.mark.full
@pytest.mark.parametrize("how", ["truncated", "moved"])
def test_it_follows_a_dump_that_is_started_over(terminal, how):
    with running_phases() as host:
        terminal.top("--window 1s")
        terminal.wait_for(" morning ")
        if how == "truncated":
            os.truncate("sampler.data", 0)
        else:
            os.rename("sampler.data", "sampler.data.1")
        next_phase(host)
        terminal.wait_for(r"\[running\](.|\n)* evening ", absent="morning")


@pytest.mark.full
def test_it_reads_only_what_was_appended(terminal):
    dump = DumpWriter()
    process = dump.process()
    app = process.module(shop())
    for _ in range(20000):
        process.sample(app.stack("parse_hot", "main_first"), 1000)
    process.status()
    size = len(dump.write().path.read_bytes())
    counters = Path(f"/proc/{terminal.top()}/io")

    def bytes_read():
        return int(counters.read_text().split()[1])

    before = bytes_read()
    for label in ("render", "walk"):
        written = len(dump.data())
        process.sample(app.stack(f"{label}_own"))
        process.status()
        with open("sampler.data", "ab") as file:
            file.write(dump.data()[written:])
        terminal.wait_for(f" {label} ")
    assert bytes_read() - before < size / 4


@pytest.mark.full
def test_keys(terminal):
    write_stacks(SHOP_STACKS)
    terminal.top()
    terminal.wait_for(r"Hottest line\n.* parse ")
    terminal.keys("s")
    terminal.wait_for(r"Hottest line\n.* main ")
    terminal.keys("Down", "Down", "Enter")
    terminal.wait_for(r"Callers.*\n.* parse (.|\n)* render ")
    terminal.keys("Escape")
    terminal.wait_for("Hottest line")
    terminal.keys("b", "b", "b", "b", "Space")
    terminal.wait_for(r"\[frozen\](.|\n)*shop \(100\)(.|\n)*by:thread")


@pytest.mark.full
def test_resizing(terminal):
    write_stacks(SHOP_STACKS)
    terminal.top("-i 1h")
    for columns, rows in ((50, 9), (120, 40), (5, 2), (80, 24)):
        terminal.tmux("resize-window", "-x", columns, "-y", rows)
        if rows > 2:
            screen = terminal.wait_for(rf"\Ashop \[ended\].*\n(.*\n){{{rows - 2}}}q quit.*\n\Z")
            assert max(map(width, screen.splitlines())) <= columns
            assert ("Module" in screen) == (columns > 50)


@pytest.mark.full
@pytest.mark.parametrize(
    "ending, status", [("q", 0), ("C-c", 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)]
)
def test_the_terminal_is_left_as_it_was(terminal, ending, status):
    write_stacks(SHOP_STACKS)
    before = terminal.state()
    pid = terminal.top()
    assert all(now != then for now, then in zip(terminal.state(), before))
    if isinstance(ending, str):
        terminal.keys(ending)
    else:
        os.kill(pid, ending)
    terminal.wait_for_shell()
    assert terminal.state() == before and "Self%" not in terminal.screen()
    terminal.keys("echo status $?", "Enter")
    terminal.wait_for(f"status {status}$")


@pytest.mark.full
def test_ctrl_z_gives_the_terminal_back_until_fg(terminal):
    write_stacks(SHOP_STACKS)
    before = terminal.state()
    pid = terminal.top("-i 1h")
    during = terminal.state()
    for _ in range(2):
        terminal.keys("C-z")
        terminal.wait_for_shell()
        assert terminal.state() == before
        terminal.keys("bg; echo in the $((1 + 1))nd row", "Enter")
        terminal.wait_for("in the 2nd row")
        wait_until(lambda: ") T " in Path(f"/proc/{pid}/stat").read_text())
        assert terminal.state() == before
        terminal.keys("clear; fg", "Enter")
        terminal.wait_for("^q quit")
        assert terminal.state() == during
    terminal.keys("q")
    terminal.wait_for_shell()
    assert terminal.state() == before


@pytest.mark.full
def test_it_ends_with_its_terminal_even_if_hangups_are_ignored(terminal):
    write_stacks(SHOP_STACKS)
    terminal.tmux("set-option", "-s", "exit-empty", "off")
    terminal.keys("trap '' HUP", "Enter")
    status = Path(f"/proc/{terminal.top()}/stat")

    def is_gone():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            return ") Z " in status.read_text()
        return True

    terminal.tmux("kill-pane")
    wait_until(is_gone, PATIENCE)
