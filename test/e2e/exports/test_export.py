"""`sampler export`: its options, its files, and what can be checked without a format's consumer."""

import collections
import gzip
import itertools
import json
import os
import pty
import re
import resource
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest
from dumpwriter import MS, US, DumpWriter
from export_dumps import EVENTS, ODD_SHOWN, SELF, TOTAL, export, odd_names, shop
from harness import Folded, compile_program, sampler

FORMATS = ["folded", "html", "svg", "pprof", "speedscope", "cpuprofile", "callgrind", "firefox"]
SVG = "{http://www.w3.org/2000/svg}"


def readable(format_name, *arguments):
    data = export(format_name, *arguments)
    return gzip.decompress(data) if format_name == "pprof" else data


def boxes(svg):
    """Each box's hover text, width and colour, by its name."""
    found = {}
    for title, rect, *_ in ElementTree.fromstring(svg).iter(SVG + "g"):
        name, details = title.text.split(": ", 1)
        found[name] = (details, float(rect.get("width")), bytes.fromhex(rect.get("fill")[1:]))
    return found


def shop_with(path, **samples):
    """So many samples in each function, all called from main."""
    dump = DumpWriter()
    process = dump.process()
    app = process.module(compile_program("export/shop.c"))
    for function, count in samples.items():
        for _ in range(count):
            process.sample(app.stack(function, "main"))
    process.end()
    return dump.write(path).path


def test_folded_is_sorted_and_has_inlined_frames():
    shop()
    assert export("folded").decode().splitlines() == [
        "main;serve;parse 160000",
        "main;serve;parse;checksum 120000",
        "main;serve;render 400000",
        "main;serve;walk;walk;walk 120000",
        "worker;collect 200000",
    ]


@pytest.mark.parametrize("event", EVENTS)
def test_folded_is_in_microseconds_or_bytes(event):
    folded = shop().folded("--event", event)
    unit = 1 if event in ("alloc", "live") else US
    assert {name: folded.self_weight(name) * unit for name in SELF[event]} == SELF[event]
    assert folded.weight() * unit == TOTAL[event]


def test_rounding_keeps_the_total():
    dump = DumpWriter()
    process = dump.process()
    app = process.module("/nonexistent/app")
    for i in range(1000):
        process.sample(app.stack(0x1000 + 64 * i), weight=1400)
    process.end()
    assert dump.write().folded().weight() == 1400
    assert sum(json.loads(export("cpuprofile"))["timeDeltas"]) == 1400


def test_by_adds_root_frames():
    folded = shop().folded("--by", "tag", "--by", "thread")
    assert folded["[shop (100)]", "[write]", "main", "serve", "render"] == 400000
    assert folded["[janitor (201)]", "[none]", "worker", "collect"] == 200000


def kinds_of_by(command):
    refusal = sampler(command, "--by", "?", status=2).stderr
    return re.split(", | or ", re.search("expected (.*)", refusal)[1])


@pytest.mark.parametrize("event", [None, *EVENTS])
def test_by_agrees_with_the_report(event):
    shop()
    for kind in kinds_of_by("report"):
        arguments = ["--by", kind, *(["--event", event] if event else [])]
        report = sampler("report", "--json", *arguments, status=None)
        folded = sampler("export", "--format", "folded", *arguments, status=None)
        if kind not in kinds_of_by("export"):
            assert kind in ("function", "line", "address", "module")
            assert folded.returncode == 2 and f"has a {kind} for each frame" in folded.stderr
        elif (kind, event) == ("class", "lock"):
            assert folded.stdout.encode() == export("folded", "--by", "lock")
        elif report.returncode:
            assert folded.returncode == report.returncode == 2
            assert folded.stderr.splitlines()[0] == report.stderr.splitlines()[0]
        else:
            report = json.loads(report.stdout)
            unit = 1 if report["unit"] == "bytes" else US
            roots = collections.Counter()
            for line in folded.stdout.splitlines():
                roots[line.split(";")[0].strip("[]")] += int(line.split()[-1]) * unit
            assert roots == {row["name"].strip("[]"): row["self"] for row in report["rows"]}


def test_by_lock_implies_its_event():
    shop()
    assert export("folded", "--by", "lock") == b"[stock_lock];worker;collect 30000\n"
    assert "[stock_lock]" in boxes(export("svg", "-b", "lock"))


def test_by_class_names_the_locks_of_a_dump_without_allocations():
    dump = DumpWriter()
    process = dump.process(events="lock")
    app = process.module(compile_program("export/shop.c"))
    process.sample(app.stack("collect"), 30 * MS, "lock", metadata=app.frame("stock_lock"))
    process.end()
    dump.write()
    assert export("folded", "--by", "class") == b"[stock_lock];collect 30000\n"


def test_dumps_of_different_machines_merge():
    for host in ("east", "west"):
        dump = DumpWriter()
        process = dump.process(host_name=host)
        process.sample(process.module(compile_program("export/shop.c")).stack("render", "main"))
        process.end()
        dump.write(host)
    assert export("folded", "east", "west") == b"main;render 8000\n"
    names = [each["name"] for each in json.loads(export("speedscope", "east", "west"))["profiles"]]
    assert len(names) == 2 and "east" in names[0] and "west" in names[1]


def test_svg_boxes_are_as_wide_as_their_share():
    shop()
    found = boxes(export("svg"))
    assert found["render"][0].startswith("400 ms (40.0%), self 400 ms, in shop, ")
    assert found["render"][1] / found["all"][1] == pytest.approx(0.4, abs=0.002)
    assert sum(found["checksum (inlined)"][2]) > sum(found["parse"][2])
    assert boxes(export("svg", "--event", "alloc"))["parse"][0].startswith("640 KiB (83.3%)")


def test_differential_flame_graph_colours_only_real_changes():
    old = shop_with("old.data", parse=400, render=100, walk=200, collect=100)
    new = shop_with("new.data", parse=100, render=400, walk=204)
    sampler("diff", old, new, "--flamegraph", "diff.svg")
    found = boxes(Path("diff.svg").read_bytes())
    redness = {name: colour[0] - colour[2] for name, (_, _, colour) in found.items()}
    assert redness["render"] > 50 and redness["parse"] < -50 and abs(redness["walk"]) < 10
    assert found["walk"][0] == "800 ms to 816 ms (+16.0 ms, within noise)"
    assert found["collect"][1] > 100 and redness["collect"] < redness["parse"]


def test_speedscope_keeps_time_order_and_marks():
    shop()
    document = json.loads(export("speedscope"))
    names = [frame["name"] for frame in document["shared"]["frames"]]
    main = document["profiles"][document["activeProfileIndex"]]
    ends = [(names[stack[0]], names[stack[-1]]) for stack in main["samples"]]
    assert [key for key, _ in itertools.groupby(ends)] == [
        ("main", "parse"),
        ("main", "checksum"),
        ("main", "walk"),
        ("[mark: parsed]", "render"),
        ("main", "render"),
    ]
    assert main["endValue"] == sum(main["weights"]) == 800 * MS


def test_cpuprofile_of_one_thread_keeps_real_times():
    shop()
    document = json.loads(export("cpuprofile", "--pid", "100", "--ignore", "checksum"))
    names = {node["id"]: node["callFrame"]["functionName"] for node in document["nodes"]}
    ticks = zip(document["samples"], itertools.accumulate(document["timeDeltas"]))
    starts = [(name, next(run)[1]) for name, run in itertools.groupby(ticks, lambda t: names[t[0]])]
    assert starts == [
        ("parse", 0),
        ("(idle)", 160000),
        ("walk", 280000),
        ("render", 400000),
        ("(idle)", 800000),
    ]
    assert "[mark: parsed]" in names.values()


@pytest.mark.parametrize("format_name", FORMATS)
def test_names_are_plain_text(format_name):
    odd_names()
    data = readable(format_name)
    assert b"function" in data and b"\x1b[" not in data and b"\xff\xef" not in data
    if format_name != "pprof":
        assert not re.search(r"[\0-\t\v-\x1f]", data.decode())


def test_names_break_no_syntax():
    odd_names()
    frame = "function" + ODD_SHOWN.replace(";", ":").replace(" 7", "_7")
    assert Folded.parse(export("folded").decode())["main", "in_odd_file", frame] == 12000
    assert "function" + ODD_SHOWN in boxes(export("svg"))
    page = export("html").decode()
    assert page.count("</script") == 2 and "<!--" not in page


@pytest.mark.parametrize("format_name", FORMATS)
def test_arguments_stay_private_unless_asked_for(format_name):
    shop()
    assert b"secret" not in readable(format_name)
    has_title = format_name not in ("folded", "cpuprofile")
    assert (b"--key=secret" in readable(format_name, "--command-line")) == has_title


@pytest.mark.parametrize("format_name", FORMATS)
def test_an_empty_selection_warns(format_name):
    shop()
    assert "warning" in sampler("export", "-f", format_name, "--tag", "absent", "-o", "out").stderr
    assert Path("out").exists()


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_failed_write_keeps_the_good_file(format_name):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    shop()
    Path("out").write_text("good")
    result = sampler("export", "-f", format_name, "-o", "out", status=1, preexec_fn=limit_file_size)
    assert re.search("out.*File too large", result.stderr)
    assert Path("out").read_text() == "good"
    assert sorted(os.listdir()) == ["out", "sampler.data"]


def test_a_dump_is_never_overwritten():
    before = shop().path.read_bytes()
    assert "is a dump" in sampler("export", "-f", "svg", "-o", "sampler.data", status=1).stderr
    assert Path("sampler.data").read_bytes() == before


def test_the_format_follows_from_the_ending():
    shop()
    sampler("export", "-o", "out.svg")
    assert Path("out.svg").read_bytes() == export("svg")


def test_a_heapprofile_holds_allocations_unless_told_otherwise():
    shop()
    assert sampler("export", "-o", "out.heapprofile").stderr == ""
    assert Path("out.heapprofile").read_bytes() == export("cpuprofile", "--event=alloc")
    assert sampler("export", "-o", "out.heapprofile", "--event=live").stderr == ""
    assert Path("out.heapprofile").read_bytes() == export("cpuprofile", "--event=live")


@pytest.mark.parametrize(
    "event, given, right",
    [("cpu", "heapprofile", "cpuprofile"), ("live", "cpuprofile", "heapprofile")],
)
def test_the_other_devtools_ending_gets_a_warning(event, given, right):
    shop()
    assert f"should end in .{right}" in sampler("export", "-o", f"a.{given}", "-e", event).stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "which format"),
        (["-o", "out.txt"], "which format"),
        (["--format", "ppof"], "pprof"),
        (["--format", "html", "--by", "thread"], "--by is for"),
        (["--format", "pprof", "--split"], "--split needs"),
        (["--format", "svg", "--source"], "--source is for"),
        (["--format", "html", "--source-dir", "."], "need --source"),
    ],
)
def test_wrong_usage(arguments, message):
    assert message in sampler("export", *arguments, status=2).stderr


def test_binary_output_stays_off_a_terminal():
    shop()
    ends = pty.openpty()
    assert "binary" in sampler("export", "--format", "pprof", stdout=ends[1], status=2).stderr
    for end in ends:
        os.close(end)
