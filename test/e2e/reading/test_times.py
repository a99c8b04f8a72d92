"""--from and --to, with times as logs print them. The run begins at 2023-11-14 22:13:20 UTC."""

import pytest
from dumpwriter import MS, REALTIME_ORIGIN, SECOND
from harness import sampler
from synthetic import begin, finish
from views import view_json

CET = {"TZ": "CET-1"}


@pytest.fixture(autouse=True)
def two_seconds():
    dump, process, app = begin()
    for _ in range(200):
        process.sample(app.stack("leaf"), 10 * MS)
    finish(dump, process)


@pytest.mark.parametrize(
    "time",
    [
        "2023-11-14T23:13:21.250",
        "2023-11-14 23:13:21,250",
        "2023-11-14T22:13:21.25Z",
        "2023-11-14 22:13:21.250000 UTC",
        "2023-11-15T03:43:21.250+05:30",
        "2023-11-14 14:13:21.250 -0800",
        "2023-11-14 23:13:21.250+01",
        "2023/11/14 23:13:21.250",
        "14 Nov 2023 23:13:21.250",
        "[14/Nov/2023:22:13:21.250 +0000]",
        "Nov 14 23:13:21.250",
        "Tue Nov 14 23:13:21.250 2023",
        "Tue, 14 Nov 2023 22:13:21.250 GMT",
        "23:13:21.250",
        " 22:13:21,250Z\r",
        "1700000001.25",
        "1700000001250",
        "1700000001250000000",
        "1.25s",
    ],
)
def test_each_form_means_the_same_moment(time):
    report = view_json("report", "--to", "+90ms", "--from", time, env=CET)
    assert report["window"]["from_realtime_ns"] == REALTIME_ORIGIN + 1250 * MS
    assert (report["window"]["to_ns"], report["total"]) == (1340 * MS, 90 * MS)


def test_the_window_is_printed():
    text = sampler("report", "--from", "-90ms", "--to", "23:13:21.340", env=CET).stdout
    assert (
        "Window: 2023-11-14 23:13:21.250 to 23:13:21.340 +01:00, 90.0 ms from 1.25 s into" in text
    )
    assert "Window" not in sampler("report").stdout


def test_a_time_of_day_can_lie_past_midnight_or_before_the_run():
    window = view_json("report", "--from", "23:00", "--to", "00:13:20", env=CET)["window"]
    assert window["from_realtime_ns"] == REALTIME_ORIGIN - 800 * SECOND
    assert window["to_ns"] == 3600 * SECOND


@pytest.mark.parametrize(
    "time", ["2023-02-30 10:00", "25:00", "10:00 PST", "2023-11-14", "1:2:3:4"]
)
def test_what_is_no_time_is_refused(time):
    assert (
        "expected a time since the run began" in sampler("report", "--from", time, status=2).stderr
    )


def test_a_bound_that_counts_from_the_other_needs_that():
    assert "give that too" in sampler("report", "--from", "-1s", status=1).stderr
    assert "each count" in sampler("report", "--from", "-1s", "--to", "+1s", status=2).stderr
