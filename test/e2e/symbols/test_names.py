"""Code gets its own name or none: stripped, unloaded, rebuilt, or in the vDSO."""

import os
import re
import shutil
from pathlib import Path

import pytest
from dumpwriter import EXACT, MAIN, MODULE, VDSO, DumpWriter, Frame
from harness import Dump, agent_environment, compile_program, profile, run, sampler
from symbolizing import SOURCES, build_id_of, known_program, symbols_of, warnings_of
from views import view_json


def plugin(entry, *flags):
    options = ["-shared", "-fPIC", "-fno-toplevel-reorder", f"-DENTRY={entry}", *flags]
    return compile_program("symbols/plugin.c", *options, name=f"lib{entry}.so")


def profile_plugins(*arguments):
    return profile([compile_program("symbols/load_in_turn.c"), *arguments])


def test_stripped_function_is_one_unnamed_function_and_not_its_neighbour():
    start = symbols_of(plugin("first"))["unexported"].address
    run(["strip", plugin("first"), "-o", "libfirst.so"])
    dump = profile_plugins("./libfirst.so", "first")
    folded = dump.folded()
    callees = {stack[stack.index("first") + 1] for stack in folded if "first" in stack[:-1]}
    assert callees == {f"libfirst.so+{start:#x}"}
    report = " ".join(sampler("report").stdout.split())
    assert re.search(r"debug info.*libfirst\.so \(stripped, [\d.]+%", report), report


def test_unwind_ranges_are_found_without_section_headers():
    program = known_program()
    outer = symbols_of(program)["outer"]
    writer = DumpWriter()
    process = writer.process()
    process.sample(process.module(program).stack(outer.address + outer.size - 1))
    content = bytearray(program.read_bytes())
    content[0x28:0x30], content[0x3C:0x40] = bytes(8), bytes(4)
    program.write_bytes(content)
    assert writer.write().folded().share(f"known+{outer.address:#x}") == 1


def test_second_library_at_the_address_of_an_unloaded_one():
    dump = profile_plugins(plugin("first"), "first", plugin("again"), "again")
    first, again = dump.result.stdout.split()
    assert first == again
    folded = dump.folded()
    assert 0.3 < folded.share("first") < 0.7 and 0.3 < folded.share("again") < 0.7


def test_vdso_functions_are_named_and_packed():
    dump = profile([compile_program("symbols/clock_loop.c")])
    before = dump.folded()
    assert before.share("__vdso_clock_gettime") > 0.3
    sampler("pack")
    assert b"__vdso_clock_gettime" in dump.path.read_bytes()
    assert dump.folded() == before


def test_another_kernels_vdso_has_no_names():
    writer = DumpWriter()
    process = writer.process()
    process.sample(process.module("linux-vdso.so.1", flags=VDSO).stack(0xC00))
    dump = writer.write()
    assert dump.folded().share("linux-vdso.so.1+0xc00") == 1
    assert "vDSO is another kernel's" in warnings_of(dump)


def dump_of_outer(program):
    writer = DumpWriter()
    process = writer.process()
    process.sample(process.module(program).stack("outer"))
    process.end()
    return writer.write()


def touch(program):
    os.utime(program, ns=(0, program.stat().st_mtime_ns + 1))


def replace_by_fifo(program):
    program.unlink()
    os.mkfifo(program)


NO_ID = "-Wl,--build-id=none"


@pytest.mark.parametrize(
    "flags, change, cause",
    [
        ([], lambda _: known_program("-O1"), "build id differs"),
        ([], lambda _: known_program(NO_ID), "build id differs"),
        ([NO_ID], lambda _: known_program("-O1", NO_ID), "size differs"),
        ([NO_ID], touch, "modification time differs"),
        ([], Path.unlink, "is missing"),
        ([], replace_by_fifo, "regular file"),
        ([], lambda program: program.write_text("#!/bin/sh\n"), "not an ELF file"),
    ],
)
def test_changed_binary_is_never_used(flags, change, cause):
    program = known_program(*flags)
    address, dump = symbols_of(program)["outer"].address, dump_of_outer(program)
    Path("old").mkdir()
    shutil.copy2(program, "old")
    change(program)
    assert dump.folded().share(f"known+{address:#x}") == 1
    assert str(program) in warnings_of(dump) and cause in warnings_of(dump)
    assert dump.folded("--debug-dir", "old").share("outer") == 1


def untouched_program():
    """The original of known_program(), which no test changes."""
    return compile_program("symbols/known.c", SOURCES / "other.c", compiler="gcc")


def make_packer_stub(program):
    """Leaves what UPX does: loadable segments, and no sections, notes or dynamic segment."""
    content = bytearray(program.read_bytes())
    content[0x28:0x30], content[0x3C:0x40] = bytes(8), bytes(4)
    for at in range(0x40, 0x40 + 56 * content[0x38], 56):
        if content[at : at + 4] != b"\1\0\0\0":
            content[at : at + 4] = bytes(4)
    program.write_bytes(content)


def dump_with_record(program, **changes):
    """A sample in outer(), in a module whose record has other fields than the file would give."""
    status, address = program.stat(), symbols_of(untouched_program())["outer"].address
    fields = dict(size=status.st_size, time=status.st_mtime_ns, build_id=b"", path=program)
    size, time, build_id, path = {**fields, **changes}.values()
    writer = DumpWriter()
    process = writer.process()
    process.add(MODULE, [1, MAIN, 0, 0, 1 << 28, size, time], [build_id, path])
    process.sample([Frame(EXACT, 1, address)])
    process.end()
    return writer.write()


@pytest.mark.parametrize("has_id", [True, False])
def test_compressed_program_is_not_said_to_have_changed(has_id):
    program = known_program()
    build_id = bytes.fromhex(build_id_of(program)) * has_id
    make_packer_stub(program)
    dump = dump_with_record(program, build_id=build_id)
    assert "packer such as UPX" in warnings_of(dump) and "changed" not in warnings_of(dump)
    assert ("--debug-dir" in warnings_of(dump)) == has_id
    assert dump.folded("--debug-dir", untouched_program().parent).share("outer") == has_id


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"build_id": b"loaded before an upgrade"}, "is not the code that ran"),
        ({"size": 0, "time": 0}, "deleted or out of sight"),
        ({"time": 1}, "may be another build"),
        ({"path": "/memfd:plugin"}, "loaded from memory"),
        ({"path": "/proc/self/fd/1"}, "through a descriptor"),
    ],
)
def test_untouched_file_is_not_said_to_have_changed(changes, cause):
    said = warnings_of(dump_with_record(known_program(), **changes))
    assert cause in said and "changed" not in said


def test_build_id_that_the_agent_could_not_read_is_no_difference():
    assert dump_with_record(known_program()).folded().share("outer") == 1


def test_touched_binary_with_a_build_id_is_still_used():
    program = known_program()
    dump = dump_of_outer(program)
    touch(program)
    assert dump.folded().share("outer") == 1


def test_stripped_function_is_listed_with_the_exported_one_that_it_ran_under():
    run(["strip", plugin("first"), "-o", "libfirst.so"])
    profile_plugins("./libfirst.so", "first")
    assert view_json("report")["rows"][0]["called_under"] == "first"
    assert re.search(r"libfirst\.so\+0x\w+ \(under first\)", sampler("report").stdout)


def test_stripped_thread_is_listed_with_the_function_that_created_it():
    program = compile_program("symbols/pool.c", "-s", "-rdynamic")
    profile([program])
    assert view_json("report")["rows"][0]["called_under"] == "start_pool"


def test_note_names_the_debian_package_that_has_the_debug_info():
    Path("root/var/lib/dpkg/info").mkdir(parents=True)
    Path("root/var/lib/dpkg/info/first-tools2:amd64.list").write_text("/.\n/lib/libfirst.so\n")
    Path("root/var/lib/dpkg/info/libfirst-doc.list").write_text("/lib/libfirst.so.txt\n")
    Path("root/usr/lib").mkdir(parents=True)
    run(["strip", plugin("first"), "-o", "root/usr/lib/libfirst.so"])
    writer = DumpWriter()
    process = writer.process()
    build_id = bytes.fromhex(build_id_of(plugin("first")))
    process.add(MODULE, [1, MAIN, 0, 0, 1 << 20, 0, 0], [build_id, "/usr/lib/libfirst.so"])
    process.sample([Frame(EXACT, 1, symbols_of(plugin("first"))["first"].address)])
    notes = writer.write().info("--sysroot", "root")["notes"]
    assert any("install debug packages (first-tools2-dbgsym)" in note for note in notes), notes


def test_library_loaded_through_a_descriptor_of_its_file():
    with open(plugin("first")) as file:
        command = [compile_program("symbols/load_in_turn.c"), f"/proc/self/fd/{file.fileno()}"]
        run([*command, "first"], env=agent_environment(), pass_fds=[file.fileno()])
    assert Dump().folded().share("first", "unexported") > 0.5


def names_at(program, labels, strip=()):
    """What a sample at each of the program's labels is called."""
    writer, symbols = DumpWriter(), symbols_of(program)
    process = writer.process()
    copy = Path(shutil.copy(program, "copy")).absolute()
    if strip:
        run(["strip", *strip, copy])
    module = process.module(copy)
    for label in labels:
        process.sample([module.frame(symbols[label].address)])
    return [sample["frames"][0]["function"] for sample in writer.write().samples()]


def test_labels_belong_to_their_function():
    program = compile_program("symbols/labels.S", "-g0")
    owners = {
        "dotted.loop": "dotted",
        "dotted.case": "dotted",
        "plain_loop": "plain",
        "plain_exit": "plain",
        "private": "private",
        "private_loop": "private",
        "tabled_loop": "tabled",
    }
    assert names_at(program, owners) == list(owners.values())


def test_stripped_assembly_is_divided_into_functions():
    program = compile_program("symbols/labels.S", "-g0")
    owners = {"dotted.loop": "dotted", "plain_exit": "plain", "private_loop": "private"}
    expected = [f"copy+{symbols_of(program)[name].address:#x}" for name in owners.values()]
    assert names_at(program, owners, ["--strip-all"]) == expected


def test_instances_that_differ_only_in_their_linkage_names_stay_apart():
    program = compile_program("symbols/generic.S", "-g0")
    labels = ["list.Of(u8).sum", "list.Of(u64).sum"]
    assert names_at(program, labels, ["--strip-symbol", labels[0]]) == ["sum", "sum"]
    assert [row["name"] for row in view_json("report")["rows"]] == sorted(labels)
