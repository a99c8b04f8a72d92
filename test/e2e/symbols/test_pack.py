"""A packed dump reads the same without its binaries."""

import os
import shutil
from pathlib import Path

import pytest
from actor import finish, paused_actor
from dumpwriter import CALLBACK, DumpWriter, chunk, string, varint
from harness import IS_ROOT, Dump, compile_program, profile, run, sampler
from symbolizing import SOURCES, known_program, symbols_of, warnings_of

EXPORTS = [["export", "--format", name] for name in ("folded", "callgrind", "speedscope")]


def views_of(path, *selectors):
    """Output in which names, files and lines show."""
    commands = [*EXPORTS, ["export", "--format", "folded", "--full-names"]]
    results = [sampler(*command, *selectors, path) for command in commands]
    return [(result.stdout, result.stderr) for result in results] + Dump(path).samples()


@pytest.mark.parametrize("source", ["known.c", pytest.param("known.cc", marks=pytest.mark.full)])
def test_real_dump_reads_the_same_after_a_rebuild(source):
    extra = [SOURCES / "other.c"] if source == "known.c" else []
    shutil.copy(compile_program(f"symbols/{source}", *extra), "known")
    dump = profile(["./known"])
    unpacked, before = dump.path.read_bytes(), views_of(dump.path)
    assert sampler("pack").stderr == ""
    assert dump.path.read_bytes().startswith(unpacked)
    known_program("-O0")
    assert views_of(dump.path) == before


def test_record_packs_unless_told_not_to():
    program = known_program()
    sampler("record", "-o", "packed.data", "--", program)
    sampler("record", "-o", "plain.data", "--no-pack", "--", program)
    program.unlink()
    assert Dump("packed.data").folded().weight("middle", "leaf") > 0
    assert Dump("plain.data").folded().weight("leaf") == 0


def test_locks_callbacks_and_creation_stacks_are_packed():
    program = Path(
        shutil.copy(compile_program("symbols/calls_leaves.c", SOURCES / "leaves.S"), ".")
    )
    writer = DumpWriter()
    process = writer.process(events="lock")
    app = process.module(program.absolute())
    process.thread(7, "worker", app.frame("framed"), created_by=app.callers("grandparent"))
    stack = [app.frame("frameless"), app.frame("sizeless", CALLBACK), *app.callers("caller")]
    lock = app.frame(app.addresses["shared_state"] + 40)
    process.sample(stack, event="lock", tid=7, metadata=lock)
    process.end()
    dump = writer.write()
    sampler("pack")
    program.unlink()
    assert dump.folded("--creation-stacks").share("grandparent", "caller", "sizeless") == 1
    assert "shared_state+0x28" in sampler("report", "--by", "lock").stdout


class Growing:
    """A dump of the known program that the test adds samples to."""

    def __init__(self, program, path="sampler.data", **header):
        self.writer = DumpWriter(**header)
        self.process = self.writer.process()
        self.module = self.process.module(program)
        self.dump = self.writer.write(path)

    def add(self, *places):
        self.writer.chunks.clear()
        for place in places:
            self.process.sample(self.module.stack(place))
        self.process.end()
        with self.dump.path.open("ab") as file:
            file.write(b"".join(self.writer.chunks))
        return self.dump


def leaves_of(dump, *options):
    return {stack[-1] for stack in dump.folded(*options)}


def test_packing_again_adds_only_what_is_new():
    program = known_program()
    growing = Growing(program)
    dump = growing.add("leaf")
    sampler("pack")
    once = dump.path.read_bytes()
    sampler("pack")
    assert dump.path.read_bytes() == once

    growing.add("leaf", "rare")
    assert leaves_of(dump) == {"leaf", "rare"}
    sampler("pack")
    assert dump.path.read_bytes().count(b"\x04leaf") == 1

    growing.add("finish")
    unnamed = f"known+{symbols_of(program)['finish'].address:#x}"
    program.unlink()
    assert leaves_of(dump) == {"leaf", "rare", unnamed}
    assert "is missing, so the code that was not packed has no names" in warnings_of(dump)


@pytest.mark.parametrize("keep_binary", [True, False])
def test_debug_info_found_later_improves_a_packed_dump(keep_binary):
    program = known_program()
    Path("store").mkdir()
    run(["objcopy", "--only-keep-debug", program, "store/known.debug"])
    dump = Growing(program).add("leaf")
    run(["strip", program])
    sampler("pack")
    if not keep_binary:
        program.unlink()
    assert leaves_of(dump) != {"leaf"} and warnings_of(dump) == ""
    assert leaves_of(dump, "--debug-dir", "store") == {"leaf"}
    sampler("pack", "--debug-dir", "store")
    shutil.rmtree("store")
    assert leaves_of(dump) == {"leaf"}


def test_stale_binary_is_reported_and_can_be_packed_later():
    dump = Growing(known_program()).add("leaf")
    known_program("-O0")
    assert "has changed" in sampler("pack").stderr
    program = known_program()
    sampler("pack")
    program.unlink()
    assert leaves_of(dump) == {"leaf"}


def test_copy_is_private_and_leaves_the_original():
    program = known_program()
    dump = Growing(program).add("leaf")
    original = dump.path.read_bytes()
    sampler("pack", "-o", "copy.data")
    program.unlink()
    assert dump.path.read_bytes() == original
    assert leaves_of(Dump("copy.data")) == {"leaf"}
    assert Path("copy.data").stat().st_mode & 0o777 == 0o600


def test_each_rotated_file_stands_alone_and_a_copy_holds_them_all():
    program = known_program()
    DumpWriter(run_id=9, flags=1).write("run")
    Growing(program, "run.000001", run_id=9, sequence=1).add("leaf")
    second = Growing(program, "run.000002", run_id=9, sequence=2).add("leaf", "rare")
    sampler("pack", "run", "-o", "merged")
    sampler("pack", "run")
    program.unlink()
    assert Dump("merged").folded() == Dump("run").folded() == {("leaf",): 8000, ("rare",): 4000}
    os.remove("run.000001")
    assert leaves_of(second) == {"leaf", "rare"}


def test_dump_that_was_cut_short_can_be_packed():
    program = known_program()
    dump = Growing(program).add("leaf")
    with dump.path.open("ab") as file:
        file.write(chunk(1, bytes(100000))[:50])
    sampler("pack", "-o", "copy.data")
    sampler("pack")
    program.unlink()
    assert leaves_of(dump) == leaves_of(Dump("copy.data")) == {"leaf"}


@pytest.mark.full
def test_names_beyond_one_chunk():
    program = known_program()
    symbols = symbols_of(program)
    dump = Growing(program).add(*range(symbols["main"].address, symbols["main"].address + 40000))
    before = dump.folded()
    size = dump.path.stat().st_size
    sampler("pack")
    assert dump.path.stat().st_size - size > 2**20
    program.unlink()
    assert dump.folded() == before


def test_read_only_dump_gets_advice():
    dump = Growing(known_program()).add("leaf")
    dump.path.chmod(0o444)
    message = sampler("pack", status=1, unprivileged=IS_ROOT).stderr
    assert "Permission denied" in message and "-o" in message


def test_malformed_packed_record_is_ignored():
    dump = Growing(known_program()).add("leaf")
    entry_without_its_function = varint(4) + string(bytes([0, 1, 5, 0, 0]))
    body = string(b"\x01key") + varint(1) + entry_without_its_function
    with dump.path.open("ab") as file:
        file.write(chunk(0, varint(64) + string(body)))
    assert leaves_of(dump) == {"leaf"}
    assert "1 record could not be read" in warnings_of(dump)


def test_copy_of_a_live_run_does_not_claim_a_crash():
    with paused_actor("first 300 pause") as process:
        sampler("pack", "-o", "copy.data")
        finish(process)
    (warning,) = Dump("copy.data").info()["warnings"]
    assert "or still ran when this dump was copied" in warning
