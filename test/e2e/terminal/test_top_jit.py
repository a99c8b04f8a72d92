"""`sampler top` follows a perf map while the runtime writes it."""

import contextlib
import fcntl
import os
import signal
import time
from pathlib import Path

import pytest
from dumpwriter import EXACT, MONOTONIC_ORIGIN, SECOND, DumpWriter, Frame
from harness import PROGRAMS, SAMPLER, agent_environment, start
from tracing import STRACE, bytes_read, system_calls

PID = 2**22 + 1  # above any real one
MAP = Path(f"root/tmp/perf-{PID}.map")
PICTURES = 1000
UNNAMED = "s  [jit]"  # as a function, after its total time


def pictures_of(top):
    picture = ""
    for line in top.stdout:
        if "[running]" in line and picture:
            yield picture
            picture = ""
        picture += line


def wait_for(pictures, *present, absent=()):
    last = None
    for last in pictures:
        if all(text in last for text in present) and not any(text in last for text in absent):
            return last
    pytest.fail(f"no picture has {present} without {absent}; the last is\n{last}")


@contextlib.contextmanager
def watching(*addresses, tracer=()):
    """Yields the pictures of a run that is still going, with a sample at each address."""
    MAP.parent.mkdir(parents=True, exist_ok=True)
    dump = DumpWriter()
    process = dump.process(pid=PID, uid=os.geteuid())
    for address in addresses:
        process.sample([Frame(EXACT, 0, address)], state="jit")
    process.status()
    window = time.monotonic_ns() // SECOND + MONOTONIC_ORIGIN // SECOND
    options = ["--sysroot", "root", "-w", f"{window}s", "-i", "50ms", "-c", PICTURES]
    with dump.write().path.open("r+") as writer:
        fcntl.lockf(writer, fcntl.LOCK_SH, 1)
        with start([*tracer, SAMPLER, "top", *options]) as top:
            yield pictures_of(top)
            fcntl.lockf(writer, fcntl.LOCK_UN, 1)
            top.stdout.read()
            assert top.wait() == 0


def append(text):
    with MAP.open("a") as file:
        file.write(text)


def test_a_map_that_appears_and_grows_names_the_code_that_was_seen_before():
    with watching(0x1000, 0x2000) as pictures:
        wait_for(pictures, UNNAMED, "100.0% unnamed")
        append("1000 10 early\n")
        wait_for(pictures, " early ", UNNAMED, "50.0% unnamed")
        append("2000 10 late\n")
        wait_for(pictures, " early ", " late ", " 0% unnamed", absent=[UNNAMED])


def test_a_later_line_makes_an_address_ambiguous_once_it_is_whole():
    with watching(0x1000, 0x1008, 0x2000) as pictures:
        append("1000 10 former\n")
        wait_for(pictures, " former ")
        append("1008 8 half\n1000 8 succ")
        assert "succ" not in wait_for(pictures, " former | half ")
        append("essor\n")
        wait_for(pictures, " former | half ", " former | successor ", "ambiguous")


def replace(text):
    Path("new").write_text(text)
    os.replace("new", MAP)


def write_over(text):
    with MAP.open("r+") as file:
        file.write(text)


def cut_under_writer(text):
    with MAP.open("r+") as file:
        file.seek(0, os.SEEK_END)
        os.truncate(MAP, 0)
        file.write(text)


@pytest.mark.parametrize("change", [replace, write_over, MAP.write_text, cut_under_writer])
@pytest.mark.parametrize("padding", [0, 13, 100], ids=["shorter", "as-long", "longer"])
def test_a_map_that_is_started_over_is_read_from_its_start(change, padding):
    with watching(0x1000, 0x2000) as pictures:
        append("1000 10 old1\n2000 10 kept\n")
        wait_for(pictures, " old1 ", " kept ")
        change("1000 10 new1\n" + "\n" * padding)
        wait_for(pictures, " new1 ", " kept ", absent=["old1"])


def test_the_warning_about_a_leftover_map_goes_when_the_runtime_starts_its_own():
    MAP.parent.mkdir(parents=True)
    MAP.write_text("1000 10 borrowed\n")
    os.utime(MAP, ns=(0, 10**9 * SECOND))
    with watching(0x1000) as pictures:
        wait_for(pictures, UNNAMED, "older than")
        MAP.write_text("1000 10 genuine\n")
        wait_for(pictures, " genuine ", absent=["older than", UNNAMED])
        MAP.unlink()
        MAP.symlink_to("elsewhere")
        wait_for(pictures, " genuine ", "no longer used")


def test_only_what_a_map_has_gained_is_read():
    MAP.parent.mkdir(parents=True)
    MAP.write_text("".join(f"{0x100000 + 16 * i:x} 10 filler{i}\n" for i in range(20000)))
    with watching(0x1000, 0x2000, tracer=STRACE) as pictures:
        for turn in range(5):
            append(f"1000 10 turn{turn}\n")
            wait_for(pictures, f" turn{turn} ")
    assert 1 <= bytes_read(system_calls(), MAP.name) / MAP.stat().st_size < 1.1


@pytest.mark.full
def test_node_is_named_as_it_runs_with_its_map_or_without():
    command = ["node", "--perf-basic-prof", PROGRAMS / "symbols/phases.js"]
    with start(command, agent_environment(flush="20ms")) as node:
        assert node.stdout.readline() == "ready\n"
        path = Path(f"/tmp/perf-{node.pid}.map")
        hidden = path.rename(path.with_suffix(".hidden"))
        try:
            with start([SAMPLER, "top", "-w", "1s", "-i", "50ms", "-c", PICTURES]) as top:
                pictures = pictures_of(top)
                wait_for(pictures, "morning (")
                hidden.rename(path)
                os.kill(node.pid, signal.SIGUSR2)
                wait_for(pictures, "evening (", absent=["morning"])
        finally:
            hidden.unlink(missing_ok=True)
            path.unlink(missing_ok=True)
