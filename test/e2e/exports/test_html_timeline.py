"""The HTML report's timeline."""

import pytest
from dumpwriter import KEEPS_BOOKS, MS, SECOND, DumpWriter
from export_dumps import KIB
from harness import compile_program
from report_page import ESCAPE, LANE_HEIGHT, in_terminal, open_report
from timed_dumps import Thread, write_build

pytestmark = pytest.mark.full


def test_a_dragged_range_is_what_it_reads(page):
    page.drag("#lanes canvas", 0.7, 0.5023)
    start, end = (float(time[:-2]) for time in page.text("#clear-range").split(" – "))
    assert (start, end) == pytest.approx((0.502, 0.7), abs=0.003)
    assert f"--from {start}s --to {end}s" in page.commands()[0]
    assert page.figure("#summary .total") == in_terminal(page.commands()[0])["total"]
    assert set(page.functions()) == {"render", "serve", "main"}
    page.click("#clear-range")
    assert page.total() == "1.00 s"


def test_a_range_clips_long_waits(page):
    page.click("#events button", "Wall")
    page.type_range("0.7", "0.9")
    assert (page.functions()["worker"][0], page.functions()["serve"][0]) == ("200 ms", "100 ms")


def test_the_axis_zooms_to_the_range(page):
    page.type_range("0.4", "0.41")
    page.click("#magnify", "Zoom to")
    assert page.hover("#axis", 0.2)["name"] == "Mark"
    page.click("#magnify", "Zoom out")
    assert page.hover("#axis", 0.2) is None and "--to 0.41s" in page.commands()[0]


def test_lanes_show_when_each_thread_ran_and_in_what_state(page):
    assert page.texts("#lanes li") == ["All threads", "shop (100)", "janitor (201)"]
    (running, idle), (unborn, in_call) = (
        [page.pixel("#lanes canvas", x, y) for x in (0.2, 0.9)] for y in (40, 64)
    )
    assert idle == unborn and len({str(colour) for colour in (idle, running, in_call)}) == 3
    assert page.texts("#lane-legend li") == ["running", "system-call"]
    assert "system-call" in page.hover("#lanes canvas", 0.9, 64)
    page.click("#lanes button", "janitor")
    assert page.total() == "200 ms"


def test_marks_are_on_the_timeline(page):
    assert page.hover("#axis", 0.402) == {"name": "Mark", "0.4020 s": "parsed  shop (100)"}
    assert page.hover("#axis", 0.6) is None


def test_the_heap_is_drawn_and_its_peak_can_be_clicked(page):
    assert page.texts("#memory li") == ["Heapat most 640 KiB"]
    assert [page.hover("#memory canvas", x)["Heap"] for x in (0.3, 0.55, 0.7, 0.9)] == [
        "640 KiB",
        "64.0 KiB",
        "192 KiB",
        "0 B",
    ]
    assert page.text("#peak") == "Heap peak: 640 KiB at 10.0 ms"
    page.choose("thread", "janitor")
    page.drag("#memory canvas", 0.01, 0.01)
    assert page.total() == "640 KiB"
    assert page.text("#events [aria-pressed=true]") == "Peak heap"
    page.type_range("0.55", "")
    assert page.figure("#summary .total") == in_terminal(page.commands()[0])["total"] == 192 * KIB


def test_a_stall_is_marked_and_selects_its_time(driver):
    dump = DumpWriter()
    process = dump.process(events="cpu,wall", flags=KEEPS_BOOKS)
    worker = Thread(
        process, process.module(compile_program("views/waits.c", "-fno-builtin")), 101, "worker"
    )
    worker.serve(150)
    worker.run("rebuild handle", 75)
    worker.serve(150)
    process.end()
    page = open_report(driver, dump.write().path)
    page.click("#events button", "Wall")
    tip = page.hover("#lanes canvas", 0.5)
    assert tip["name"] == "Stall of 300 ms" and "rebuild" in tip["Doing"]
    red, green, _, _ = page.pixel("#lanes canvas", 0.5, 3)
    assert red > 3 * green
    page.choose("state", "blocked")
    page.click("#events button", "CPU")
    page.click("#tracks button", "Stalls (1)")
    page.click("#lanes button", "worker")
    assert page.functions()["rebuild"] == (page.total(), "300 ms")


def test_a_build_shows_each_compilers_source_file(driver):
    page = open_report(driver, "--command-line", write_build().path)
    titles = page.texts("#lanes button:not(.toggle)")
    assert titles[0] == "make -j2" and titles[2].startswith("cc1plus") and "lexer.cc" in titles[2]
    assert "parser.cc" in page.texts("#filter-process option")[1]
    assert page.hover("#lanes canvas", 0.1, 4.5 * LANE_HEIGHT)["Took"] == "7.97 s"
    page.click("#lanes li:nth-child(4) button:not(.toggle)")
    assert "--pid-tree 103" in page.commands()[0] and "parser.cc" in page.text("#family")
    assert page.figure("#summary .total") == in_terminal(page.commands()[0])["total"] == 7971 * MS
    page.click("#tracks button", "Threads")
    assert "parser.cc" in page.texts("#lanes li")[1]


def test_thousands_of_processes_fold_open_and_are_found(driver):
    dump = DumpWriter()
    parent = dump.process(100, "sh", command_line="sh\0")
    parent.time = 3 * SECOND
    parent.end()
    for i in range(3000):
        child = dump.process(
            1000 + i, "sed", time=i * MS, parent_pid=100, command_line=f"sed\0file{i}\0"
        )
        child.sample(child.module("/nonexistent/sed").stack(0x1000), MS)
        child.end()
    page = open_report(driver, "--command-line", dump.write().path)
    assert page.texts("#lanes li") == ["sh+3000"]
    page.find("#find-process").send_keys("file2718")
    page.settle()
    assert page.texts("#lanes li") == ["sh+2999", "sed file2718"]
    page.press(ESCAPE)
    page.click("#lanes .toggle")
    assert page.texts("#lanes li")[1] == "sed file0" and len(page.texts("#lanes li")) < 20
    page.click("#lanes .toggle")
    page.type_range("1", "1.01")
    page.click("#lanes .toggle")
    page.click("#magnify")
    assert "sed file1005" in page.texts("#lanes li")
