"""From recorded samples to the profile: how stacks are shown and what they weigh."""

import json
import random

import pytest
from dumpwriter import AGENT, ASYNC, BROKEN, CALLBACK, CONTINUED, EXACT, FORKED, MS
from dumpwriter import OVERWRITES, STARTED_PAUSED, US, Frame
from harness import compile_program, sampler
from synthetic import begin, finish, program, stacks


def shown(make_stack, **fields):
    dump, process, app = begin()
    process.sample(make_stack(app), **fields)
    (stack,) = stacks(finish(dump, process))
    return stack


def test_cut_stacks_are_marked_where_they_end():
    assert shown(lambda app: app.stack("leaf"), truncated_trace=True) == "[truncated];leaf"
    assert shown(lambda app: app.stack("leaf"), broken_trace=True) == "[broken];leaf"
    assert shown(lambda app: []) == "[unsampled]"
    assert (
        shown(lambda a: [*a.stack("leaf"), ASYNC, *a.callers("enqueue"), BROKEN], truncated_trace=1)
        == "[broken];enqueue;[async];[truncated];leaf"
    )


@pytest.mark.parametrize(
    "inner, expected",
    [
        (["leaf"], "main;callback;leaf"),
        (["leaf", "callback"], "main;callback;leaf"),
        (["leaf", "callback", "caller"], "main;caller;callback;leaf"),
        ([], "main;callback"),
    ],
)
def test_a_callback_appears_exactly_once(inner, expected):
    def stack(app):
        return [*app.callers(*inner), app.frame("callback", CALLBACK), *app.callers("main")]

    assert shown(stack) == expected


def test_nested_scopes_of_one_callback_each_appear():
    def stack(app):
        entry = app.frame("callback", CALLBACK)
        return [*app.stack("callback"), entry, *app.callers("caller"), entry, *app.callers("main")]

    assert shown(stack) == "main;callback;caller;callback"


def test_the_agents_frames_and_samples_are_in_no_profile():
    dump, process, app = begin()
    agent = process.module("/lib/libsampler.so", flags=AGENT)
    process.sample([agent.frame(0x10), *app.callers("caller"), *agent.callers(0x20)], 3 * MS)
    process.sample(app.stack("leaf"), 2 * MS, ignore=True)
    process.mark("checkpoint", app.stack("main"))
    written = finish(dump, process)

    assert stacks(written) == {"caller": 3000}
    info = written.info()
    assert (info["sampled_cpu_ns"], info["overhead_cpu_ns"], info["marks"]) == (3 * MS, 2 * MS, 1)


def test_frames_of_a_module_without_a_record_borrow_no_name():
    stack = shown(lambda app: [Frame(EXACT, 9, app.addresses["leaf"]), *app.callers("main")])
    assert stack.startswith("main;[unknown]")


def test_creation_stacks_are_shown_when_asked_for():
    dump, process, app = begin()
    process.thread(101, "pool", app.frame("worker"), app.callers("caller", "main"))
    process.sample(app.stack("leaf", "worker"), MS, tid=101)
    written = finish(dump, process)

    assert stacks(written) == {"worker;leaf": 1000}
    assert stacks(written, "--creation-stacks") == {"main;caller;[async];worker;leaf": 1000}


def test_first_samples_share_their_routines_uncovered_time_equally():
    dump, first, app = begin()
    _, second, same_app = begin(dump, pid=200)
    first.thread(101, "short", app.frame("worker"))
    first.sample(app.stack("leaf"), 1 * MS, tid=101, first_in_thread=True)
    first.sample(app.stack("caller"), 4 * MS, tid=101)
    second.thread(201, "short", same_app.frame("worker"))
    second.sample(same_app.stack("other_leaf"), 3 * MS, tid=201, first_in_thread=True)
    second.uncovered(16 * MS, same_app.frame("worker"))
    second.end()
    written = finish(dump, first)

    assert stacks(written) == {"leaf": 10000, "other_leaf": 10000, "caller": 4000}
    info = written.info()
    assert info["sampled_cpu_ns"] == info["actual_cpu_ns"] == 24 * MS
    assert (info["estimated_cpu_ns"], info["effective_hz"]) == (16 * MS, 125)


def test_uncovered_time_falls_back_to_other_samples_and_then_to_unsampled():
    dump, process, app = begin()
    process.thread(101, "long", app.frame("worker"))
    process.sample(app.stack("leaf"), 1 * MS, tid=101)
    process.sample(app.stack("other_leaf"), 3 * MS, tid=101)
    process.uncovered(4 * MS, app.frame("worker"))
    process.uncovered(5 * MS, app.frame("callback"))

    expected = {"leaf": 2000, "other_leaf": 6000, "[unsampled]": 5000}
    assert stacks(finish(dump, process)) == expected


@pytest.mark.parametrize("announced", [True, False])
def test_start_up_time_counts_once_across_an_exec(announced):
    dump, shell, app = begin(name="sh", cpu_clock_ns=2 * MS)
    shell.sample(app.stack("leaf"), 8 * MS)
    shell.end("exec") if announced else shell.status()
    _, process, app = begin(dump, time=9 * MS, cpu_clock_ns=13 * MS)
    written = finish(dump, process)

    assert stacks(written) == {"leaf": 8000, "[unsampled]": 5000}
    info = written.info()
    assert (info["processes"], info["actual_cpu_ns"], info["unclean_processes"]) == (1, 13 * MS, 0)


@pytest.mark.parametrize("flag", [CONTINUED, OVERWRITES, STARTED_PAUSED])
def test_start_up_time_is_left_out_where_sampling_did_not_cover_it(flag):
    dump, process, _ = begin(flags=flag, cpu_clock_ns=9 * MS)
    assert finish(dump, process).info()["actual_cpu_ns"] == 0


def test_a_reused_pid_is_another_process():
    dump, process, _ = begin()
    process.end()
    _, process, _ = begin(dump, time=MS, flags=FORKED)
    assert finish(dump, process).info()["processes"] == 2


def test_a_reused_tid_is_another_thread_and_a_new_name_is_not():
    dump, process, app = begin()
    process.thread(101, "unnamed")
    process.thread(101, "first")
    process.sample(app.stack("leaf"), MS, tid=101)
    process.thread(101, "second")
    process.sample(app.stack("other_leaf"), MS, tid=101)
    written = finish(dump, process)

    assert stacks(written, "--thread", "first") == {"leaf": 1000}
    assert [sample["thread"] for sample in written.samples()] == ["first", "second"]


def test_live_is_what_was_not_freed_whatever_the_order_of_records():
    dump, process, app = begin(events="alloc")
    process.free(1, time=20 * MS, tid=101)
    process.alloc(app.stack("leaf"), 100, allocation_id=1, time=10 * MS)
    process.alloc(app.stack("other_leaf"), 20, allocation_id=2, time=11 * MS)
    process.alloc(app.stack("caller"), 3, time=12 * MS)
    _, child, _ = begin(dump, pid=200, events="alloc", flags=FORKED)
    child.free(2, time=13 * MS)
    child.end()
    written = finish(dump, process)

    assert stacks(written) == {"leaf": 100, "other_leaf": 20, "caller": 3}
    assert stacks(written, "--event", "live") == {"other_leaf": 20}
    assert stacks(written, "--event", "live", "--to", "15ms") == {"leaf": 100, "other_leaf": 20}


def test_live_agrees_with_a_model():
    chance = random.Random(1)
    dump, process, app = begin(events="alloc")
    sizes = {number: chance.randrange(1, 1000) for number in range(1, 2000)}
    freed = set(chance.sample(sorted(sizes), 1500))
    steps = [(number, False) for number in sizes] + [(number, True) for number in freed]
    chance.shuffle(steps)
    for number, is_free in steps:
        if is_free:
            process.free(number)
        else:
            process.alloc(app.stack("leaf"), sizes[number], allocation_id=number)

    expected = sum(size for number, size in sizes.items() if number not in freed)
    assert stacks(finish(dump, process), "--event", "live") == {"leaf": expected}


def test_locks_and_classes_have_names():
    dump, process, app = begin(events="alloc,lock")
    process.sample(app.stack("leaf"), event="lock", metadata=app.frame("global_lock"))
    process.sample(app.stack("leaf"), event="lock", metadata=Frame(EXACT, 0, 0x7000))
    process.alloc(app.stack("leaf"), 100, metadata=7)
    process.alloc(app.stack("leaf"), 16, class_name="cons cell")
    finish(dump, process)

    locks = sampler("report", "--event", "lock", "--by", "lock").stdout
    assert "global_lock" in locks and "0x7000 (pid 100)" in locks
    classes = sampler("report", "--event", "alloc", "--by", "class").stdout
    assert "97-112 bytes" in classes and "cons cell" in classes


def test_functions_that_share_a_name_stay_apart():
    other = compile_program("reader/names.c", "-O1", name="other")
    dump, process, app = begin()
    process.sample(app.stack("leaf"), 3 * MS)
    process.sample(process.module(other).stack("leaf"), MS)
    finish(dump, process)

    report = sampler("report").stdout
    assert f"leaf ({program().name})" in report and "leaf (other)" in report


def test_weights_that_would_wrap_a_total_are_damage():
    dump, process, app = begin()
    process.sample(app.stack("leaf"), 7 * US)
    for _ in range(2):
        process.sample(app.stack("other_leaf"), 2**63, time=MS)
    written = finish(dump, process, active_cpu_ns=7 * US)

    assert stacks(written) == {"leaf": 7}
    assert json.loads(sampler("info", "--json").stdout)["damaged_chunks"] == 1


@pytest.mark.parametrize("child_ms, program", [(10, "perl"), (80, "bash")])
def test_a_run_is_named_past_wrappers_but_not_past_a_shell_that_did_the_work(child_ms, program):
    dump, wrapper, _ = begin(name="env")
    wrapper.end("exec")
    shell = dump.process(name="bash", time=MS)
    _, child, app = begin(dump, pid=101, name="git", time=2 * MS)
    child.sample(app.stack("leaf"), child_ms * MS)
    child.end()
    shell.end("exec")
    _, last, app = begin(dump, name="perl", time=100 * MS)
    last.sample(app.stack("leaf"), 100 * MS)
    assert finish(dump, last).info()["program"] == program
