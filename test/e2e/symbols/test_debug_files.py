"""Debug info is found wherever distributions put it, and only the right build's is used."""

import os
import shutil
import socket
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from dumpwriter import DumpWriter
from harness import run, sampler, start, wait_until
from symbolizing import (
    build_id_of,
    known_program,
    section_of,
    symbolize,
    symbols_of,
    warnings_of,
)


class Subject:
    """The known program, with the answers that it gave before the test changed it."""

    def __init__(self, *flags):
        self.path = known_program(*flags)
        self.outer = symbols_of(self.path)["outer"]
        text = section_of(self.path, ".text")
        self.addresses = range(text.address, text.address + min(text.size, 1000))
        self.answers, _ = symbolize(self.path, self.addresses)
        assert any(len(chain) == 3 for chain in self.answers)

    def split(self, debug_file):
        """Moves symbols and debug info to `debug_file`."""
        Path(debug_file).parent.mkdir(parents=True, exist_ok=True)
        run(["objcopy", "--only-keep-debug", self.path, debug_file])
        run(["strip", self.path])

    def link_to(self, debug_file):
        run(["objcopy", f"--add-gnu-debuglink={debug_file}", self.path])

    def by_build_id(self, directory):
        build_id = build_id_of(self.path)
        return Path(directory, ".build-id", build_id[:2], build_id[2:] + ".debug")

    def assert_same_answers(self, *options, **run_options):
        assert symbolize(self.path, self.addresses, *options, **run_options) == (self.answers, "")

    def outer_and_warnings(self, *options):
        """The functions that are reported anywhere in outer(), and what was said on stderr."""
        inside = range(self.outer.address, self.outer.address + self.outer.size)
        chains, warnings = symbolize(self.path, inside, *options)
        return {frame.function for chain in chains for frame in chain}, warnings

    def dump(self):
        writer = DumpWriter()
        process = writer.process()
        process.sample(process.module(self.path).stack(self.outer.address))
        process.end()
        return writer.write()


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["build-id", "checksum"])
@pytest.mark.parametrize("place", ["symbols.dbg", ".debug/symbols.dbg"])
def test_debuglink(place, flags):
    subject = Subject(*flags)
    subject.split(place)
    subject.link_to(place)
    subject.assert_same_answers()


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["build-id", "checksum"])
def test_debuglink_to_another_build_is_refused(flags):
    run(["objcopy", "--only-keep-debug", known_program("-O1", *flags), "other.dbg"])
    subject = Subject(*flags)
    subject.split("symbols.dbg")
    subject.link_to("symbols.dbg")
    os.replace("other.dbg", "symbols.dbg")
    functions, warnings = subject.outer_and_warnings()
    assert functions == {"??"}
    assert "symbols.dbg belongs to another build" in warnings


def test_debug_file_that_lost_its_build_id_is_known_by_its_checksum():
    subject = Subject()
    subject.split("symbols.dbg")
    run(["objcopy", "--remove-section=.note.gnu.build-id", "symbols.dbg"])
    subject.link_to("symbols.dbg")
    subject.assert_same_answers()


def test_unreadable_debug_file_is_named():
    subject = Subject()
    subject.split(subject.by_build_id("store"))
    os.truncate(subject.by_build_id("store"), 5000)
    functions, warnings = subject.outer_and_warnings("--debug-dir", "store")
    assert functions == {"??"} and ".debug: the file is cut short" in warnings


def test_unusable_debug_info_in_the_binary_is_no_matter_beside_a_debug_file():
    subject = Subject()
    shutil.copy(subject.path, "known.debug")
    run(["objcopy", "--add-section", f".debug_sup={__file__}", subject.path])
    subject.assert_same_answers()
    os.remove("known.debug")
    assert "only symbols are used" in subject.outer_and_warnings()[1]


def test_debug_dir_by_build_id_with_compressed_sections():
    subject = Subject()
    subject.split(subject.by_build_id("store"))
    run(["objcopy", "--compress-debug-sections=zlib", subject.by_build_id("store")])
    assert subject.outer_and_warnings() == ({"??"}, "")
    subject.assert_same_answers("--debug-dir", ".", "--debug-dir", "store")


@pytest.mark.parametrize("name", ["known", "known.debug"])
def test_debug_dir_by_name(name):
    subject = Subject()
    subject.split(f"store/{name}")
    subject.assert_same_answers("--debug-dir", "store")


def test_sysroot_holds_the_binary_and_its_debug_info():
    subject = Subject()
    subject.split(subject.by_build_id("root/usr/lib/debug"))
    dump = subject.dump()
    moved = Path("root", *subject.path.parts[1:])
    moved.parent.mkdir(parents=True)
    subject.path.rename(moved)
    assert "is missing" in warnings_of(dump)
    assert dump.folded("--sysroot", "root").share("outer") == 1
    assert warnings_of(dump, "--sysroot", "root") == ""


def test_mini_debug_info():
    subject = Subject()
    subject.split("mini")
    run(["strip", "--strip-debug", "mini"])
    run(["xz", "mini"])
    run(["objcopy", "--add-section", ".gnu_debugdata=mini.xz", subject.path])
    assert subject.outer_and_warnings() == ({"outer"}, "")


def share_through_dwz(subject, *options):
    shutil.copy(subject.path, "sibling")
    run(["dwz", *options, "-m", "shared.debug", "-M", "shared.debug", subject.path, "sibling"])


@pytest.mark.full
def test_dwz():
    subject = Subject()
    share_through_dwz(subject)
    subject.assert_same_answers()

    Path("store").mkdir()
    os.rename("shared.debug", "store/shared.debug")
    functions, warnings = subject.outer_and_warnings()
    assert functions == {"outer"}
    assert "dwz file shared.debug is missing" in warnings
    subject.assert_same_answers("--debug-dir", "store")


@pytest.mark.full
def test_supplementary_file_is_named_as_unreadable():
    subject = Subject()
    share_through_dwz(subject, "-5")
    functions, warnings = subject.outer_and_warnings()
    assert functions == {"outer"}
    assert ".debug_sup" in warnings


@pytest.mark.full
def test_zstd_is_read_or_named():
    subject = Subject()
    run(["objcopy", "--compress-debug-sections=zstd", subject.path])
    functions, warnings = subject.outer_and_warnings()
    if warnings:  # libdw reads it from 0.189 on
        assert "zstd" in warnings and functions == {"outer"}
    else:
        subject.assert_same_answers()


@pytest.mark.parametrize("replacement", ["nothing", "fifo", "package"])
def test_lost_dwo_is_named_and_falls_back_to_symbols(replacement):
    subject = Subject("-gsplit-dwarf", "-gdwarf-4", "-dumpdir", f"{Path.cwd()}/")
    parts = list(Path().glob("*.dwo"))
    assert len(parts) == 2
    if replacement == "package":
        run(["dwp", "-e", subject.path])
    for part in parts:
        part.unlink()
        if replacement == "fifo":
            os.mkfifo(part)
    functions, warnings = subject.outer_and_warnings()
    if warnings or replacement != "package":  # libdw reads packages from 0.191 on
        assert functions == {"outer"}
        assert (".dwp" if replacement == "package" else "known.dwo") in warnings
    else:
        subject.assert_same_answers()


def is_served(url):
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read()
    except (urllib.error.URLError, ConnectionError):
        return False


@pytest.mark.full
def test_debuginfod_gives_debug_info_and_lost_binaries():
    subject = Subject()
    build_id = build_id_of(subject.path)
    Path("served").mkdir()
    shutil.copy(subject.path, "served")
    run(["strip", subject.path])
    dump = subject.dump()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    env = {"DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": Path("cache").absolute()}
    with start(["debuginfod", "-p", port, "-d", ":memory:", "-F", "served"]):
        wait_until(lambda: is_served(f"{url}/buildid/{build_id}/debuginfo"))
        assert subject.outer_and_warnings() == ({"??"}, "")
        answers, said = symbolize(subject.path, subject.addresses, env=env)
        assert answers == subject.answers and "downloading the debug info of known" in said
        subject.path.unlink()
        result = sampler("export", "--format", "folded", dump.path, env=env)
    assert result.stdout.startswith("outer")
    assert result.stderr == f"sampler: downloading known from 127.0.0.1:{port}\n"
