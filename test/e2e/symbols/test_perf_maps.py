"""Generated code gets the names of its process's perf map, as far as those are certain."""

import os
from pathlib import Path

import pytest
from dumpwriter import EXACT, FORKED, REALTIME_ORIGIN, SECOND, DumpWriter, Frame
from harness import sampler
from symbolizing import warnings_of
from views import view_json

PID = 2**22 + 1  # above any real one
MAP = Path(f"root/tmp/perf-{PID}.map")


def jit_dump(text, addresses, uid=os.geteuid()):
    MAP.parent.mkdir(parents=True, exist_ok=True)
    MAP.write_text(text)
    writer = DumpWriter()
    process = writer.process(pid=PID, uid=uid)
    for address in addresses:
        process.sample([Frame(EXACT, 0, address)], state="jit")
    process.end()
    return writer.write()


def test_perf_map_lines_as_runtimes_write_them():
    text = (
        "0x0000000000001000 0x0000000000000010 int a.Shape.area(int, long)\n"
        "not a line\n"
        "2000 10 JS:*hot /srv/my app.js:1:13\r\n"
        "4000 10 cut sho"
    )
    names = {
        0x100F: "a.Shape.area",
        0x1010: "[jit]",
        0x2000: "hot (my app.js)",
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
        return [note for note in dump.info(*arguments)["notes"] if "JIT code" in note]

    dump = jit_dump("1000 10 listed\n", [0x1000, 0x1001, 0x1002, 0x2000])
    assert "No names for JIT code (100.0%)" in notes()[0]
    assert "perf-PID.map" in notes()[0]
    assert "No names for some JIT code (25.0%)" in notes("--sysroot", "root")[0]
    assert "perf-PID.map" not in notes("--sysroot", "root")[0]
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


def replace_by_fifo(path):
    path.unlink()
    os.mkfifo(path)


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


def test_every_tier_of_a_javascript_function_is_one_function():
    tiers = ["JS:~", "JS:^", "JS:+", "JS:*", "JS:*'", "JS:o*", "LazyCompile:*"]
    names = [f"{tier}get size /srv/my app/a.js:3:9" for tier in tiers]
    names += ["JS:~ file:///srv/b.mjs:7:1", "JS:*emit node:events:40:2", "BytecodeHandler:Add.Wide"]
    text = "".join(f"{n + 1:x}000 10 {name}\n" for n, name in enumerate(names))
    jit_dump(text, [(n + 1) << 12 for n in range(len(names))])
    rows = view_json("report", "--sysroot", "root")["rows"]
    assert {row["name"]: row["samples"] for row in rows} == {
        "get size (a.js)": len(tiers),
        "(anonymous) (b.mjs)": 1,
        "emit (node:events)": 1,
        "Builtins_AddWideHandler": 1,
    }
    assert "get size" in sampler("report", "--sysroot", "root", "--callers", "get size").stdout


def test_a_javascript_function_is_matched_across_checkouts():
    for checkout, line in (("old", "JS:*parse /old/a.js:3:9"), ("new", "JS:^parse /new/a.js:8:9")):
        jit_dump(f"1000 10 {line}\n", [0x1000])
        sampler("pack", "--sysroot", "root", "-o", checkout)
    assert [row["name"] for row in view_json("diff", "old", "new")["rows"]] == ["parse (a.js)"]


def test_an_address_that_several_functions_had_is_ambiguous():
    text = "1000 20 first\n1010 20 second\n2000 10 JS:~f /a.js:1:1\n2000 10 JS:*f /a.js:1:1\n"
    dump = jit_dump(text, [0x1000, 0x1010, 0x1020, 0x2000])
    sampler("pack", "--sysroot", "root")
    assert set(dump.folded()) == {("first",), ("first | second",), ("second",), ("f (a.js)",)}
    (warning,) = dump.info()["warnings"]
    assert warning.startswith("25.0% of the profile is in or under ambiguous code")
    assert "folded" not in " ".join(dump.info()["notes"])


def test_a_forked_worker_has_the_names_of_its_ancestors_and_its_own():
    MAP.parent.mkdir(parents=True)
    MAP.write_text("1000 10 inherited\n2000 10 replaced\n")
    MAP.with_name(f"perf-{PID + 2}.map").write_text("2000 10 own\n")
    writer, parent_image = DumpWriter(), 0
    for pid in range(PID, PID + 3):
        flags = FORKED if parent_image else 0
        process = writer.process(pid=pid, uid=os.geteuid(), flags=flags, parent_image=parent_image)
        parent_image = process.image_id
    for address in (0x1000, 0x2000):
        process.sample([Frame(EXACT, 0, address)], state="jit")
    dump = writer.write()
    sampler("pack", "--sysroot", "root")
    assert set(dump.folded()) == {("inherited",), ("own",)}
