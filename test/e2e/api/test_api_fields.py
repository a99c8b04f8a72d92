"""Every field and bit of the sample: who produces it, and where it shows."""

import functools

import pytest
from browser import chromium
from embedding import assert_stacks, build, by_tag, full, stack_of
from harness import HAS_LINK_REGISTER, profile, sampler, shared_directory
from pprof_reader import read_raw
from report_page import ReportPage
from views import rows_by_name, view_json


@functools.lru_cache(maxsize=None)
def dump():
    program = build("fields.c", "gcc -O2 -fno-omit-frame-pointer -momit-leaf-frame-pointer")
    return profile(
        [program], cwd=shared_directory(), events="cpu,wall,alloc,lock", alloc_interval=1
    )


@functools.lru_cache(maxsize=None)
def samples():
    return dump().samples()


def having(tag, event="cpu", **fields):
    """The samples with the tag and these values, which must be most of those with the tag."""
    tagged = by_tag(samples(), event)[tag]
    found = [sample for sample in tagged if fields.items() <= sample.items()]
    assert len(found) > len(tagged) / 2, tagged
    return found


def totals(*arguments, path=None):
    rows = rows_by_name("report", *arguments, path or dump().path)
    return {name: row["total"] for name, row in rows.items()}


def weight_of(found):
    """Each sample, and each row, is rounded to a nanosecond."""
    return pytest.approx(sum(sample["profile_weight"] for sample in found), abs=4 * len(found))


def test_timestamp_pid_tid_event_and_weight():
    pid, began, ended = map(int, dump().result.stdout.split()[:3])
    assert {sample["event"] for sample in samples()} == {
        "cpu",
        "wall",
        "alloc",
        "lock",
        "held",
        "map",
        "mark",
    }
    assert {sample["pid"] for sample in samples()} == {pid}
    plain = having("plain", tid=pid)
    times = [sample["timestamp"] for sample in plain]
    assert times == sorted(times) and began < times[0] and times[-1] < ended
    assert having("waiter", "lock")[0]["tid"] != pid
    later = by_tag(samples())["collecting"]
    assert totals("--by", "tag")["collecting"] == weight_of(later)


def test_pc_tos_and_stack_of_a_known_leaf():
    plain = having("plain", leaf_frame_is_known=True, exit_frame=False, processed=True)
    assert_stacks(plain, "main work spin")
    for sample in (s for s in plain if stack_of(s) == "main work spin"):
        assert [sample["pc"], sample["tos"]] == [
            sample["stack"][0],
            "0x0" if HAS_LINK_REGISTER else sample["stack"][1],
        ]
        assert sample["frames_count"] == len(sample["stack"])
        assert sample["stack_buffer"] == ["0x0", "0x0"] and sample["pc_marker"] == "0x0"
        assert sample["external_callback_entry"] is None and sample["update_stats"]


def test_evidence_puts_back_the_caller_of_a_frameless_leaf():
    repaired = having("repaired", leaf_frame_is_known=False, missing_frame_inserted=True)
    for sample in repaired:
        assert stack_of(sample) == "main work [jit]"
        holder, other = ("lr", "tos") if HAS_LINK_REGISTER else ("tos", "lr")
        assert sample["stack_buffer"][0] == sample["tos"] and sample[holder] == sample["stack"][1]
        assert sample["may_lack_callers"] != HAS_LINK_REGISTER
        assert sample["pc_marker"] != "0x0" and sample[other] == "0x0"
    assert dump().folded().weight("main", "work", "[jit]") > 0


@pytest.mark.parametrize("cut", ["truncated", "broken"])
def test_cut_stacks_have_a_bit_a_root_and_a_count(cut):
    found = having(cut, **{f"{cut}_trace": True})
    assert all(stack_of(sample).startswith(f"[{cut}] ") for sample in found)
    assert dump().folded("--tag", cut).share(f"[{cut}]") > 0.5
    assert dump().info()[f"{cut}_samples"] >= len(found)


def test_the_agents_own_work_is_in_no_profile():
    overhead = [s for s in samples() if s["user_tag"] == "overhead" and s["event"] == "cpu"]
    assert any(sample["ignore"] for sample in overhead)
    assert totals("--by", "tag").get("overhead", 0) == weight_of(overhead)
    assert not any(sample["profile_weight"] for sample in overhead if sample["ignore"])


def test_tags_group_and_select():
    collecting = totals("--by", "vm-tag")["GC"]
    assert collecting == weight_of(having("collecting", vm_tag="GC"))
    assert totals("--by", "vm-tag", "--tag", "plain").keys() == {"[none]"}
    assert totals("--tag", "collecting")["collect"] >= collecting
    assert "collect" not in totals("--tag", "plain")


def test_external_state():
    found = having("external", state="external", has_external_callback=True)
    assert totals("--by", "state")["external"] == weight_of(found)


def test_an_unmodified_program_has_states():
    other = profile([build("unmodified.c")], events="cpu,wall")
    for state, function in [
        ("system-call", "in_kernel"),
        ("jit", "in_generated_code"),
        ("running", "grandchild"),
    ]:
        assert other.folded("--state", state).weight(function) > other.folded().weight(function) / 2
        assert other.folded("--state", state).share(function) > 0.5
    assert totals("--by", "state", path=other.path).keys() - {"kernel"} == {
        "running",
        "system-call",
        "jit",
    }
    assert other.folded("--event", "wall", "--state", "blocked").weight("asleep") > 0


def test_a_lock_sample_names_its_lock():
    lock = dump().result.stdout.split()[3]
    (wait,) = having("waiter", "lock", metadata=lock, lock="gate", state="blocked", exit_frame=True)
    assert totals("--event", "lock", "--by", "tag") == {"waiter": wait["weight"]}
    assert having("waiter", "wall", state="blocked")


def test_marks_count_in_no_total():
    marks = [sample for sample in samples() if sample["event"] == "mark"]
    assert [(m["mark"], m["user_tag"]) for m in marks] == [
        ("began", "start"),
        ("ended", "allocating"),
    ]
    for mark in marks:
        assert (mark["update_stats"], mark["weight"], mark["exit_frame"]) == (False, 0, True)
        assert stack_of(mark) == "main"
    counted = sum(map(len, by_tag(samples()).values()))
    assert view_json("report", dump().path)["samples"] == counted


@pytest.mark.parametrize("kind", ["speedscope", "cpuprofile"])
def test_marks_are_in_the_exports_with_a_timeline(kind):
    text = sampler("export", "--format", kind, dump().path).stdout
    assert "[mark: began]" in text and "[mark: ended]" in text


def test_classes_share_the_heap_profiles_with_malloc():
    selectors = "--by", "class", "--tag", "allocating"
    allocated, live = (totals("--event", event, *selectors) for event in ("alloc", "live"))
    assert (allocated.pop("pair"), allocated.pop("string")) == (1600, 10000)
    assert (live.pop("pair"), live.pop("string")) == (400, 10000)
    assert live == allocated and {5000, 100000} <= set(live.values())
    pairs = having("allocating", "alloc", allocation=True, allocation_size=16, exit_frame=True)
    assert {(s["class"], s["metadata"] >= 256, stack_of(s)) for s in pairs} == {
        ("pair", True, "main allocate")
    }
    (unnamed,) = (s for s in samples() if s.get("allocation_size") == 5000)
    assert unnamed["metadata"] < 256


@full
def test_pprof_has_the_labels():
    def labelled(event, label):
        sampler("export", "--event", event, "-o", "out.pprof", dump().path)
        return {sample.labels.get(label) for sample in read_raw("out.pprof").samples}

    assert {"plain", "collecting"} <= labelled("cpu", "tag")
    assert labelled("cpu", "vm_tag") == {"GC", None}
    assert {"running", "external"} <= labelled("cpu", "state")
    assert {"pair", "string"} <= labelled("alloc", "class")
    assert "gate" in labelled("lock", "lock")


@full
def test_html_filters_by_tags_and_state_and_shows_marks():
    sampler("export", "-o", "report.html", dump().path)
    with chromium("--disable-gpu") as driver:
        page = ReportPage(driver, "report.html")
        for facet, value, function in [
            ("tag", "truncated", "recurse"),
            ("vm-tag", "GC", "collect"),
            ("state", "external", "call_out"),
        ]:
            page.choose(facet, value)
            assert page.functions().keys() & {"recurse", "collect", "call_out"} == {function}
            page.choose(facet, "All")
        tooltips = (page.hover("#axis", step / 200) for step in range(1, 100))
        assert any("began" in str(tooltip) for tooltip in tooltips)
