"""Code gets its own name or none: stripped, unloaded, rebuilt, generated, or in the vDSO."""

import os
import re
import shutil
from pathlib import Path

import pytest
from dumpwriter import EXACT, MAIN, MODULE, REALTIME_ORIGIN, SECOND, VDSO, DumpWriter, Frame
from harness import compile_program, profile, run, sampler
from symbolizing import SOURCES, build_id_of, known_program, symbols_of, warnings_of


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


PID = 2**22 + 1  # above any real one
MAP = Path(f"root/tmp/perf-{PID}.map")


def jit_dump(text, addresses, uid=os.geteuid()):
    MAP.parent.mkdir(parents=True)
    MAP.write_text(text)
    writer = DumpWriter()
    process = writer.process(pid=PID, uid=uid)
    for address in addresses:
        process.sample([Frame(EXACT, 0, address)], state="jit")
    process.end()
    return writer.write()


def test_perf_map_lines_as_runtimes_write_them():
    text = (
        "3000 100 overwritten\n"
        "0x0000000000001000 0x0000000000000010 int a.Shape.area(int, long)\n"
        "not a line\n"
        "2000 10 JS:*hot /srv/my app.js:1:13\r\n"
        "3010 10 newer\n"
        "4000 10 cut sho"
    )
    names = {
        0x100F: "a.Shape.area",
        0x1010: "[jit]",
        0x2000: "JS:*hot /srv/my app.js:1:13",
        0x3010: "newer",
        0x3020: "overwritten",
        0x4000: "[jit]",
    }
    dump = jit_dump(text, names)
    folded = dump.folded("--sysroot", "root")
    assert folded == {(name,): 4000 * list(names.values()).count(name) for name in names.values()}
    sampler("pack", "--sysroot", "root")
    MAP.unlink()
    assert dump.folded() == folded


def test_jit_code_without_names_gets_a_note_with_its_share():
    def notes(*arguments):
        return [note for note in dump.info(*arguments)["notes"] if "perf-PID.map" in note]

    dump = jit_dump("1000 10 listed\n", [0x1000, 0x1001, 0x1002, 0x2000])
    assert "No names for JIT code (100.0%)" in notes()[0]
    assert "No names for JIT code (25.0%)" in notes("--sysroot", "root")[0]
    MAP.write_text("1000 2000 listed\n")
    assert notes("--sysroot", "root") == []


def test_perf_map_whose_time_was_rounded_down_is_not_too_old():
    MAP.parent.mkdir(parents=True)
    MAP.write_text("1000 10 listed\n")
    os.utime(MAP, ns=(0, REALTIME_ORIGIN))
    writer = DumpWriter()
    process = writer.process(pid=PID, uid=os.geteuid(), time=SECOND // 2)
    process.sample([Frame(EXACT, 0, 0x1000)], state="jit")
    assert writer.write().folded("--sysroot", "root").share("listed") == 1


def make_link(path):
    path.rename("elsewhere")
    path.symlink_to(Path("elsewhere").absolute())


@pytest.mark.parametrize(
    "uid, change, cause",
    [
        (os.geteuid() + 1, lambda _: None, "another user"),
        (os.geteuid(), lambda path: os.utime(path, ns=(0, 10**9 * SECOND)), "older than"),
        (os.geteuid(), make_link, "symbolic link"),
        (os.geteuid(), replace_by_fifo, "regular file"),
    ],
)
def test_perf_map_of_another_process_is_refused(uid, change, cause):
    dump = jit_dump("1000 10 borrowed\n", [0x1000], uid)
    change(MAP)
    assert dump.folded("--sysroot", "root").share("[jit]") == 1
    assert cause in warnings_of(dump, "--sysroot", "root")
    assert "JIT" not in " ".join(dump.info("--sysroot", "root")["notes"])


def profile_runtime(command):
    """Profiles a program that prints its pid, packs the dump, and removes the perf map."""
    dump = profile(command)
    sampler("pack")
    Path(f"/tmp/perf-{dump.result.stdout.split()[0]}.map").unlink()
    return dump.folded()


def stacks_ending_in(folded, pattern):
    stacks = [stack for stack in folded if re.search(pattern, stack[-1])]
    assert sum(folded[stack] for stack in stacks) > folded.weight() / 4
    return stacks


@pytest.mark.full
def test_node_stacks_pass_through_jit_code():
    folded = profile_runtime(["node", "--perf-basic-prof", SOURCES / "hot.js"])
    for stack in stacks_ending_in(folded, r"(inner|outer)Loop .*hot\.js"):
        assert stack[0] == "_start" and "node::Start" in stack


@pytest.mark.full
def test_jvm_stacks_pass_through_jit_code():
    run(["javac", "-d", ".", SOURCES / "Hot.java"])
    flags = ["+UnlockDiagnosticVMOptions", "+DumpPerfMapAtExit", "+PreserveFramePointer"]
    folded = profile_runtime(["java", *(f"-XX:{flag}" for flag in flags), "-cp", ".", "Hot"])
    stacks = stacks_ending_in(folded, r"^Hot\.(innerLoop|main)")
    whole = sum(folded[stack] for stack in stacks if "start_thread" in stack)
    assert whole > 0.95 * sum(folded[stack] for stack in stacks)
