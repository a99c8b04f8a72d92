"""With SAMPLER_OVERWRITE each ring keeps its newest samples until it is asked for them."""

import os
from collections import Counter

import pytest

from actor import MS, SLACK, actor, finish, footprint, go_on, paused_actor
from harness import Dump, profile, sampler

SMALL = {"overwrite": 1, "buffer": "16K"}


def marks(dump):
    return Counter(sample["mark"] for sample in dump.samples() if sample["event"] == "mark")


def test_newest_samples_are_kept_and_the_rest_is_counted():
    dump = profile(actor("first 100 mark old 20000 mark new 100 second 100"), **SMALL)

    kept, folded, info = marks(dump), dump.folded(), dump.info()
    assert kept["new"] == 100 and 0 < kept["old"] < 20000
    assert folded.weight("first") == 0
    assert folded.weight("second") == pytest.approx(100 * MS, abs=SLACK)
    assert info["overwritten_samples"] >= 20000 - kept["old"] and info["lost_samples"] == 0
    accounted = info["sampled_cpu_ns"] + info["overwritten_cpu_ns"]
    assert accounted == pytest.approx(info["actual_cpu_ns"], rel=0.1)
    assert os.path.getsize(dump.path) < 20 * 1024


def test_report_says_how_much_was_overwritten_and_does_not_call_it_missing():
    dump = profile(actor("first 100 mark old 20000 second 400"), **SMALL)
    info = dump.info()
    report = " ".join(sampler("report").stdout.split())
    assert "overwritten" in report and f"{info['overwritten_samples']:,}" in report
    assert info["warnings"] == []


def test_nothing_is_written_and_memory_is_bounded_until_exit():
    script = "mark a 20000 pause first 250 mark b 100000 pause"
    with paused_actor(script, **SMALL) as process:
        size, before = os.path.getsize("sampler.data"), footprint(process.pid)
        go_on(process)
        assert os.path.getsize("sampler.data") == size and Dump().info()["samples"] == 0
        assert footprint(process.pid)["resident_kb"] <= before["resident_kb"] + 64
        finish(process)
    assert set(marks(Dump())) == {"b"}


def test_default_ring_holds_over_100_000_samples():
    info = profile(actor("mark many 100000"), overwrite=1).info()
    assert (info["marks"], info["overwritten_samples"]) == (100000, 0)


def test_flush_writes_each_sample_once_and_survives_a_kill():
    script = "mark a 10 flush flush mark b 20 flush mark c 30 raise 9"
    assert marks(profile(actor(script), status=-9, **SMALL)) == {"a": 10, "b": 20}
    assert "flight recorder" in " ".join(sampler("report").stdout.split())


@pytest.mark.parametrize("end", ["", "_exit 0", "exec SELF", "fork"])
def test_every_orderly_end_writes_the_rings_once(end):
    assert marks(profile(actor(f"mark a 10 {end}"), **SMALL)) == {"a": 10}


def test_thread_that_ends_writes_its_ring():
    assert marks(profile(actor("chatter 3 10 raise 9"), status=-9, **SMALL)) == {"chatter": 30}


def test_kept_and_overwritten_add_up():
    script = "twin mark a 9000 flush mark b 9000 flush chatter 2 10"
    info = profile(actor(script), events="lock", **SMALL).info()
    assert info["marks"] + info["overwritten_samples"] == 2 * (18000 + 20)


def test_pause_command_writes_the_rings_but_the_programs_own_pause_does_not():
    with paused_actor("mark a 10 stop start first 150 pause first 300 pause", **SMALL) as process:
        assert marks(Dump()) == {}
        sampler("pause")
        go_on(process)
        assert marks(Dump()) == {"a": 10}
        finish(process)
    assert marks(Dump()) == {"a": 10}


def test_report_says_how_to_get_the_rings_and_that_an_idle_process_has_not_written_them():
    def remarks():
        info = Dump().info()
        return " ".join(info["warnings"] + info["notes"])

    with paused_actor("first 150 pause first 300 pause first 300 pause", **SMALL) as process:
        assert "writes only at exit, after 'sampler pause'" in remarks()
        sampler("pause")
        assert "written when it next computes" in remarks() and "resume" not in remarks()
        go_on(process)
        assert Dump().info()["samples"] > 0 and "next computes" not in remarks()
        sampler("resume")
        go_on(process)
        sampler("pause")
        assert "written when it next computes" in remarks()
        finish(process)
    assert "next computes" not in remarks()


def test_samples_lost_to_a_kill_are_not_blamed_on_too_little_work():
    warnings = profile(actor("first 100 raise 9"), status=-9, **SMALL).info()["warnings"]
    assert warnings[-1] == "There are no cpu samples: none was written before the end."
