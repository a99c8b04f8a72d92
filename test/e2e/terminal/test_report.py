"""`sampler report`, on dumps whose every figure is known."""

import os
import re
import signal
from pathlib import Path

import pytest
from dumpwriter import MS, DumpWriter
from harness import SAMPLER, compile_program, run, sampler
from views import (
    SHOP_STACKS,
    TICK,
    cells,
    line_of,
    on_terminal,
    rows_by_name,
    shop,
    view_json,
    width,
    without_colour,
    write_stacks,
)

GROUPINGS = "function line module thread process tag vm-tag state class lock".split()


@pytest.fixture
def shop_dump():
    return write_stacks(SHOP_STACKS)


def write_every_event(name="worker", program=None):
    dump = DumpWriter()
    first = dump.process(100, name, events="cpu,wall,alloc,lock")
    app = first.module(program or shop())
    first.thread(101, name)
    parse, render = app.stack("parse_hot", "main_first"), app.stack("render_own", "main_second")
    first.sample(parse, 30 * MS, tag=name, vm_tag=name)
    first.sample(render, 10 * MS, tid=101, state="system-call")
    first.sample(parse, 100 * MS, "wall")
    first.sample(parse, 300 * MS, "wall", state="blocked")
    first.alloc(parse, 1024, 3 << 20, allocation_id=1, class_name=name)
    first.alloc(render, 64, 1 << 20, allocation_id=2, metadata=4)
    first.free(1)
    first.sample(parse, 70 * MS, "lock", metadata=app.frame("stock_lock"))
    first.sample(render, 30 * MS, "lock", metadata=app.frame("till_lock"))
    first.end()
    second = dump.process(200, "child", events="cpu,wall,alloc,lock")
    second.sample(second.module(program or shop()).stack("walk_own"), 60 * MS)
    second.end()
    dump.write()


def test_health_comes_first_then_functions_with_module_and_hottest_line(shop_dump):
    text = sampler("report").stdout
    assert "sampled 4.00 s of 4.00 s" in text.splitlines()[0]
    assert "shop: 4.00 s of CPU time, 1,000 samples" in text
    hottest = f"shop.c:{line_of('parse_hot')}"
    assert cells(text, "parse") == ["55.0%", "2.20 s", "70.0%", "2.80 s", "parse", "shop", hottest]
    inlined = ["checksum (inlined)", "shop", f"shop.h:{line_of('in_checksum', 'shop.h')}"]
    assert cells(text, "checksum")[-3:] == inlined
    assert text.index(" parse") < text.index(" walk") < text.index(" render") < text.index(" main")


def test_a_function_that_only_calls_shows_its_heaviest_call(shop_dump):
    assert rows_by_name("report")["main"]["hottest_line"]["line"] == line_of("main_first")


def test_recursion_counts_once(shop_dump):
    assert rows_by_name("report")["walk"]["total"] == 200 * TICK
    lines = view_json("report", "--by", "line")["rows"]
    call = next(row for row in lines if row["source"]["line"] == line_of("walk_call"))
    assert (call["self"], call["total"]) == (0, 200 * TICK)
    assert rows_by_name("report", "--by", "module")["shop"]["total"] == 1000 * TICK


def test_functions_of_one_name_stay_apart(shop_dump):
    rows = [row for row in view_json("report")["rows"] if row["full_name"] == "helper"]
    assert [row["self"] for row in rows] == [4 * TICK, 2 * TICK]
    assert rows[0]["name"] != rows[1]["name"]


def test_sort_limit_and_no_inline(shop_dump):
    assert list(rows_by_name("report", "--sort", "total", "-n", "2")) == ["main", "parse"]
    assert "25.0% in 5 more" in sampler("report", "-n", "2").stdout
    rows = rows_by_name("report", "--no-inline")
    assert "checksum" not in rows and rows["parse"]["self"] == 700 * TICK


def test_a_selection_says_what_share_it_is(shop_dump):
    assert "(the selected 20.0% of 4.00 s)" in sampler("report", "--focus", "walk").stdout


def test_a_selection_that_matches_nothing_is_an_empty_report(shop_dump):
    for view in ([], ["--tree"], ["--by", "thread"]):
        assert "0 ns of CPU time" in sampler("report", "--focus", "absent", *view).stdout
    assert view_json("report", "--focus", "absent")["rows"] == []


@pytest.mark.parametrize(
    "grouping, expected",
    [
        ("thread", {"child (200)": 60 * MS, "worker (100)": 30 * MS, "worker (101)": 10 * MS}),
        ("process", {"child (200)": 60 * MS, "worker (100)": 40 * MS}),
        ("tag", {"[none]": 70 * MS, "worker": 30 * MS}),
        ("vm-tag", {"[none]": 70 * MS, "worker": 30 * MS}),
        ("state", {"running": 90 * MS, "system-call": 10 * MS}),
        ("module", {"shop": 100 * MS}),
        ("lock", {"stock_lock": 70 * MS, "till_lock": 30 * MS}),
    ],
)
def test_groupings(grouping, expected):
    write_every_event()
    rows = view_json("report", "--by", grouping)["rows"]
    assert [(row["name"], row["self"]) for row in rows] == list(expected.items())
    heaviest, weight = next(iter(expected.items()))
    assert f"{weight // MS}.0%" == cells(sampler("report", "--by", grouping).stdout, heaviest)[0]


def test_every_event_has_its_own_unit():
    write_every_event()
    report = {e: sampler("report", "-e", e).stdout for e in ("wall", "alloc", "live", "lock")}
    assert cells(report["wall"], "parse")[1:5] == ["400 ms", "100.0%", "400 ms", "75.0%"]
    assert cells(report["alloc"], "parse")[:3] == ["75.0%", "3.00 MiB", "3,072"]
    assert "1.00 MiB of live memory in 16,384 objects" in report["live"]
    assert "parse" not in report["live"]
    assert cells(report["lock"], "parse")[:2] == ["70.0%", "70.0 ms"]
    assert "also --event wall|alloc|live|peak|lock" in sampler("report").stdout

    classes = view_json("report", "--by", "class")
    assert (classes["event"], classes["unit"]) == ("alloc", "bytes")
    assert [(r["self"], r["objects"]) for r in classes["rows"]] == [
        (3 << 20, 3072),
        (1 << 20, 16384),
    ]


@pytest.mark.parametrize("event", ["cpu", "wall", "alloc", "live", "lock"])
def test_module_and_line_fit_80_columns_with_every_event(event):
    write_every_event(program=compile_program("views/shop.c", name="a_long_name_for_a_shop"))
    assert re.search("Module +Hottest line", without_colour(on_terminal("report", "-e", event)))


def test_the_tree_folds_cold_branches_and_recursion(shop_dump):
    lines = sampler("report", "--tree").stdout.splitlines()
    titles = next(i for i, line in enumerate(lines) if "Call tree" in line)
    left, right = lines[titles].index("Call tree"), lines[titles].index("Module")
    assert [(line.split()[0], line[left:right].rstrip()) for line in lines[titles + 1 :]] == [
        ("100.0%", "main"),
        ("60.0%", "├ parse"),
        ("15.0%", "│ └ checksum (inlined)"),
        ("20.0%", "├ walk (recursive)"),
        ("19.4%", "├ render"),
        ("10.0%", "│ └ parse"),
        ("0.6%", "└ [2 more]"),
    ]
    assert "helper" in sampler("report", "--tree", "--min-percent", "0").stdout
    assert "checksum" not in sampler("report", "--tree", "--depth", "2").stdout
    assert sampler("report", "--tree", env={"LC_ALL": "C"}).stdout.isascii()


def test_a_deep_tree_keeps_its_names_on_a_narrow_terminal():
    write_stacks({"parse_hot " + "walk_call render_call " * 1000 + "main_first": 1})
    text = without_colour(on_terminal("report", "--tree"))
    assert len(re.findall(r" (walk|render)\b", text)) == 2000
    assert max(map(width, text.splitlines())) <= 80
    assert view_json("report", "--tree")["tree"][-1]["depth"] == 2001


def test_callers_and_callees(shop_dump):
    def summary(nodes):
        return [(n["depth"], n["name"], n["total"] // TICK) for n in nodes]

    both = view_json("report", "--callers", "parse")
    callers = [(0, "parse", 700), (1, "main", 600), (1, "render", 100), (2, "main", 100)]
    assert summary(both["callers"]) == callers
    assert both["callers"][2]["call_site"]["line"] == line_of("render_call")
    assert summary(both["callees"]) == [(0, "parse", 700), (1, "checksum", 150)]
    callees = view_json("report", "--callees", "render")["callees"]
    assert summary(callees) == [(0, "render", 194), (1, "parse", 100)]
    recursive = view_json("report", "--callers", "walk")["callers"]
    assert summary(recursive) == [(0, "walk", 200), (1, "main", 200)]

    text = sampler("report", "--callers", "parse").stdout
    assert cells(text, "render")[-1] == f"shop.c:{line_of('render_call')}"
    assert "checksum" in text and "walk" not in text


def test_finding_a_function_by_name():
    program = compile_program("views/overloads.cc")
    write_stacks({"add_number": 1, "add_text": 3, "check_out": 5}, program=program)
    for typed in (
        "check_out",
        "Cart::check_out",
        "store::Cart::check_out()",
        "..k_out",
        "..:check..",
    ):
        assert view_json("report", "--callers", typed)["callers"][0]["total"] == 5 * TICK

    result = sampler("report", "--callers", "add")
    assert "matches 2 functions" in result.stderr and "12.0 ms" in result.stdout
    other = result.stderr.splitlines()[-1].removeprefix("sampler:").strip()
    assert view_json("report", "--callers", other)["callers"][0]["total"] == TICK

    mistyped = sampler("report", "--callers", "chekc_out", status=1)
    assert "did you mean 'store::Cart::check_out'?" in mistyped.stderr and not mistyped.stdout


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("--by thraed", "thread"),
        ("--tre", "--tree"),
        ("--tree --callers main", "only one"),
        ("--tree --by thread", "by function"),
        ("--tree -n 3", "--depth"),
        ("--depth 3", "--tree"),
        ("--by lock --event cpu", "--event lock"),
        ("--by class --event wall", "alloc, live or peak"),
    ],
)
def test_wrong_usage(arguments, message):
    assert message in sampler("report", *arguments.split(), status=2).stderr


def write_many_functions():
    dump = DumpWriter()
    process = dump.process(name="界" * 60)
    library = process.module("/missing/lib" + "long界" * 30 + ".so")
    app = process.module(shop())
    for i in range(300):
        process.sample([library.frame(0x1000 * (i + 1)), *app.callers("main_first")], (i + 1) * MS)
    process.end()
    dump.write()


@pytest.mark.parametrize("columns, rows", [(80, 24), (60, 30), (200, 50)])
def test_the_report_fills_one_screen(columns, rows):
    write_many_functions()
    lines = without_colour(on_terminal("report", columns=columns, rows=rows)).splitlines()
    assert len(lines) == rows - 1
    assert max(map(width, lines)) <= columns


@pytest.mark.parametrize("columns", [1, 12, 30, 50])
def test_no_view_overflows_a_narrow_terminal(columns, shop_dump):
    for view in ("report", "report --tree", "report --callers parse", "annotate parse"):
        text = without_colour(on_terminal(*view.split(), columns=columns))
        below_health = text.split("\n\n", 1)[1]
        assert max(map(width, below_health.splitlines())) <= columns


def test_a_pipe_gets_whole_names():
    write_many_functions()
    text = sampler("report", "-n", "0").stdout
    assert text.count("lib" + "long界" * 30 + ".so+0x") == 300


def test_colour_only_on_a_terminal_that_wants_it(shop_dump):
    assert "\x1b[1;31m55.0%" in on_terminal("report")
    assert "\x1b" not in on_terminal("report", env={"NO_COLOR": "1"})
    assert "\x1b" not in on_terminal("report", env={"TERM": "dumb"})
    assert "\x1b" not in sampler("report", env={"TERM": "xterm"}).stdout


@pytest.mark.parametrize("ignores_sigpipe", [False, True])
def test_a_closed_pipe_is_quiet(ignores_sigpipe, shop_dump):
    reader, writer = os.pipe()
    os.close(reader)
    result = run([SAMPLER, "report"], None, stdout=writer, restore_signals=not ignores_sigpipe)
    os.close(writer)
    assert result.stderr == "" and result.returncode in (1, -signal.SIGPIPE)


def test_a_full_disk_is_an_error(shop_dump):
    with open("/dev/full", "w") as full:
        assert "No space left" in sampler("report", stdout=full, status=1).stderr


def test_names_stay_plain_text_in_every_view():
    name = b'a\x1b[2J\n"\xff\xc2\x9b;%s</script>'
    shown = r'a\x1b[2J\x0a"\xff\xc2\x9b;%s</script>'
    program = os.path.abspath("bad\x1b[2J\n")
    run(["objcopy", "-g", "--redefine-sym", "parse=" + os.fsdecode(name), shop(), program])
    write_every_event(name, program)

    views = [["report", "--by", grouping] for grouping in GROUPINGS]
    views += [["report", "--tree"], ["report", "--callers", os.fsdecode(name)], ["top"]]
    views += [["diff", "sampler.data", "sampler.data"]]
    for view in views:
        result = sampler(*view, text=False)
        text = (result.stdout + result.stderr).decode()
        assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", text), view
        assert shown in text, view
    assert 'a\x1b[2J\n"\\xff\x9b;%s</script>' in rows_by_name("report")
    assert "\x1b[2J" not in on_terminal("report", "--by", "thread", columns=30)


def test_of_equally_hot_lines_the_first_is_the_hottest():
    """Rounding alone sets samples a nanosecond or two apart."""
    for weights in [(TICK, TICK + 1), (TICK + 1, TICK)]:
        dump = DumpWriter()
        process = dump.process()
        app = process.module(shop())
        for label, weight in zip(["parse_hot", "parse_cold"], weights):
            process.sample(app.stack(label), weight)
        dump.write()
        assert rows_by_name("report")["parse"]["hottest_line"]["line"] == line_of("parse_cold")


def test_a_class_can_be_selected():
    dump = DumpWriter()
    process = dump.process(events="cpu,alloc")
    app = process.module(shop())
    process.alloc(app.stack("parse"), 100, allocation_id=1, class_name="Token")
    process.alloc(app.stack("walk"), 2000, allocation_id=2)
    process.end()
    dump.write()
    assert list(rows_by_name("report", "--class", "Tok*")) == ["parse"]
    assert view_json("report", "--class", "[none]", "--event", "live")["total"] == 2000
    assert sampler("dump", "--class", "Token").stdout.count("\n") == 1
    assert "--by class" in sampler("report", "--class", "Absent").stdout
    assert "--class needs" in sampler("report", "--class=Token", "-e", "cpu", status=1).stderr


def test_locks_of_one_name_keep_their_names_in_any_range():
    Path("twin.c").write_text("static __attribute__((used)) int stock_lock;")
    program = compile_program("views/shop.c", Path("twin.c").resolve(), name="twins")
    addresses = re.findall(r"^(\w+) \w stock_lock$", run(["nm", program]).stdout, re.M)
    dump = DumpWriter()
    process = dump.process(events="lock")
    app = process.module(program)
    for address in addresses:
        process.sample(app.stack("parse"), 10 * MS, "lock", metadata=app.frame(int(address, 16)))
    dump.write()
    first, second = sorted(rows_by_name("report", "--by", "lock"))
    assert first == "stock_lock" and second.startswith("stock_lock (twins+0x")
    assert view_json("report", "--lock", second, "--from", "15ms")["total"] == 5 * MS
