"""`sampler diff --html`, in a real browser."""

from pathlib import Path

import pytest
from export_dumps import ODD_SHOWN, odd_names
from harness import sampler
from report_page import ESCAPE, ReportPage, in_terminal
from views import TICK, write_stacks

pytestmark = pytest.mark.full

PARSE, RENDER, WALK = "parse_hot main_first", "render_own main_second", "walk_own main_second"


def open_diff(driver, *options, **page_options):
    assert "Total CPU time" in sampler("diff", "old", "new", "--html", "diff.html", *options).stdout
    return ReportPage(driver, "diff.html", **page_options)


@pytest.fixture
def changed():
    write_stacks({PARSE: 1000, RENDER: 100, WALK: 100}, "old")
    write_stacks({PARSE: 100, RENDER: 500, WALK: 110}, "new")


def test_the_graph_colours_only_real_changes_and_shows_the_noise(driver, changed):
    page = open_diff(driver)
    assert "4.80 s → 2.84 s, -1.96 s (-40.8%)" in page.text("#summary")
    (red, _, blue, _), grew, same = (page.box_colour(x, 2) for x in (0.3, 0.8, 0.97))
    assert blue > red + 50 and grew[0] > grew[2] + 50 and abs(same[0] - same[2]) < 15
    assert page.hover_box(0.97, 2) == {
        "name": "walk",
        "Old": "400 ms",
        "New": "440 ms",
        "Change": "+40.0 ms  (+10.0%)",
        "Sampling noise": "±174 ms, so the change is within it",
        "Module": "shop",
    }
    page.click_box(0.8, 2)
    driver.refresh()
    page.settle()
    assert page.text("#reset-zoom") == page.hover_box(0.01, 2)["name"] == "render"
    page.press(ESCAPE)
    page.click("#table .name button", "walk")
    assert page.box_colour(0.97, 2)[3] == 255 and page.box_colour(0.3, 2)[3] < 100


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize(
    "options", [[], ["--by=module"], ["--ignore=walk", "--limit=1", "--sort=total"]]
)
def test_the_table_is_that_of_its_command(driver, options, runs):
    for side, counts in [("old", (300, 100)), ("new", (100, 120))]:
        dumps = [
            write_stacks(
                {PARSE: counts[0] + 5 * i, RENDER: counts[1] - 9 * i, WALK: 7}
            ).path.read_bytes()
            for i in range(runs)
        ]
        Path(side).write_bytes(b"".join(dumps))
    page = open_diff(driver, *options)
    assert ("--ignore walk" in page.text("#part")) == ("--ignore=walk" in options)
    for measure in ("Total", "Self"):
        page.click("#measure button", measure)
        printed = {
            row["name"]: row[measure.lower()] for row in in_terminal(page.commands()[0])["rows"]
        }
        shown = {
            row["name"]: [row.get(key) or 0 for key in ("old", "new", "change", "noise")]
            for row in page.table()
        }
        assert shown == {name: list(change.values())[:4] for name, change in printed.items()}
    page.click("#real")
    assert [row["name"] for row in page.table()] == [
        name for name in printed if printed[name]["significant"]
    ]


def test_it_fits_a_phone(driver, changed):
    page = open_diff(driver, width=375)
    assert page.table()[0]["change"] == -900 * TICK
    assert driver.execute_script("return document.documentElement.scrollWidth") <= 375


def test_names_stay_text(driver):
    Path("old").write_bytes(odd_names().path.read_bytes())
    odd_names().path.rename("new")
    page = open_diff(driver)
    assert "function" + ODD_SHOWN in page.texts("#table .name button")
    assert page.texts("h1") == ["program" + ODD_SHOWN] and not page.texts("img")
