"""For any selection that the page shows, the command that it offers gives the same figures."""

import os
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from browser import chromium, firefox
from dumpwriter import KEEPS_BOOKS, MS, REALTIME_ORIGIN, DumpWriter
from harness import compile_program, profile, sampler, shared_directory
from report_page import ReportPage, in_terminal
from views import SHOP_STACKS, shop, view_json

pytestmark = pytest.mark.full

SEED = os.environ.get("TEST_SEED", "")
ALL_EVENTS = "cpu,wall,alloc,lock"
# The terminal rounds each row of these to nanoseconds, and the page each sample.
ROUNDED_EVENTS, ROUNDING_A_SAMPLE = ("cpu", "held"), 4
SNAPSHOTS = "live", "peak", "mapped"

FILES = 'return JSON.parse(document.getElementById("data").text).files'
COVERED_MS = """const { begin, end } = JSON.parse(document.getElementById("data").text);
    return [Math.ceil(begin / 1e6), Math.floor(end / 1e6)]"""
SCRIPT = """
import json, threading, time, zlib
def pack(rounds):
    for i in range(rounds):
        kept.append(zlib.compress(json.dumps(list(range(20000))).encode()))
        time.sleep(0.002)
def count(depth):
    return count(depth - 1) if depth else len({i: str(i) for i in range(40000)})
kept = []
threads = [threading.Thread(target=pack, args=(25,)) for _ in range(2)]
[thread.start() for thread in threads]
[count(i % 4) for i in range(25)]
[thread.join() for thread in threads]
"""


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def driver(request):
    with chromium("--disable-gpu") if request.param == "chromium" else firefox() as running:
        yield running


def write_runs(directory):
    """Two machines' runs that overlap, with ticks whose weights are pooled and so nearly equal."""
    generator = random.Random(5)
    for number in range(2):
        dump = DumpWriter(start=REALTIME_ORIGIN + number * 150 * MS)
        for pid in (100, 101 + number):
            process = dump.process(pid, "shop", events="cpu,alloc", flags=KEEPS_BOOKS)
            module = process.module(shop())
            for block in range(1, 80):
                stack = module.stack(*generator.choice(list(SHOP_STACKS)).split())
                process.sample(
                    stack, generator.choice([2, 3, 7]) * MS + block, tid=pid + block % 2 * 10
                )
                process.alloc(stack, 1 << generator.randrange(10, 22), allocation_id=block)
                process.free(generator.randint(1, block + 3))
            process.end()
        yield dump.write(directory / f"run {number}.data").path


@pytest.fixture(scope="module")
def recordings():
    directory = shared_directory()
    settings = {"events": ALL_EVENTS, "alloc_interval": "64k", "cwd": directory}
    market = profile([compile_program("export/market.c")], output="market.data", **settings)
    python = profile(["/usr/bin/python3", "-c", SCRIPT], output="python.data", **settings)
    return {"market": [market.path], "python": [python.path], "runs": list(write_runs(directory))}


def stem(name):
    """Without what tells namesakes apart, which depends on the others in the profile."""
    return re.split(r" [(\[#]", name)[0]


def place(source):
    return f"{Path(source['file']).name}:{source['line']}" if source else ""


def as_shown(name):
    return re.sub("[\0-\x1f]", lambda found: f"\\x{ord(found[0]):02x}", name)


def sums(rows, key_of, columns):
    summed = Counter()
    for row in rows:
        for column in columns:
            summed[key_of(row), column] += row.get(column) or 0
    return +summed


class Comparison:
    """What the page shows now, beside what its command prints."""

    def __init__(self, page, is_repeatable):
        self.page, self.command = page, page.commands()[0]
        self.report = in_terminal(self.command)
        is_rounded = self.report["event"] in ROUNDED_EVENTS
        self.rounding = ROUNDING_A_SAMPLE * (self.report["samples"] + 10) * is_rounded
        # In a new recording, two weights may happen to lie at the very edge of being equal.
        self.names_are_sure = is_repeatable or not is_rounded

    def same(self, shown, printed, tolerance=None):
        tolerance = self.rounding if tolerance is None else tolerance
        assert shown == pytest.approx(printed, abs=tolerance, rel=0), self.command

    def rounding_of_whole(self):
        files = self.page.driver.execute_script(FILES)
        everything = view_json("report", "--event", self.report["event"], *files)
        return ROUNDING_A_SAMPLE * (everything["samples"] + 10)

    def check_summary(self):
        self.same(self.page.figure("#summary .total"), self.report["total"])
        self.same(self.page.figure("#summary .samples"), self.report["samples"], 0)
        whole = self.report["unfiltered_total"]
        if self.page.texts("#summary .whole"):
            shown = self.page.figure("#summary .whole")
            self.same(shown, whole, self.rounding and self.rounding_of_whole())
        elif self.report["event"] not in SNAPSHOTS and self.report["total"]:
            self.same(self.report["total"], whole, self.rounding + self.report["samples"])
        if "objects" in self.report:
            self.same(self.page.figure("#summary .objects"), self.report["objects"], 1)
            kinds = [kind.lower() for kind in self.page.texts("#memory li > :first-child")]
            peaks = dict(zip(kinds, map(int, self.page.texts("#memory data", "value"))))
            self.same(peaks, {kind: self.report["memory"][kind]["peak"] for kind in kinds})

    def check_table(self):
        by, shown, printed = self.report["by"], self.page.table(), self.report["rows"]
        has_callers = by in ("function", "line", "module")
        for row in printed:
            row.update(name=as_shown(row["name"]), line=place(row.get("source")))
            row["blocked"] = by != "state" and row.get("blocked")

        def key_of(row):
            return stem(row["name"]) if has_callers else row["name"], row.get("line", "")

        amounts = ["self", "total" if has_callers else "samples", "blocked", "longest"]
        assert len(shown) == len(printed), self.command
        self.same(sums(shown, key_of, amounts), sums(printed, key_of, amounts))
        self.same(sums(shown, key_of, ["objects"]), sums(printed, key_of, ["objects"]), 2)
        if self.names_are_sure:
            assert self.names(shown, key_of) == self.names(
                map(named_columns, printed), key_of
            ), self.command
            callers = [stem(row["called_under"]) for row in printed if "called_under" in row]
            notes = map(stem, self.page.texts("#table .under", "title"))
            assert sorted(notes) == sorted(callers), self.command
        is_wider = self.report.get("other_side_is_wider", False) and bool(printed)
        assert self.page.find("#wider-side").is_displayed() == is_wider, self.command

    @staticmethod
    def names(rows, key_of):
        columns = ["hottest-line", "library-call", "heaviest-waiter", "heaviest-holder"]
        return sorted(
            (key_of(row), *(stem(row.get(column, "")) for column in columns)) for row in rows
        )

    def check_function(self):
        page = self.page
        self.command, *annotate = page.commands("#function-commands")
        trees = in_terminal(self.command)
        self.same(page.figure("#function-facts .total"), trees["callers"][0]["total"])
        for side in ("callers", "callees"):
            while page.texts(f"#{side} > li > .link"):
                page.click(f"#{side} > li > .link")
            shown = zip(
                page.texts(f"#{side} .name"), map(int, page.texts(f"#{side} data", "value"))
            )
            printed = [node for node in trees[side] if node["depth"] == 1 and node["total"]]
            rows = [{"name": name, "total": total} for name, total in shown]
            self.same(
                *(sums(each, lambda row: stem(row["name"]), ["total"]) for each in (rows, printed))
            )
        for self.command in annotate:
            self.check_lines(in_terminal(self.command))

    def check_lines(self, annotation):
        script = """return [...document.querySelectorAll(".listing tbody tr")].map((row) => ({
            line: Number(row.querySelector(".line").textContent),
            self: Number(row.querySelector(".self data")?.value ?? 0),
            total: Number(row.querySelector(".total data")?.value ?? 0)}))"""
        own = [
            row for row in annotation["lines"] if row["function"] == annotation["function"]["name"]
        ]
        printed = [{**row, "line": row["source"]["line"] if row["source"] else 0} for row in own]
        shown = self.page.driver.execute_script(script)
        self.same(
            *(sums(rows, lambda row: row["line"], ["self", "total"]) for rows in (shown, printed))
        )
        self.same(self.page.figure("#function-facts .self"), annotation["function"]["self"])


def named_columns(row):
    columns = defaultdict(str, row, **{"hottest-line": place(row.get("hottest_line"))})
    for key in ("library_call", "heaviest_waiter", "heaviest_holder"):
        columns[key.replace("_", "-")] = (row.get(key) or {"name": ""})["name"]
    return columns


def choose_at_random(page, generator, span):
    """Changes some of the page's controls. Returns words that its command must then have."""
    words = []
    if generator.random() < 0.7 and page.find("#from").is_enabled():
        start, end = sorted(generator.sample(range(span[0] + 1, span[1]), 2))
        start, end = generator.choice([(start, end), (start, end), (0, end), (start, 0)])
        page.type_range(*(f"{ms} ms" if ms else "" for ms in (start, end)))
        words += [f"--{name} {ms / 1000:g}s" for name, ms in [("from", start), ("to", end)] if ms]
    for menu in page.texts("#filters label:not([hidden]) select", "id"):
        entries = page.texts(f"#{menu} option")
        entry = generator.choice(entries) if generator.random() < 0.3 else "All"
        if entry != page.texts(f"#{menu} option:checked")[0]:
            page.click(f"#{menu} option", entry)
    for switch in page.texts("#ways label:not([hidden]) input", "id"):
        if generator.random() < 0.3:
            page.click(f"#{switch}")
        words += [f"--{switch}"] * page.find(f"#{switch}").is_selected()
    for group in ("#frames button", "#by button"):
        if choices := page.texts(group):
            page.click(group, generator.choice(choices + choices[:1] * 2))
    if generator.random() < 0.2 and "Total" in page.texts("#table:not([hidden]) th"):
        page.click("#table th button", "Total")
    return words


def choose_family(page, generator):
    page.click("#tracks button", "Processes")
    generator.choice(
        page.driver.find_elements("css selector", "#lanes li button:not(.toggle)")
    ).click()
    page.settle()


@pytest.mark.parametrize(
    "recording, exported, rounds",
    [
        ("market", [], 2),
        ("python", [], 1),
        ("runs", [], 2),
        (
            "market",
            [
                "--from=0.05s",
                "--to=+250ms",
                "--focus=haggle|restock|trade",
                "--tag=buy",
                "--tag=[none]",
            ],
            1,
        ),
        ("market", ["--mine-path=market.c", "--lock=till", "--event=held", "--ignore=^main$"], 3),
        ("runs", ["--from=1700000000.2", "--thread=110", "--thread=101"], 1),
    ],
)
def test_random_selections_of_every_event(driver, recordings, recording, exported, rounds):
    files = recordings[recording]
    sampler("export", "-o", "report.html", *exported, *files)
    page = ReportPage(driver, "report.html")
    generator = random.Random(f"{driver.name} {recording} {exported} {SEED}")
    span = driver.execute_script(COVERED_MS)
    with_samples = 0
    for event in page.texts("#events button") * rounds:
        page.click("#events button", event)
        if (
            len(page.texts("#tracks button")) > 1
            and recording == "market"
            and generator.random() < 0.2
        ):
            choose_family(page, generator)
        words = choose_at_random(page, generator, span)
        comparison = Comparison(page, recording == "runs")
        assert [word for word in words if word not in comparison.command] == []
        comparison.check_summary()
        comparison.check_table()
        with_samples += comparison.report["total"] > 0
        if comparison.report["by"] == "function" and comparison.report["total"]:
            links = page.driver.find_elements("css selector", "#table .name button")
            generator.choice(links[1:15] or links).click()
            page.settle()
            if page.find("#function-parts").is_displayed():
                comparison.check_function()
    assert with_samples or exported
