"""External callbacks and async stacks, as they show in a profile."""

import functools
import re

import pytest
from embedding import BUILDS, assert_stacks, build, by_tag, stack_of
from harness import HAS_LINK_REGISTER, profile, sampler, shared_directory

# Under each tag: the innermost entry, and the stack below main().
CALLBACKS = {
    "plain": ("ordinary", "plain ordinary spin"),
    "tail_call": ("jumps_away", "tail_call jumps_away spin"),
    "frameless": ("has_no_frame", "frameless has_no_frame"),
    "framed": ("has_frame", "framed has_frame"),
    "ruined": ("ruins_frame_pointer", "ruined ruins_frame_pointer"),
    "hidden": ("hides_its_caller", "hidden hides_its_caller spin"),
    "inlined": ("small", "inlined small spin"),
    "in_library": ("library_call", "in_library library_call spin"),
    "stack_arguments": ("takes_seven", "stack_arguments takes_seven spin"),
    "in_caller": ("ordinary", "in_caller ordinary"),
    "by_helper": ("ordinary", "by_helper ordinary spin"),
    "by_helpers": ("hides_its_caller", "by_helpers hides_its_caller spin"),
    "by_helper_with_arguments": ("takes_seven", "by_helper_with_arguments takes_seven spin"),
    "nested": ("hides_its_caller", "nested calls_out_again hides_its_caller spin"),
    "after_nested": ("calls_out_again", "nested calls_out_again spin"),
}

HOP = "submit [async] run_task"
TASKS = {
    "one_hop": f"main {HOP} one_hop spin",
    "third_hop": f"main {HOP} first_hop {HOP} second_hop {HOP} third_hop spin",
    "from_broken": f"[broken] opaque_submit {HOP} from_broken spin",
    "from_callback": f"main call_out opaque_submit {HOP} from_callback spin",
    "run_inside": "main put_aside [async] run_task run_inside spin",
    "helps_out": f"main {HOP} helps_out spin",
}


@functools.lru_cache(maxsize=None)
def recorded(source, how="gcc -O2", **settings):
    program = build(source, how, with_library=source == "callbacks.c")
    dump = profile([program], cwd=shared_directory(), **settings)
    assert dump.result.stderr == ""
    return dump


@functools.lru_cache(maxsize=None)
def tagged(source, how):
    return by_tag(recorded(source, how).samples())


@pytest.mark.parametrize("how", BUILDS)
@pytest.mark.parametrize("case", CALLBACKS)
def test_the_entry_stands_in_the_stack_exactly_once(how, case):
    entry, stack = CALLBACKS[case]
    samples = tagged("callbacks.c", how)[case]
    assert_stacks(samples, f"main {stack}")
    for sample in samples:
        assert stack_of(sample).split().count(entry) == 1
        assert sample["has_external_callback"] and sample["tos"] is None
        assert sample["external_callback_entry"] in sample["stack"]
        assert not sample["broken_trace"]
    # The kernel's books decide for a tick that meets a page fault or another interrupt.
    assert {sample["state"] for sample in samples} - {"kernel"} == {"external"}


@pytest.mark.parametrize("how", BUILDS)
def test_entries_in_generated_code_and_in_cut_stacks(how):
    samples = tagged("callbacks.c", how)
    assert {len(stack_of(sample).split()) for sample in samples["jit"]} == {3}
    assert all(stack_of(sample).startswith("main jit ") for sample in samples["jit"])
    cut = [sample for sample in samples["too_deep"] if sample["truncated_trace"]]
    assert cut and all(sample["has_external_callback"] for sample in cut)
    assert all(re.fullmatch(r"\[truncated\]( recurse)+( spin)?", stack_of(s)) for s in cut)


@pytest.mark.parametrize("how", BUILDS)
def test_the_scope_ends_at_leave(how):
    samples = tagged("callbacks.c", how)["after_leave"]
    assert_stacks(samples, "main after_leave spin")
    assert not any(sample["has_external_callback"] for sample in samples)
    # A tick that meets an interrupt is charged to the kernel, even in a loop without calls.
    assert {sample["state"] for sample in samples} - {"kernel"} == {"running"}


def test_pc_stays_the_interrupted_instruction_under_an_entry():
    samples = tagged("callbacks.c", "gcc -O2")["in_caller"]
    assert samples and all(sample["pc"] == sample["stack"][1] for sample in samples)


def test_entries_read_the_same_from_a_packed_dump():
    dump = recorded("callbacks.c")
    sampler("pack", dump.path, "-o", "packed.data")
    packed = sampler("export", "--format", "folded", "--sysroot", ".", "packed.data").stdout
    assert packed == sampler("export", "--format", "folded", dump.path).stdout


@pytest.mark.parametrize("how", BUILDS)
def test_scopes_that_constructors_open(how):
    samples = tagged("guards.cc", how)
    assert_stacks(samples["on_stack"], "main on_stack hides_its_caller")
    # Without a pushed return address, the holder shows where it opened the scope.
    helper = "std::make_unique " if HAS_LINK_REGISTER and "-O2" in how else ""
    assert_stacks(samples["on_heap"], f"main on_heap {helper}hides_its_caller")
    assert_stacks(samples["caught"], "main caught spin")
    assert_stacks(samples["queued"], "main queue [async] run_task spin")


@pytest.mark.parametrize("how", BUILDS)
def test_work_shows_under_the_stack_that_queued_it(how):
    samples = tagged("async.c", how)
    for task, stack in TASKS.items():
        assert_stacks(samples[task], stack)
        assert all("[async]" in stack_of(sample) for sample in samples[task])
    assert samples["hooked"]
    assert all(
        re.match(r"main hooked \[async\] .*main hooked", stack_of(s)) for s in samples["hooked"]
    )


@pytest.mark.parametrize(
    "task, repeated", [("after_many_hops", "requeue"), ("from_deep", "descend")]
)
def test_long_async_stacks_are_cut_and_say_so(task, repeated):
    samples = tagged("async.c", "gcc -O2")[task]
    assert samples
    for stack in map(stack_of, samples):
        assert stack.startswith("[truncated] ") and f"{repeated} {HOP} {task}" in stack
        assert 64 < len(stack.split()) < 140


def test_every_event_shows_under_the_stack_that_queued_it():
    dump = recorded("async.c", events="cpu,wall,alloc", alloc_interval=1)
    samples = dump.samples()
    stacks = [stack_of(s) for s in samples if "queued" in (s.get("mark"), s.get("class"))]
    assert stacks == [f"main {HOP} allocates"] * 2
    assert dump.folded("--event", "wall").weight("main", "[async]", "one_hop") > 0


def test_threads_of_an_unmodified_program_show_under_their_creators():
    dump = recorded("unmodified.c")
    plain, linked = dump.folded(), dump.folded("--creation-stacks")
    assert plain.weight("[async]") == plain.weight("main", "grandchild") == 0
    assert linked.weight() == pytest.approx(plain.weight(), abs=len(plain))
    chain = r"main start_pool \[async\] .*child \[async\] .*grandchild"
    stacks = [" ".join(stack) for stack in linked if "grandchild" in stack]
    assert stacks and all(re.search(chain, stack) for stack in stacks)


@pytest.mark.parametrize("how", BUILDS)
def test_a_scope_is_whole_or_absent_at_every_instruction(how):
    switches, steps = map(int, profile([build("stepping.c", how)]).result.stdout.split())
    assert switches == 4 and steps > 100
