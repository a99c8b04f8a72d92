"""What the HTML report says of a selection, and its table and its pane for a function."""

import json
import re
import shutil
from pathlib import Path

import pytest
from dumpwriter import MS, DumpWriter
from export_dumps import KIB, export, shop
from harness import compile_program, profile, sampler
from report_page import ESCAPE, in_terminal, open_report
from views import SHOP_STACKS, SOURCES, TICK, cells, line_of, write_stacks

pytestmark = pytest.mark.full


def test_a_lone_lock_is_named_with_its_time(page):
    page.click("#events button", "Lock waits")
    assert page.table() == [
        {
            "self": 30 * MS,
            "samples": 1,
            "name": "stock_lock",
            "longest": 30 * MS,
            "heaviest-waiter": "collect",
        }
    ]
    assert page.texts("#filter-lock option") == ["All", "stock_lock – 100.0%"]
    assert page.find("#list").location["y"] < page.find("#graph").location["y"]


def test_a_share_is_of_the_selected_time(page):
    page.type_range("0.7", "0.9")
    assert "selected" not in page.text("#summary")
    page.choose("thread", "janitor")
    assert "(the selected 50.0% of 200 ms)" in page.text("#summary")


def test_a_stripped_function_is_listed_with_the_one_that_it_ran_under(driver):
    profile([compile_program("symbols/pool.c", "-s", "-rdynamic")])
    page = open_report(driver)
    assert page.texts("#table td.name")[0].endswith("(under start_pool)")


def test_a_thread_stays_chosen_in_an_event_that_it_lacks(page):
    facts = page.text("#facts")
    page.choose("thread", "janitor")
    page.click("#events button", "Live")
    assert page.texts("#filter-thread option:checked") == ["janitor (201) – no samples"]
    assert page.total() == "0 B" and "no samples" in page.text("#summary")
    assert page.text("#facts") == facts
    page.click("#events button", "CPU")
    assert page.total() == "200 ms"


@pytest.mark.parametrize("exported", [[], ["--thread=xz"]])
def test_a_thread_that_execs_is_chosen_by_its_name_too(driver, exported):
    dump = DumpWriter()
    for name, time, end in [("sh", 0, "exec"), ("xz", 8 * MS, "exit")]:
        process = dump.process(100, name, time=time)
        for tid in (100, 101):
            process.sample(process.module("/nonexistent/app").stack(0x1000), tid=tid)
        process.end(end)
    page = open_report(driver, *exported, dump.write().path)
    page.choose("thread", "xz (100)")
    assert page.figure("#summary .total") == in_terminal(page.commands()[0])["total"] == 4 * MS


def test_the_live_heap_is_that_at_the_end_of_the_range(page):
    page.click("#events button", "Live")
    page.type_range("", "0.4")
    assert page.total() == "640 KiB"
    page.type_range("0.005", "0.4")
    assert page.total() == "320 KiB"
    page.click("#moment button", "Show all 640 KiB")
    assert page.figure("#summary .total") == in_terminal(page.commands()[0])["total"] == 640 * KIB


def test_menus_have_the_shares_of_the_selection(page):
    page.type_range("0.2", "0.44")
    assert page.texts("#filter-tag option") == [
        "All",
        "[none] – 50.0%",
        "read – 33.3%",
        "write – 16.7%",
    ]
    assert page.texts("#filter-thread option") == ["All", "shop (100) – 100.0%"]
    page.choose("tag", "write")
    assert len(page.texts("#filter-tag option")) == 4


@pytest.mark.parametrize("typed", ["0.3", " 300 ms ", "0,3", ".3S", "300000us", "0.300000000 s"])
def test_a_range_can_be_typed_in_any_usual_way(page, typed):
    page.type_range(typed, "")
    assert "--from 0.3s " in page.commands()[0] and page.total() == "700 ms"


@pytest.mark.parametrize(
    "start, end, message",
    [
        ("soon", "", '"soon" is not a time'),
        ("1,500", "", "not a time"),
        ("0.5", "0.2", "must end after"),
        ("7", "", "covers only"),
    ],
)
def test_a_range_that_is_none_says_why(page, start, end, message):
    page.type_range(start, end)
    assert message in page.text("#range-error") and "--from" not in page.commands()[0]
    page.press(ESCAPE)
    assert page.text("#range-error") == page.find("#from").get_property("value") == ""


def test_few_samples_get_a_caution(page):
    assert page.text("#caution") == "" and not page.texts(".health.warns")
    page.type_range("0.1", "0.128")
    assert "7 samples" in page.text("#summary") and "Only 7 samples" in page.text("#caution")
    assert page.texts(".health.warns")


@pytest.mark.parametrize(
    "selectors, words",
    [
        (["--focus", "parse"], "--focus parse. It holds 28.0% of the 1.00 s of CPU time."),
        (["--thread=jan*", "--mine"], "--thread 'jan*'. It holds 20.0% of the 1.00 s"),
        (["--from", "0.5s"], "--from 0.5s. It covers 500 ms to 1.00 s of a run of 1.00 s."),
        (["--event", "wall", "--mine"], None),
    ],
)
def test_a_part_says_what_it_is_a_part_of(driver, selectors, words):
    page = open_report(driver, *selectors, shop().path)
    assert words in page.text("#part") if words else page.text("#part") == ""
    assert page.figure("#summary .total") == in_terminal(page.commands()[0])["total"]


def test_figures_round_as_in_the_terminal(driver):
    dump = DumpWriter()
    process = dump.process(events="alloc")
    app = process.module(compile_program("export/shop.c"))
    for name, size in [("parse", 1152), ("render", 1408), ("walk", 15872)]:
        process.alloc(app.stack(name), size)
    page = open_report(driver, dump.write().path)
    text = sampler("report").stdout
    shown = zip(
        page.functions(),
        page.texts("[data-column=self] .share"),
        page.texts("[data-column=self] .amount"),
    )
    assert {name: [share, amount] for name, share, amount in shown} == {
        name: cells(text, name)[:2] for name in ("parse", "render", "walk")
    }
    assert cells(text, "parse")[:2] == ["6.2%", "1.12 KiB"]


def test_a_function_has_its_callers_callees_and_lines(driver):
    page = open_report(driver, write_stacks(SHOP_STACKS).path)
    page.click("#table .name button", "parse")
    assert "Total 2.80 s (70.0%) · Self 2.20 s (55.0%)" in page.text("#function-facts")
    callers = [
        f"2.40 s60.0%mainshop.c:{line_of('main_first')}",
        f"400 ms10.0%rendershop.c:{line_of('render_call')}",
    ]
    assert page.texts("#callers .call") == callers
    assert page.texts("#callees .name") == ["checksum"]
    lines = dict(zip(page.texts(".listing .line"), page.texts(".listing td.self")))
    assert lines[str(line_of("parse_hot"))] == "2.00 s50.0%"
    assert "--source" in page.text("#lines")
    page.click("#callers li:nth-child(2) .toggle")
    assert page.texts("#callers .calls .name") == ["main"]
    page.click("#direction button", "Callers")
    assert page.hover_box(0.95, 1)["name"] == "render"
    page.click("#callers .name", "render")
    assert page.text("#function-name") == "render"
    page.click("#close-function")
    page.click_box(0.5, 1)
    assert page.text("#direction [aria-pressed=true]") == "Top down"


def test_source_text_is_there_only_when_asked_for(driver):
    write_stacks({**SHOP_STACKS, "in_second_helper main_second": 0, "parse_hot main_first": 9000})
    assert b"the slow line" not in export("html")
    embedded = json.loads(
        re.search(r'id="data">(.*)</script>', export("html", "--source").decode(), re.S)[1]
    )
    assert {Path(source["path"]).name for source in embedded["sources"]} == {"shop.c", "shop.h"}
    page = open_report(driver, "--source")
    page.click("#table .name button", "parse")
    assert page.texts(".listing .hot .code")[1] == "    AT(parse_hot); // the slow line"
    assert page.texts(".listing .code")[0] == "KEEP void parse(void)"
    assert b"stock_lock, till_lock" not in export("html", "--source", "--focus=helper|parse")


def test_source_stays_text_and_says_when_it_has_changed(driver):
    write_stacks(SHOP_STACKS)
    shutil.copytree(SOURCES, "moved", copy_function=shutil.copyfile)
    hostile = b"</script><img src=x onerror=alert(1)> caf\xe9"
    text = (SOURCES / "shop.c").read_bytes().replace(b"the slow line", hostile)
    Path("moved/shop.c").write_bytes(text.replace(b"\n", b"\r\n"))
    page = open_report(driver, "--source", "--source-map", f"{SOURCES}=moved")
    page.click("#table .name button", "parse")
    assert page.texts(".listing .hot .code")[1].endswith(
        "</script><img src=x onerror=alert(1)> caf\\xe9"
    )
    assert "is newer than the profiled" in page.text("#lines .warnings") and not page.texts("img")


def test_switches_for_own_code_and_for_frames(driver):
    pack = "def pack():\n    zlib.compress(bytes(range(256)) * 9999)"
    Path("app.py").write_text(f"import zlib\n{pack}\nfor _ in range(60): pack()")
    page = open_report(driver, profile(["/usr/bin/python3", "app.py"]).path)
    assert "deflate" in page.functions() and "_PyEval_EvalFrameDefault" not in page.functions()
    page.click("#frames button", "All frames")
    assert "_PyEval_EvalFrameDefault" in page.functions()
    page.click("#frames button", "Python")
    assert list(page.functions())[0] == "pack (app.py)" and "deflate" not in page.functions()
    page.click("#frames button", "Python + native")
    page.click("#mine")
    assert page.table()[0]["name"] == "pack (app.py)" and page.table()[0]["library-call"]


def test_the_command_can_be_copied(driver):
    page = open_report(driver, write_stacks(SHOP_STACKS, "it's here.data").path)
    page.click("#command button")
    assert page.text("#command button") == "Copied"
    page.find("#search").send_keys("\ue009v")
    assert in_terminal(page.find("#search").get_property("value"))["total"] == 1000 * TICK
