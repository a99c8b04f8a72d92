"""The profile of a build: `report --process-tree`, `--by program` and their selectors."""

import re
from pathlib import Path

import pytest
from dumpwriter import MS
from harness import profile, sampler
from timed_dumps import write_build
from views import on_terminal, rows_by_name, view_json, width


def test_each_process_stands_under_its_parent():
    info = write_build().info()
    tree = view_json("report", "--process-tree", "--min-percent", 1)["process_tree"]
    assert [(row["depth"], row["program"]) for row in tree] == [
        (0, "make"),
        *[(1, "g++"), (2, "cc1plus")] * 3,
        (1, "ld"),
    ]
    assert [row["pid"] for row in tree if row["on_chain"]] == [100, 103, 104, 137]
    parser = {"start_ns": 20 * MS, "end_ns": 7990 * MS}
    assert parser.items() <= tree[4].items() and tree[4]["cpu_ns"] == 7970 * MS
    assert parser.items() <= next(p for p in info["process_list"] if p["pid"] == 104).items()
    whole = view_json("report", "--process-tree")
    assert len(whole["process_tree"]) == 38 and whole["running"]["most"] == 2
    assert [round(whole["running"]["over_time"][i]) for i in (5, 20, 30, 45)] == [2, 2, 1, 1]


def test_what_tells_commands_apart_survives_in_80_columns():
    write_build()
    text = on_terminal("report", "--process-tree", env={"NO_COLOR": "1"})
    assert max(map(width, text.splitlines())) <= 80
    assert re.search(r"7\.97 s  7\.97 s ██████████─ +\* +cc1plus \.\.\. parser\.cc\n", text), text
    assert re.search(r"█─? +cc1plus \.\.\. main\.cc\n", text) and "* ld ... app\n" in text
    assert re.search(r"150 ms .*\[30 more: sed", text) and "need not be a dependency" in text


def test_files_of_one_name_keep_their_directories():
    write_build([("lib/a/util.c", 0, 4), ("lib/b/util.c", 0, 8)])
    text = on_terminal("report", "--process-tree")
    assert "cc1plus ... a/util.c" in text and "cc1plus ... b/util.c" in text


def test_programs_and_families_can_be_selected():
    write_build()
    rows = view_json("report", "--by", "program")["rows"]
    assert [(row["name"], row["self"] // MS) for row in rows[:3]] == [
        ("cc1plus", 12910),
        ("ld", 1980),
        ("sed", 150),
    ]
    assert view_json("report", "--program", "cc1*")["total"] == 12910 * MS
    assert view_json("report", "--pid-tree", 103)["total"] == 7971 * MS
    assert list(rows_by_name("report", "--pid-tree", 103, "--by", "program")) == ["cc1plus", "g++"]
    tree = view_json("report", "--process-tree", "--pid-tree", 103)["process_tree"]
    assert [(row["depth"], row["pid"]) for row in tree] == [(0, 103), (1, 104)]
    tree = view_json("report", "--process-tree", "--focus", "query")["process_tree"]
    assert [row["program"] for row in tree] == ["make", "ld"]
    assert "did you mean 'cc1plus'" in sampler("report", "--program", "cc1pls").stdout


@pytest.mark.parametrize("by, first", [("function", "rebuild"), ("program", "cc1plus")])
def test_waits_for_children_do_not_head_the_wall_profile(by, first):
    write_build([("a.c", 0, 4), ("b.c", 0, 8)])
    report = view_json("report", "-e", "wall", "--by", by)
    assert report["child_wait"] == 21980 * MS
    names = [row["name"] for row in report["rows"]]
    assert names[0] == first and not {"wait4", "pselect", "make", "g++"} & set(names[:3])
    without = view_json("report", "-e", "wall", "--no-child-waits")
    assert without["total"] == report["total"] - report["child_wait"]
    assert "--no-child-waits" in sampler("report", "-e", "wall").stdout


def test_a_real_build():
    for name in "first", "second":
        Path(f"{name}.cc").write_text("#include <map>\nstd::map<int, int> table;\n")
    Path("Makefile").write_text("all: first.o second.o\n")
    profile(["make", "-j2"], events="cpu,wall")
    text = on_terminal("report", "--process-tree")
    assert "cc1plus ... first.cc" in text and "cc1plus ... second.cc" in text
    assert view_json("report", "-e", "wall", "--by", "program")["rows"][0]["name"] == "cc1plus"
    tree = view_json("report", "--process-tree")["process_tree"]
    assert {row["depth"] for row in tree if row["program"] == "cc1plus"} == {2}
