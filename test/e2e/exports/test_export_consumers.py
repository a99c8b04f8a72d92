"""Each format, read by the tool that it is meant for. Their figures must equal ours."""

import base64
import json
import re
from collections import Counter
from pathlib import Path

import pytest
from browser import SOFTWARE_WEBGL, chromium, installed
from dumpwriter import MS, US
from export_dumps import EVENTS, KIB, ODD_SHOWN, SELF, TOTAL, odd_names, shop
from harness import profile, run, sampler, wait_until
from pprof_reader import pprof, read_raw

pytestmark = pytest.mark.full

CPU_TOTALS = {"main": 800 * MS, "parse": 280 * MS, "walk": 120 * MS, "worker": 200 * MS}


def exported(name, *arguments):
    sampler("export", "-o", name, *arguments)
    return name


def pprof_table(path, *options, unit="ns"):
    """Self and total by function."""
    text = pprof("-top", f"-unit={unit}", "-nodefraction=0", *options, path)
    rows = re.findall(
        r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*?)(?: \(\S*inline\))?$", text, re.M
    )
    return [Counter({row[2]: int(row[column]) for row in rows}) for column in (0, 1)]


def callgrind_table(path, *options):
    result = run(["callgrind_annotate", "--threshold=100", "--auto=no", *options, path])
    assert result.stderr == ""
    table = Counter()
    for cost, name in re.findall(
        r"^ *([\d,]+) \(.*?%\)  .*?:(.*?)(?: \[/.*\])?$", result.stdout, re.M
    ):
        table[name] += int(cost.replace(",", ""))
    return table


@pytest.fixture(scope="module")
def speedscope():
    """Opens a file in speedscope, and gives the unit and self weights of what it then saves."""
    page = installed("scripts/npm/install") / "node_modules/speedscope/dist/release/index.html"

    def load(path):
        here = Path.cwd()
        content = base64.b64encode(Path(path).read_bytes()).decode()
        Path("load.js").write_text(f"speedscope.loadFileFromBase64('{path}', '{content}')")
        saving = {"behavior": "allow", "downloadPath": str(here / "saved")}
        driver.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
        driver.get("about:blank")
        driver.get(f"{page.as_uri()}#localProfilePath={here}/load.js")
        wait_until(lambda: "Sandwich" in driver.page_source or "went wrong" in driver.page_source)
        driver.find_element("xpath", "//div[text()='Export']").click()
        saved = wait_until(lambda: list(here.glob("saved/*.json")))[0]
        document = json.loads(saved.read_text())
        saved.unlink()
        return document["profiles"][0]["unit"], self_weights(document)

    with chromium(*SOFTWARE_WEBGL) as driver:
        yield load


def self_weights(document):
    weights = Counter()
    for thread in document["profiles"]:
        stack, now = [], 0
        for event in thread["events"]:
            if stack:
                weights[document["shared"]["frames"][stack[-1]]["name"]] += event["at"] - now
            now = event["at"]
            stack = stack + [event["frame"]] if event["type"] == "O" else stack[:-1]
    return +weights


@pytest.mark.parametrize(
    "event, types, count",
    [
        ("cpu", "samples/count cpu/nanoseconds", 250),
        ("wall", "samples/count wall/nanoseconds", 2),
        ("alloc", "alloc_objects/count alloc_space/bytes", 641),
        ("live", "inuse_objects/count inuse_space/bytes", 65),
        ("lock", "contentions/count delay/nanoseconds", 1),
    ],
)
def test_pprof_has_our_figures(event, types, count):
    path = exported("out.pprof", "--event", event, shop().path)
    raw = read_raw(path)
    assert raw.types == types.split()
    assert [sum(s.values[i] for s in raw.samples) for i in (0, 1)] == [count, TOTAL[event]]
    assert +pprof_table(path, unit="B" if "bytes" in types else "ns")[0] == SELF[event]


def test_pprof_has_totals_lines_and_the_date():
    path = exported("out.pprof", shop().path)
    assert CPU_TOTALS.items() <= pprof_table(path)[1].items()
    lines = pprof("-top", "-lines", path)
    assert re.search(r"checksum \S+/shop.c:6 \(inline\)", lines)
    assert "File: shop\n" in lines and "Time: Nov 14, 2023 at 10:13pm" in lines


@pytest.mark.parametrize(
    "event, label, weight",
    [
        ("cpu", "tag=read", 280 * MS),
        ("cpu", "vm_tag=GC", 200 * MS),
        ("cpu", "state=running", 800 * MS),
        ("cpu", "thread=janitor", 200 * MS),
        ("cpu", "process=shop", 800 * MS),
        ("cpu", "pid=200", 200 * MS),
        ("alloc", "class=Page", 128 * KIB),
        ("alloc", "bytes=1kb", 640 * KIB),
        ("lock", "lock=stock_lock", 30 * MS),
    ],
)
def test_pprof_filters_by_label(event, label, weight):
    path = exported("out.pprof", "--event", event, shop().path)
    own, _ = pprof_table(path, f"-tagfocus={label}", unit="B" if event == "alloc" else "ns")
    assert sum(own.values()) == weight


@pytest.mark.parametrize("event", EVENTS)
def test_callgrind_annotate_has_our_figures(event):
    assert callgrind_table(exported("callgrind.out", "--event", event, shop().path)) == SELF[event]


def test_callgrind_annotate_counts_recursion_once():
    totals = callgrind_table(exported("callgrind.out", shop().path), "--inclusive=yes")
    assert CPU_TOTALS.items() <= totals.items()


@pytest.mark.parametrize("event", EVENTS)
def test_speedscope_has_our_figures(speedscope, event):
    unit, weights = speedscope(exported("out.speedscope.json", "--event", event, shop().path))
    assert unit == ("bytes" if event in ("alloc", "live") else "nanoseconds")
    assert weights == SELF[event]


@pytest.mark.parametrize("event", ["cpu", "wall", "lock"])
def test_speedscope_reads_cpuprofile(speedscope, event):
    unit, weights = speedscope(exported("out.cpuprofile", "--event", event, shop().path))
    assert unit == "microseconds"
    assert {name: weight * US for name, weight in weights.items()} == SELF[event]


def test_speedscope_reads_heapprofile(speedscope):
    path = exported("out.heapprofile", "--event=alloc", shop().path)
    assert speedscope(path) == ("bytes", SELF["alloc"])


def test_names_reach_every_consumer_as_text(speedscope):
    odd_names()
    shown = "function" + ODD_SHOWN
    assert pprof_table(exported("out.pprof"))[0][shown] == 12 * MS
    assert read_raw("out.pprof").samples[0].labels["tag"] == "tag" + ODD_SHOWN
    assert callgrind_table(exported("callgrind.out"))[shown] == 12 * MS
    in_json = shown.replace("\\x0a", "\n").replace("\\x1b", "\x1b")
    in_json = in_json.replace("\\xef\\xbf\\xbf", "\uffff")
    assert speedscope(exported("out.speedscope.json"))[1][in_json] == 12 * MS
    assert speedscope(exported("out.cpuprofile"))[1][in_json] == 12 * MS // US


def test_every_consumer_agrees_on_a_real_program(speedscope):
    query = """with recursive n(i) as (select 1 union all select i + 1 from n where i < 600000)
        select count(distinct hex(i * i)) from n"""
    dump = profile(["sqlite3", ":memory:", query])
    total = dump.info()["sampled_cpu_ns"]
    ours = Counter()
    for stack, value in dump.folded().items():
        ours[stack[-1]] += value * US
    readings = [
        pprof_table(exported("out.pprof"))[0],
        callgrind_table(exported("callgrind.out")),
        speedscope(exported("out.speedscope.json"))[1],
        Counter({k: v * US for k, v in speedscope(exported("out.cpuprofile"))[1].items()}),
    ]
    # Rounding to microseconds moves each sample by less than one.
    rounding = dump.info()["samples"] * US
    top, weight = ours.most_common(1)[0]
    for theirs in readings:
        assert sum(theirs.values()) == pytest.approx(total, abs=US)
        assert theirs[top] == pytest.approx(weight, abs=rounding)
        assert max(theirs.values()) == pytest.approx(weight, abs=rounding)
