"""The HTML report, in a real browser."""

import html
from pathlib import Path

import pytest
from dumpwriter import MS, DumpWriter
from export_dumps import ODD_SHOWN, odd_names, shop
from harness import compile_program
from report_page import (
    DOWN,
    ENTER,
    ESCAPE,
    LEFT,
    RIGHT,
    SHIFT,
    UP,
    ReportPage,
    in_terminal,
    open_report,
)

pytestmark = pytest.mark.full


def test_opens_offline_with_the_run_and_its_health(page):
    assert page.text("h1") == "shop"
    assert "2 processes · 2 threads" in page.text("#facts")
    assert "sampled 1.00 s of 1.00 s CPU" in page.text("#health")
    assert page.total() == "1.00 s"
    assert page.driver.execute_script("return performance.getEntriesByType('resource')") == []


def test_table_counts_recursion_once_and_sorts(page):
    functions = page.functions()
    assert list(functions)[:3] == ["render", "collect", "parse"]
    assert functions["walk"] == ("120 ms", "120 ms")
    assert functions["parse"] == ("160 ms", "280 ms")
    assert page.table()[0]["hottest-line"] == "shop.c:101"
    page.click("th button", "Total")
    assert set(list(page.functions())[:2]) == {"main", "serve"}
    page.click("th button", "Function")
    assert list(page.functions()) == sorted(functions)
    page.click("th button", "Function")
    assert list(page.functions()) == sorted(functions, reverse=True)


def test_hottest_line_of_a_function_that_only_calls_is_its_call(driver):
    dump = DumpWriter()
    process = dump.process()
    app = process.module(compile_program("export/shop.c"))
    process.sample(app.stack("render", "in_checksum"))
    page = open_report(driver, dump.write().path)
    lines = dict(zip(page.functions(), page.texts("[data-column=hottest-line]")))
    assert lines == {"render": "shop.c:101", "checksum": "shop.c:6", "parse": "shop.c:100"}


def test_hover_gives_weights_and_source(page):
    tooltip = page.hover_box(0.2, 3)
    assert tooltip["name"] == "render"
    assert tooltip["Total"] == tooltip["Self"] == "400 ms  (40.0%)"
    assert tooltip["Module"] == "shop"
    assert tooltip["Defined"].endswith("export/shop.c:101")
    assert "shop.c:103" in tooltip["Called at"]
    assert page.hover_box(0.2, 4) is None


def test_inlined_frames_are_told_apart(page):
    assert page.hover_box(0.45, 4)["name"] == "checksum inlined"
    assert sum(page.box_colour(0.5, 4)) > sum(page.box_colour(0.5, 3)) + 20


def test_modules_have_their_own_colours(driver):
    dump = DumpWriter()
    process = dump.process()
    process.sample(process.module("/nonexistent/app").stack(0x1000))
    process.sample(process.module("/nonexistent/libz.so").stack(0x1000))
    page = open_report(driver, dump.write().path)
    first, second = page.box_colour(0.25, 1), page.box_colour(0.75, 1)
    assert abs((first[0] - first[2]) - (second[0] - second[2])) > 100
    assert page.texts("#legend li")[:2] == ["app50.0%", "libz.so50.0%"]


def test_zoom_fills_the_width_and_survives_a_filter(page):
    page.click_box(0.5, 3)
    assert page.text("#reset-zoom") == "28.0% parse"
    assert page.hover_box(0.99, 3)["name"] == "parse"
    page.choose("tag", "read")
    assert page.text("#reset-zoom") == "100.0% parse"
    page.choose("tag", "All")
    page.click("#reset-zoom")
    assert page.hover_box(0.99, 2)["name"] == "collect"


def test_inverted_view_starts_from_the_leaves(page):
    page.click("#direction button", "Inverted")
    assert [page.hover_box(0.2, depth)["name"] for depth in (1, 2, 3)] == [
        "render",
        "serve",
        "main",
    ]
    assert page.hover_box(0.5, 1)["Self"] == "200 ms  (20.0%)"


@pytest.mark.parametrize(
    "query, matched",
    [
        ("walk", "12.0% in 1 function"),
        ("parse|checksum", "28.0% in 2 functions"),
        ("Render", "0.0% in 0 functions"),
        ('"wor"', "0.0% in 0 functions"),
        ("((", "0.0% in 0 functions"),
    ],
)
def test_search_counts_each_stack_once(page, query, matched):
    page.press("/", query)
    assert page.text("#matched") == matched


def test_a_search_lights_up_what_it_finds(page):
    page.press("/", '"render"')
    assert list(page.functions()) == ["render"]
    assert page.text("#matched") == "40.0% in 1 function"
    assert page.box_colour(0.2, 3)[3] == 255 and page.box_colour(0.5, 3)[3] < 100


@pytest.mark.parametrize(
    "facet, value, total",
    [
        ("process", "shop", "800 ms"),
        ("thread", "janitor", "200 ms"),
        ("tag", "read", "280 ms"),
        ("tag", "[none]", "320 ms"),
        ("vm-tag", "GC", "200 ms"),
        ("state", "running", "800 ms"),
    ],
)
def test_filters(page, facet, value, total):
    page.choose(facet, value)
    assert page.total() == total


def test_every_event_has_its_unit(page):
    totals = []
    for _ in range(6):
        page.press("e")
        totals.append((page.text("#events [aria-pressed=true]"), page.total()))
    assert totals == [
        ("Wall clock", "1.80 s"),
        ("Allocated", "768 KiB"),
        ("Live heap", "192 KiB"),
        ("Peak heap", "640 KiB"),
        ("Lock waits", "30.0 ms"),
        ("CPU", "1.00 s"),
    ]


def test_keyboard_alone_reaches_everything(page):
    page.press("f", DOWN, DOWN, DOWN, RIGHT)
    assert page.tooltip()["name"] == "parse"
    page.press(ENTER)
    assert page.text("#reset-zoom") == "28.0% parse"
    page.press(UP, LEFT)
    assert page.tooltip()["name"] == "serve"
    assert page.text("#function-name") == "parse"
    page.press(ESCAPE, ESCAPE, "t", RIGHT, RIGHT, SHIFT + RIGHT)
    assert page.text("#clear-range") == "0.02 s – 0.14 s"
    page.press(ESCAPE, "i")
    assert page.total() == "1.00 s"
    assert page.text("#direction [aria-pressed=true]") == "Inverted"
    page.find("th [data-key=total]").send_keys(ENTER)
    assert page.driver.switch_to.active_element.text == "Total"
    assert page.text("th[aria-sort=descending]") == "Total"
    page.press("?")
    assert "Invert the flame graph" in page.text("#help")


def test_follows_the_colour_scheme_and_can_switch(driver, shop_report):
    def brightness(page):
        colour = page.find("body").value_of_css_property("background-color")
        return int(colour.split(",")[1]), sum(page.box_colour(0.2, 3))

    light = brightness(ReportPage(driver, shop_report))
    page = ReportPage(driver, shop_report, scheme="dark")
    assert all(dark < bright - 50 for dark, bright in zip(brightness(page), light))
    page.press("d")
    assert brightness(page) == light


def test_names_stay_text(driver):
    page = open_report(driver, odd_names().path)
    assert page.texts("h1") == ["program" + ODD_SHOWN]
    assert page.hover_box(0.2, 3)["name"] == "function" + ODD_SHOWN
    assert f"file{ODD_SHOWN}:7" in page.hover_box(0.2, 2)["Defined"]
    assert f"thread{ODD_SHOWN} (101)" in page.texts("#lanes li")
    assert page.texts("#filter-tag option")[1].startswith("tag" + ODD_SHOWN)
    assert any("mark" + ODD_SHOWN in text for text in page.hover("#axis", 0.001).values())
    page.choose("tag", "tag")
    page.click("#table .name button", "function")
    assert in_terminal(page.commands()[0])["total"] == page.figure("#summary .total") == 12 * MS
    assert page.texts("img") == [] and len(page.texts("script")) == 2


def test_an_empty_selection_says_so(driver):
    page = open_report(driver, "--tag", "absent", shop().path)
    assert page.text("#empty") == "No samples in this selection."
    assert page.text("#health .warnings")


def test_deep_stacks_and_many_threads_scroll(driver):
    dump = DumpWriter()
    process = dump.process()
    app = process.module(compile_program("export/shop.c"))
    process.sample(app.stack("render", *["walk"] * 4000), 10**10)
    for tid in range(1000, 3000):
        process.sample(app.stack("worker"), tid=tid)
    page = open_report(driver, dump.write().path)
    assert len(page.texts("#lanes li")) < 20
    driver.execute_script("arguments[0].scrollTop = 1e6", page.find("#lanes"))
    page.settle()
    assert page.texts("#lanes li")[-1] == "app (2999)"
    driver.execute_script("arguments[0].scrollTop = 1e6", page.find("#flame"))
    bottom = page.find("#flame-canvas").size["height"] - 10
    assert page.hover("#flame-canvas", 0.2, bottom)["name"] == "render"
    page.drag("#flame-canvas", 0.2, 0.2, bottom)
    assert page.text("#reset-zoom").endswith("render")


def test_the_keys_work_after_a_menu_or_a_switch(page):
    page.choose("tag", "read")
    page.driver.execute_script("arguments[0].focus()", page.find("#filter-tag"))
    page.press("i")
    assert page.text("#direction [aria-pressed=true]") == "Inverted"
    page.press(ESCAPE)
    assert page.total() == "1.00 s"
    page.click("#mine")
    page.press("m", "e")
    assert page.commands() == [page.commands()[0].replace(" --mine", "")]
    assert page.total() == "1.80 s"


def test_reload_back_and_a_link_keep_the_view(driver, page, shop_report):
    def view(shown):
        parts = ["#summary", "#reset-zoom", "#function-name", "#matched", "[aria-pressed=true]"]
        return [shown.texts(part) for part in parts], shown.commands(), shown.table()

    first = view(page)
    page.type_range("0.1", "0.7")
    page.choose("thread", "shop")
    page.click("#direction button", "Inverted")
    page.click_box(0.1, 1)
    page.click("#by button", "Line")
    before_search = view(page)
    page.press("/", "rend")
    chosen, fragment = view(page), driver.current_url[driver.current_url.index("#") :]
    assert len({str(each) for each in (first, before_search, chosen)}) == 3
    driver.refresh()
    page.settle()
    assert view(page) == chosen
    driver.back()
    page.settle()
    assert view(page) == before_search
    assert view(ReportPage(driver, shop_report, fragment=fragment)) == chosen


@pytest.mark.parametrize(
    "fragment",
    [
        "event=x&from=y&to=-1&thread=7&by=__proto__&sort=z&zoom=9.a&graph=callers&rows=stalls",
        "%&=&frames=all-frames&window=2-1",
    ],
)
def test_an_address_that_makes_no_sense_shows_everything(driver, shop_report, fragment):
    page = ReportPage(driver, shop_report, fragment=f"#{fragment}")
    assert page.total() == "1.00 s" and page.commands() == [
        f"sampler report --event cpu {shop_report.with_suffix('.data')}"
    ]


@pytest.mark.parametrize(
    "fragment", ["", "#event=lock", "#event=live&by=class", "#function=2&by=line"]
)
def test_a_phone_shows_whole_names_and_does_not_scroll_sideways(driver, fragment):
    page = open_report(driver, "--source", shop().path, fragment=fragment, width=375)
    script = """return [document.documentElement, ...document.querySelectorAll(arguments[0])]
        .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.outerHTML)"""
    assert page.texts("#table .name button")
    assert driver.execute_script(script, "section, .name button, button.name, .strip button") == []


def test_it_works_inside_another_page(driver, page, shop_report):
    inner = html.escape(shop_report.read_text("utf-8"))
    outer = f'<meta charset=utf-8><iframe width=1200 height=900 srcdoc="{inner}">'
    Path("outer.html").write_text(outer, "utf-8")
    driver.get(Path("outer.html").resolve().as_uri())
    driver.switch_to.frame(0)
    page.settle()
    page.click("#events button", "Wall")
    assert page.total() == "1.80 s"
