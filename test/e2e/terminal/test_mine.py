"""--mine, and names as they are printed, on a real C++ program."""

import functools
import re
import shutil
from pathlib import Path

import pytest
from harness import compile_program, compile_rust, profile, sampler, shared_directory
from views import SHOP_STACKS, SOURCES, line_of, rows_by_name, shop, view_json, write_stacks

OWN = re.compile(r"main|make_orders|tally|by_name|Order::|\[")


@functools.lru_cache(maxsize=None)
def orders():
    program = compile_program("views/orders.cc")
    return profile([program], cwd=shared_directory(), events="cpu,alloc", alloc_interval="32K")


def rows(*options):
    return view_json("report", orders().path, *options)["rows"]


@pytest.mark.parametrize("event", ["cpu", "alloc", "peak"])
def test_library_time_goes_to_the_calling_line(event):
    mine = rows("--mine", "-e", event)
    assert [row["name"] for row in mine if not OWN.match(row["name"])] == []
    assert sum(row["self"] for row in mine) == sum(row["self"] for row in rows("-e", event))
    lines = {
        row["source"]["line"]: row
        for row in rows("--mine", "-e", event, "--by", "line")
        if row["source"]
    }
    if event != "peak":
        look_up = lines[line_of("the look-up", "orders.cc")]
        assert look_up["library_call"]["name"] == "std::map::operator[]"
        assert look_up["self"] == look_up["total"]


def test_stacks_keep_the_call_that_was_made_and_the_callbacks_below_it():
    folded = orders().folded("--mine")
    assert folded.weight() == orders().folded().weight()
    assert folded[("main", "tally", "std::map::operator[]")] > 0
    assert folded[("main", "std::sort", "by_name", "std::__cxx11::basic_string::compare")] > 0
    for stack in folded:
        assert all(OWN.match(a) or OWN.match(b) for a, b in zip(stack, stack[1:])), stack


def test_report_suggests_it_only_where_it_helps():
    hint = "--mine charges them"
    assert hint in sampler("report", orders().path, "--focus", "operator[]").stdout
    assert hint not in sampler("report", orders().path, "--mine").stdout
    write_stacks(SHOP_STACKS)
    assert hint not in sampler("report").stdout


@pytest.mark.parametrize("option", [("--not-mine", "shop.h"), ("--mine-path", "*.c")])
def test_options_say_what_is_mine(option):
    write_stacks(SHOP_STACKS)
    assert "checksum" in rows_by_name("report", "--mine")
    mine = rows_by_name("report", *option)
    assert "checksum" not in mine and mine["parse"]["self"] == mine["parse"]["total"]


@pytest.mark.parametrize("place", [SOURCES, f"{SOURCES}/", "programs/views", "shop"])
def test_a_place_is_a_directory_a_part_of_a_path_or_a_module(place):
    write_stacks(SHOP_STACKS)
    assert rows_by_name("report", "--mine-path", place) == rows_by_name("report", "--mine")


def test_a_profile_with_nothing_of_mine_says_so():
    write_stacks(SHOP_STACKS)
    report = view_json("report", "--mine-path", "elsewhere")
    assert [row["name"] for row in report["rows"]] == ["[library code]"]
    assert "counts as yours" in report["health"]["warnings"][0]


def test_every_printed_name_selects_its_own_row():
    odd = [row for row in rows() if re.search(r"[(\[+*]", row["name"])]
    assert len(odd) > 10 and any(" [" in row["name"] for row in odd)
    for row in odd[:: len(odd) // 8]:
        assert (
            view_json("report", orders().path, "--focus", row["name"])["total"] == row["total"]
        ), row
        callers = view_json("report", orders().path, "--callers", row["name"])["callers"]
        assert callers[0]["name"] == row["name"]


@pytest.mark.parametrize(
    "typed, found", [("memcpy", "mem(cpy|move)"), ("std::string::compare", "basic_string::compare")]
)
def test_everyday_names(typed, found):
    first = view_json("report", orders().path, "--callers", typed)["callers"][0]
    assert re.search(found, first["name"])
    assert view_json("report", orders().path, "--focus", typed)["total"] >= first["total"]


def test_the_rest_of_a_list_by_total():
    write_stacks(SHOP_STACKS)
    assert "more, none with a total above 20.0%" in sampler("report", "-s", "total", "-n", 2).stdout


def test_a_program_has_the_name_that_it_was_run_by():
    shutil.copy("/usr/bin/xz", "target")
    Path("squeeze").symlink_to("target")
    dump = profile(["./squeeze", "-k", shutil.copy(shop(), ".")], events="alloc", alloc_interval=1)
    assert any(frame.startswith("squeeze+0x") for stack in dump.folded() for frame in stack)
    assert rows_by_name("report", "--by", "module")["squeeze"]["path"].endswith("/target")


@pytest.mark.full
@pytest.mark.parametrize("flags, status", [((), "symbols"), (("-g",), "debug-info")])
def test_the_debug_info_of_rusts_library_is_not_the_programs(flags, status):
    Path("spin.rs").write_text(
        """fn main() {
            let digits: usize = (0..3000000).map(|i: u32| i.to_string().len()).sum();
            println!("{}", digits);
        }"""
    )
    info = profile([compile_rust(Path("spin.rs").resolve(), *flags)]).info()
    assert next(m["status"] for m in info["module_list"] if m["path"].endswith("/spin")) == status
    assert any("No debug info for spin" in note for note in info["notes"]) == (not flags)


@pytest.mark.full
def test_a_rust_program():
    Path("sorts.rs").write_text(
        """fn main() {
            let mut words: Vec<String> = (0..200000u64).map(|i| (i * 7919).to_string()).collect();
            words.sort_by_key(|word| word.chars().rev().collect::<String>());
            println!("{}", words[0]);
        }"""
    )
    profile([compile_rust(Path("sorts.rs").resolve(), "-g")])
    name = "alloc::slice::<impl [T]>::sort_by_key"
    total = rows_by_name("report")[name]["total"]
    assert view_json("report", "--focus", "<impl [T]>::sort_by_key")["total"] == total > 0
    assert view_json("report", "--mine")["rows"][0]["name"].startswith("sorts::main")


def test_a_diff_charges_library_calls_to_no_other_row():
    totals = {row["name"]: row["total"] for row in rows("--mine")}
    compared = view_json("diff", "--mine", orders().path, orders().path)["rows"]
    assert {row["name"]: row["total"]["new"] for row in compared} == totals


def test_a_label_finds_its_function_where_that_has_no_namesake():
    twins = "".join(f"{name} = lambda: sum(range(20_000_000))\n" for name in "ab")
    profile(["/usr/bin/python3", "-c", f"{twins}def first(): a()\nfirst()\nb()"])
    label, part = "<lambda> (<string>:1)", ["report", "--focus", "first"]
    assert label in rows_by_name("report") and "<lambda> (<string>)" in rows_by_name(*part)
    assert view_json(*part, "--callers", label)["callers"][0]["total"]
    assert "no cpu sample" in sampler(*part, "--callers", label.replace("1", "2"), status=1).stderr
