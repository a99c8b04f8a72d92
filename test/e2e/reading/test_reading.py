"""Which files a name stands for, and what becomes of those that are not whole."""

import os
import shutil
from pathlib import Path

import pytest
from dumpwriter import CONTINUED, HEADER_SIZE, MS, REALTIME_ORIGIN, SECOND, DumpWriter, chunk
from dumpwriter import record
from harness import Dump, compile_program, sampler
from synthetic import begin, finish, stacks


def write(path, milliseconds, **header):
    dump, process, app = begin(DumpWriter(**header))
    process.sample(app.stack("leaf"), milliseconds * MS)
    return finish(dump, process, path)


def total(*paths):
    return Dump(paths[-1]).folded(*paths[:-1]).weight() // 1000


@pytest.mark.parametrize("command", ["report", "info", "dump", "pause"])
@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda path: None, "No such file"),
        (Path.touch, "empty"),
        (Path.mkdir, "directory"),
        (os.mkfifo, "not a regular file"),
        (lambda path: path.write_text("hello, world\n" * 20), "not a Sampler dump"),
        (lambda path: path.write_bytes(b"PERFILE2" + bytes(200)), "perf report"),
        (lambda path: path.write_bytes(DumpWriter().header[:40]), "cut short"),
        (lambda path: DumpWriter(version=2).write(path), "version 2 is newer"),
    ],
)
def test_what_is_no_dump_is_named_with_the_cause(command, make, cause):
    make(Path("input"))
    result = sampler(command, "input", status=1)
    assert "input" in result.stderr and cause in result.stderr and result.stdout == ""


def three_chunks():
    dump, process, app = begin()
    for weight in (1, 2, 4):
        process.status()
        process.sample(app.stack("leaf"), weight * MS)
    process.status()
    process.end()
    return dump


def test_a_damaged_chunk_is_left_out_with_a_warning():
    dump = three_chunks()
    dump.chunks[2] = dump.chunks[2][:40] + b"\xff" + dump.chunks[2][41:]
    written = dump.write()

    assert total(written.path) == 5 and written.info()["damaged_chunks"] == 1
    assert "damaged" in sampler("report").stdout and "damaged" in sampler("dump").stderr


def test_a_cut_dump_gives_its_whole_chunks_with_a_warning():
    dump = three_chunks()
    Path("cut").write_bytes(dump.header + b"".join(dump.chunks[:4])[:-1])
    assert total("cut") == 3 and "cut short" in sampler("report", "cut").stdout


def test_a_dump_without_its_header_is_read_with_a_warning():
    Path("headless").write_bytes(bytes(HEADER_SIZE) + three_chunks().data()[HEADER_SIZE:])
    assert total("headless") == 7 and "header" in sampler("report", "headless").stdout


def test_samples_outlive_the_records_that_describe_them():
    dump = three_chunks()
    del dump.chunks[0]
    ((stack, value),) = stacks(dump.write()).items()
    assert stack.startswith("[unknown]") and value == 7000


def test_records_of_a_later_release_are_skipped():
    dump = three_chunks()
    dump.chunks.insert(1, chunk(dump.processes[0].image_id, record(40, [1, 2], ["new"])))
    assert total(dump.write().path) == 7 and Dump().info()["warnings"] == []


def test_a_name_stands_for_the_siblings_of_its_run_only():
    write("dump", 1, run_id=77)
    write("dump.uid-33", 2, run_id=77)
    write("dump.uid-34", 4, run_id=78)
    write("dump.old", 8, run_id=77)
    os.mkfifo("dump.uid-35")

    assert total("dump") == 3
    assert total("dump", "./dump.uid-33", "dump") == 3
    assert total("dump", "dump.old") == 11


def test_an_earlier_run_keeps_the_siblings_that_were_not_moved():
    write("dump.old", 1, run_id=77)
    write("dump.uid-33", 2, run_id=77)
    write("dump", 4, run_id=78)
    assert (total("dump.old"), total("dump")) == (3, 4)


def test_a_copy_of_a_dump_counts_once():
    shutil.copy(write("dump", 1).path, "copy")
    assert total("dump", "copy") == 1
    assert "copies of one dump" in sampler("info", "dump", "copy").stderr


def test_a_pattern_stands_for_the_files_of_the_latest_run():
    write("app.10.data", 1, run_id=77)
    write("app.11.data", 2, run_id=78, start=REALTIME_ORIGIN + SECOND)
    write("app.12.data", 4, run_id=78, start=REALTIME_ORIGIN + SECOND)
    assert total("app.%p.data") == 6


def test_rotated_files_open_alone_and_together():
    files = 80
    DumpWriter(run_id=77, flags=1).write("dump")
    for sequence in range(1, files + 1):
        flags = CONTINUED * (sequence > 1)
        dump, process, app = begin(DumpWriter(77, sequence=sequence), flags=flags, cpu_clock_ns=MS)
        process.image_id = 5
        process.sample(app.stack("leaf"), 2 * MS, time=sequence * SECOND)
        process.end() if sequence == files else process.status()
        dump.write(f"dump.{sequence:06}")

    alone, merged = Dump("dump.000002").info(), Dump("dump").info()
    assert (alone["sampled_cpu_ns"], alone["warnings"], alone["finished"]) == (2 * MS, [], True)
    assert (merged["sampled_cpu_ns"], merged["processes"]) == ((2 * files + 1) * MS, 1)
    assert len(Dump("dump").samples()) == files


def test_dumps_of_several_machines_merge():
    for host in ("web-1", "web-2"):
        dump, process, app = begin(host_name=host)
        process.sample(app.stack("leaf"), MS)
        finish(dump, process, host)

    assert stacks(Dump("web-1"), "web-2") == {"leaf": 2000}
    by_process = sampler("report", "--by", "process", "web-1", "web-2").stdout
    assert "100 on web-1" in by_process and "100 on web-2" in by_process


def test_info_knows_a_module_that_only_another_event_uses():
    dump, process, app = begin(events="cpu,alloc")
    other = process.module(compile_program("views/loops.c"))
    process.sample(app.stack("leaf"))
    process.alloc(other.stack("in_helper"), 8)
    written = finish(dump, process)
    sampler("pack")
    modules = [(module["status"], module["packed"]) for module in written.info()["module_list"]]
    assert modules == [("debug-info", True)] * 2
