"""`sampler diff`, on dumps whose every figure is known."""

import os
from pathlib import Path
from xml.etree import ElementTree

import pytest
from dumpwriter import DumpWriter
from harness import compile_program, run, sampler
from views import SOURCES, TICK, cells, rows_by_name, shop, view_json, write_stacks

PARSE, RENDER, WALK = "parse_hot main_first", "render_own main_second", "walk_own main_second"


def rebuilt():
    """Another name, other addresses and another build id."""
    return compile_program("views/shop.c", SOURCES / "annex.c", "-O0", name="shop.new")


@pytest.fixture
def faster():
    write_stacks({PARSE: 1000, RENDER: 500, WALK: 100}, "old")
    write_stacks({PARSE: 100, RENDER: 500, WALK: 110}, "new", rebuilt())


def test_an_unchanged_function_shows_no_change_when_another_gets_faster(faster):
    rows = rows_by_name("diff", "old", "new")
    assert list(rows)[0] == "parse"
    assert rows["parse"]["self"]["change"] == -900 * TICK and rows["parse"]["self"]["significant"]
    assert rows["render"]["self"]["change"] == 0
    assert rows["main"]["total"]["change"] == -890 * TICK

    text = sampler("diff", "old", "new").stdout
    assert "Total CPU time: 6.40 s -> 2.84 s, -3.56 s (-55.6%)\n" in text
    assert cells(text, "parse")[:4] == ["4.00 s", "400 ms", "-3.60 s", "-90.0%"]
    assert cells(text, "render")[:3] == ["2.00 s", "2.00 s", "0"]
    assert cells(text, "walk")[:4] == ["400 ms", "440 ms", "+40.0 ms", "~noise"]
    assert list(rows_by_name("diff", "old", "new", "--sort", "total"))[:2] == ["parse", "main"]


def test_a_small_real_change_comes_before_a_larger_noisy_one():
    write_stacks({PARSE: 2000}, "old")
    write_stacks({PARSE: 2100, WALK: 30}, "new")
    assert list(rows_by_name("diff", "old", "new"))[:2] == ["walk", "parse"]
    assert cells(sampler("diff", "old", "new").stdout, "walk")[:3] == ["120 ms", "+120 ms", "new"]
    assert "gone" in cells(sampler("diff", "new", "old").stdout, "walk")


def test_functions_of_one_name_are_matched_by_file():
    write_stacks({"in_first_helper": 50, "in_second_helper": 200}, "old")
    write_stacks({"in_second_helper": 200}, "new", rebuilt())
    changes = [row["self"] for row in view_json("diff", "old", "new")["rows"]]
    assert [(c["old"] // TICK, c["new"] // TICK) for c in changes] == [(50, 0), (200, 200)]


def flame_titles(*arguments):
    graph = ElementTree.fromstring(sampler("diff", *arguments, "--flamegraph", "-").stdout)
    return [title.text for title in graph.iter("{http://www.w3.org/2000/svg}title")][1:]


@pytest.mark.parametrize("runs", [1, 3])
def test_the_flame_graph_keeps_functions_of_one_name_apart(runs):
    sides = {"old": (400, 100, shop()), "new": (88, 413, rebuilt())}
    for path, (first, second, program) in sides.items():
        for _ in range(runs):
            write_stacks({"in_first_helper": first, "in_second_helper": second}, "run", program)
            with open(path, "ab") as dump:
                dump.write(Path("run").read_bytes())
    assert sorted(rows_by_name("diff", "old", "new")) == ["helper (annex.c)", "helper (shop.c)"]
    assert flame_titles("old", "new") == [
        "helper (annex.c): 400 ms to 1.65 s (+1.25 s)",
        "helper (shop.c): 1.60 s to 352 ms (-1.25 s)",
    ]


def test_the_flame_graph_pairs_a_function_whose_label_changed():
    write_stacks({"in_first_helper": 50, "in_second_helper": 200}, "old")
    write_stacks({"in_second_helper": 200}, "new", rebuilt())
    assert flame_titles("old", "new") == [
        "helper (annex.c): 800 ms to 800 ms (+0 ns)",
        "helper (shop.c): 200 ms to 0 ns (-200 ms)",
    ]


def test_unnamed_code_is_matched_by_address_only_within_one_build():
    def write(path, program):
        os.mkdir(f"{path}.build")
        stripped = Path(f"{path}.build/shop").resolve()
        run(["strip", "-o", stripped, program])
        symbols = DumpWriter().process().module(program).addresses
        parse, main = hex(symbols["parse_hot"]), hex(symbols["main_first"])
        write_stacks({f"{parse} {main}": 7, main: 3}, path, stripped)

    write("old", shop())
    write("same", shop())
    write("new", rebuilt())
    assert len(rows_by_name("diff", "old", "same")) == 2
    rows = rows_by_name("diff", "old", "new")
    assert list(rows) == ["[unnamed in shop]"]
    assert rows["[unnamed in shop]"]["total"]["new"] == 10 * TICK
    assert {title.split(":")[0] for title in flame_titles("old", "new")} == {"[unnamed in shop]"}


@pytest.mark.parametrize("limit, status", [("0", 3), ("9.9%", 3), ("10", 0), ("50", 0)])
def test_the_gate_is_on_the_total(limit, status):
    write_stacks({PARSE: 90, WALK: 10}, "old")
    write_stacks({PARSE: 60, WALK: 50}, "new")
    result = sampler("diff", "old", "new", "--fail-above", limit, status=status)
    assert ("(+10.0%), which is above the limit" in result.stderr) == (status == 3)
    assert view_json("diff", "old", "new", "--fail-above", limit, status=status)["exceeded"] == (
        status == 3
    )
    sampler("diff", "new", "old", "--fail-above", limit)


def test_the_gate_follows_the_selection_and_catches_growth_from_nothing():
    write_stacks({PARSE: 100}, "old")
    write_stacks({PARSE: 50, WALK: 50}, "new")
    sampler("diff", "old", "new", "--fail-above", "1")
    sampler("diff", "old", "new", "--fail-above", "1000", "--focus", "walk", status=3)


def write_allocations(path, count, size, weight, interval):
    dump = DumpWriter()
    process = dump.process(events="alloc", alloc_interval=interval)
    stack = process.module(shop()).stack("parse_hot")
    for _ in range(count):
        process.alloc(stack, size, weight, class_name="Node")
    process.end()
    dump.write(path)


def test_sampled_allocations_have_noise_and_exact_ones_have_none():
    write_allocations("old", 10, 64, 512 << 10, 512 << 10)
    write_allocations("new", 12, 64, 512 << 10, 512 << 10)
    assert "+1.00 MiB (+20.0%), within sampling noise" in sampler("diff", "old", "new").stdout
    write_allocations("old", 10, 64, 64, 1)
    write_allocations("new", 11, 64, 64, 1)
    change = rows_by_name("diff", "old", "new", "--by", "class")["Node"]["self"]
    assert change == {"old": 640, "new": 704, "change": 64, "noise": 0, "significant": True}


def test_dumps_that_cannot_be_compared(faster):
    write_allocations("heap", 1, 64, 64, 1)
    assert "no event in common" in sampler("diff", "old", "heap", status=1).stderr
    assert "heap" in sampler("diff", "old", "heap", "-e", "cpu", status=1).stderr
    assert "absent" in sampler("diff", "old", "absent", "--fail-above", "1", status=1).stderr
    assert "differ between runs" in sampler("diff", "old", "new", "--by", "line", status=2).stderr
    sampler("diff", "old", status=2)


def test_the_flame_graph(faster):
    assert "Total CPU time" in sampler("diff", "old", "new", "--flamegraph", "d.svg").stdout
    assert "render" in "".join(ElementTree.parse("d.svg").getroot().itertext())
    assert sampler("diff", "old", "new", "--flamegraph", "-").stdout == Path("d.svg").read_text()
    assert "no/d.svg" in sampler("diff", "old", "new", "--flamegraph", "no/d.svg", status=1).stderr
    assert "replace" in sampler("diff", "old", "new", "--flamegraph", "old", status=2).stderr
    assert "replace" in sampler("diff", "old", "new", "--html", "new", status=2).stderr
    assert "only one" in sampler("diff", "old", "new", "--html", "-", "--json", status=2).stderr
    both = sampler("diff", "old", "new", "--html", "d", "--flamegraph", "d", status=2)
    assert "the same file" in both.stderr
