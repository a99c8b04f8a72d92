"""The health line, its warnings, and the commands that describe a dump: info and dump."""

import json

import pytest
from dumpwriter import CALLBACK, MONOTONIC_ORIGIN, MS, SECOND, DumpWriter
from harness import compile_program, sampler
from synthetic import begin, finish


def busy_run(samples=250, sample=None, **fields):
    dump, process, app = begin(**fields)
    for _ in range(samples):
        process.sample(app.stack("leaf", "main"), **(sample or {}))
    return dump, process


def words(*arguments):
    return " ".join(sampler(*arguments).stdout.split())


def test_a_healthy_run_has_its_figures_and_no_remarks():
    info = finish(*busy_run()).info()
    expected = dict(format_version=1, processes=1, threads=1, samples=250, lost_samples=0)
    expected.update(truncated_samples=0, broken_samples=0, damaged_chunks=0, effective_hz=250)
    expected.update(sampled_cpu_ns=SECOND, actual_cpu_ns=SECOND, requested_hz=250)
    expected.update(warnings=[], notes=[], events=["cpu"], program="app", finished=True)
    assert {key: info[key] for key in expected} == expected
    assert "sampled 1.00 s of 1.00 s CPU (100.0%), 250 Hz, 0% lost" in words("report")


@pytest.mark.parametrize(
    "run, status, complaint, advice",
    [
        ({}, dict(active_cpu_ns=2 * SECOND), "50.0% of the CPU time", "clone()"),
        ({}, dict(unsampled_cpu_ns=SECOND, active_cpu_ns=2 * SECOND), "[unsampled]", "FREQUENCY"),
        ({}, dict(lost_samples=250), "250 samples (50.0%) were lost", "SAMPLER_BUFFER"),
        (dict(sample=dict(truncated_trace=True)), {}, "deeper than 255", "SAMPLER_DEPTH"),
        (dict(sample=dict(broken_trace=True)), {}, "could not be unwound", "unwind tables"),
        (dict(requested_hz=999), {}, "250 Hz, not the 999 Hz", "perf_event"),
        (dict(samples=0), {}, "no cpu samples", "wall"),
    ],
)
def test_each_flaw_is_named_with_its_remedy(run, status, complaint, advice):
    (warning,) = finish(*busy_run(**run), **status).info()["warnings"]
    assert complaint in warning and advice in warning
    assert warning in words("report") and warning in words("info")
    assert warning in sampler("export", "--format", "folded").stderr


def test_paused_and_overwritten_time_is_not_missing():
    status = dict(overwritten_samples=750, overwritten_cpu_ns=3 * SECOND, paused_cpu_ns=SECOND)
    info = finish(*busy_run(), active_cpu_ns=4 * SECOND, **status).info()
    assert info["warnings"] == []
    assert "(100.0%)" in info["summary"][0] and "75.0% overwritten" in info["summary"]


def test_lost_frees_make_only_the_live_heap_unreliable():
    dump, process, app = begin(events="alloc")
    process.alloc(app.stack("leaf"), 8, allocation_id=1)
    finish(dump, process, lost_frees=1)
    assert "unreliable" in words("report", "--event", "live")
    assert "unreliable" not in words("report", "--event", "alloc")


def test_only_a_process_without_an_end_gets_a_warning():
    dump, process = busy_run()
    assert finish(dump, process, how="_exit").info()["warnings"] == []
    assert "did not exit cleanly" in words("info")

    dump, process = busy_run()
    process.end("exec")
    process.status()
    (warning,) = dump.write().info()["warnings"]
    assert "app (100) did not exit cleanly" in warning


def test_the_agents_warnings_are_shown_once_and_safely():
    dump, process = busy_run()
    for _ in range(2):
        process.warning(b"bad \033[2J value")
    finish(dump, process)
    assert words("report").count("bad \\x1b[2J value") == 1


def test_only_a_brief_run_points_to_the_earlier_dump():
    DumpWriter().write("sampler.data.old")
    finish(*busy_run(samples=1))
    assert "sampler.data.old" in words("report")
    finish(*busy_run())
    assert "sampler.data.old" not in words("report")
    killed, process = busy_run(samples=1)
    process.status()
    killed.write()
    assert "sampler.data.old" not in words("report")


def test_modules_without_debug_info_are_named_with_their_time():
    dump, process = busy_run(150)
    bare = process.module(compile_program("reader/names.c", "-g0", name="libbare.so"))
    for _ in range(50):
        process.sample(bare.stack("worker"))
    info = finish(dump, process).info()

    assert "No debug info for libbare.so (25.0%)" in info["notes"][0]
    modules = [(module["status"], module["self_weight"]) for module in info["module_list"]]
    assert modules == [("debug-info", 600 * MS), ("symbols", 200 * MS)]


def test_info_lists_command_lines_as_a_shell_would_take_them():
    dump, process = busy_run(1, command_line=b"app\0two words\0it's\0\0\xff\n\0")
    finish(dump, process, exit_status=3)
    assert "exit 3 app 'two words' 'it'\\''s' '' '\\xff\\x0a'" in words("info")


def test_dump_shows_every_field_with_run_time_addresses():
    dump, process, app = begin()
    evidence = [app.frame(name) for name in ("caller", "worker", "enqueue", "other_leaf")]
    fields = dict(tos=app.frame("main"), evidence=evidence, tag="user", vm_tag="vm", state="jit")
    process.sample(app.stack("leaf", "main"), 5, tid=7, time=9, truncated_trace=True, **fields)
    process.sample(app.stack("leaf"), tos=app.frame("callback", CALLBACK), has_external_callback=1)
    plain, external = finish(dump, process).samples()

    def at(name, offset=0):
        return hex(app.bias + app.addresses[name] + offset)

    frames = plain.pop("frames")
    assert plain == {
        **dict(timestamp=MONOTONIC_ORIGIN + 9, pid=100, tid=7, thread="app", event="cpu", weight=5),
        **dict(pc=at("leaf"), tos=at("main"), external_callback_entry=None, state="jit"),
        **dict(has_external_callback=False, stack=[at("leaf"), at("main", 1)], frames_count=2),
        **dict(stack_buffer=[at("caller"), at("worker")], pc_marker=at("enqueue")),
        **dict(lr=at("other_leaf"), vm_tag="vm", user_tag="user", metadata=0, update_stats=True),
        **dict(truncated_trace=True, broken_trace=False, leaf_frame_is_known=True),
        **dict(exit_frame=False, missing_frame_inserted=False, processed=True, ignore=False),
        **dict(allocation=False, first_in_thread=False, profile_weight=5),
        "may_lack_callers": False,
    }
    assert [frame["function"] for frame in frames] == ["leaf", "main", "[truncated]"]
    assert frames[0]["file"].endswith("names.c") and frames[0]["line"] > 0
    assert (external["external_callback_entry"], external["tos"]) == (at("callback"), None)


def test_dump_shows_frees_only_when_asked():
    dump, process, app = begin(events="alloc")
    process.alloc(app.stack("leaf"), 16, allocation_id=4, class_name="cons")
    process.free(4)
    (allocation,) = finish(dump, process).samples()

    assert (allocation["class"], allocation["allocation"]) == ("cons", True)
    free = json.loads(sampler("dump", "--frees").stdout.splitlines()[1])
    assert (free["event"], free["allocation_id"]) == ("free", 4)


def test_output_that_cannot_be_written_is_a_failure():
    finish(*busy_run())
    with open("/dev/full", "w") as full:
        assert "cannot write" in sampler("dump", stdout=full, status=1).stderr


@pytest.mark.parametrize("percent, warnings, notes", [(3, 0, 0), (7, 0, 1), (11, 1, 0)])
def test_the_agents_own_work_is_shown_then_noted_then_warned_of(percent, warnings, notes):
    run = busy_run(samples=5 * (100 - percent))
    info = finish(*run, active_cpu_ns=2 * SECOND, overhead_cpu_ns=percent * 20 * MS).info()
    assert f"{percent}.0% overhead" in info["summary"]
    assert (len(info["warnings"]), len(info["notes"])) == (warnings, notes)
    assert all(f"own work took {percent}.0%" in text for text in info["warnings"] + info["notes"])
    assert all("SAMPLER_FREQUENCY" in text for text in info["warnings"])


@pytest.mark.parametrize("last, advice", [(20 * MS, "Run longer"), (SECOND, "wall event")])
def test_few_samples_of_a_waiting_program_point_to_the_wall_event(last, advice):
    dump, process, app = begin()
    process.sample(app.stack("leaf", "main"), time=last)
    (note,) = finish(dump, process).info()["notes"]
    assert "With 1 sample," in note and advice in note


def test_time_that_a_killed_process_took_with_it_is_not_called_waiting():
    dump, process, app = begin()
    dump.process(pid=200).flush()
    process.sample(app.stack("leaf", "main"), time=SECOND)
    (note,) = finish(dump, process).info()["notes"]
    assert "With 1 sample," in note and "waited" not in note
