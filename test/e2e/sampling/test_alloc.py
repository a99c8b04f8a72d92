"""The alloc event and the live heap."""

import glob
import math
import re
from collections import Counter
from pathlib import Path

import pytest

from events import printed, report, rows, scenario
from harness import AGENT, PROGRAMS, WORKLOADS, compile_program, profile, run, sampler
from programs import sqlite_script

EXACT = {"events": "alloc", "alloc_interval": 1}
FAMILY = {
    "by_malloc": 101,
    "by_calloc": 102,
    "by_realloc": 103,
    "by_reallocarray": 104,
    "by_posix_memalign": 105,
    "by_memalign": 106,
    "by_valloc": 107,
    "by_aligned_alloc": 128,
    "by_strdup": 9,
}
OPERATORS = {
    "by_new": 101,
    "by_array": 102,
    "by_nothrow": 103,
    "by_nothrow_array": 104,
    "by_aligned": 128,
    "by_aligned_array": 192,
    "by_aligned_nothrow": 256,
    "by_aligned_nothrow_array": 320,
}
JEMALLOC, TCMALLOC = "libjemalloc.so.2", "libtcmalloc_minimal.so.4"
ALLOCATORS = [pytest.param(None, None, id="glibc")] + [
    pytest.param(library, way, marks=pytest.mark.full)
    for library in (JEMALLOC, TCMALLOC)
    for way in ("linked", "after", "before")
]


def with_allocator(library, way):
    """The linker's flags and the environment that put `library` in place that way."""
    flags = ["-Wl,--no-as-needed", f"-l:{library}"] if way == "linked" else []
    preloads = {"after": f"{AGENT} {library}", "before": f"{library} {AGENT}"}
    return flags, {"LD_PRELOAD": preloads.get(way, AGENT)}


def weights(dump, event, functions, *selectors):
    folded = dump.folded("--event", event, *selectors)
    return {function: folded.weight(function) for function in functions}


def assert_three_allocated_and_one_live(dump, sizes):
    assert "sampler:" not in dump.result.stderr
    assert weights(dump, "alloc", sizes) == {name: 3 * size for name, size in sizes.items()}
    assert weights(dump, "live", sizes) == sizes


@pytest.mark.parametrize("library, way", ALLOCATORS)
def test_malloc_family_is_exact(library, way):
    flags, env = with_allocator(library, way)
    dump = scenario("heap.c", "family", *flags, env=env, **EXACT)
    assert_three_allocated_and_one_live(dump, FAMILY)


@pytest.mark.parametrize("binding", ["lazy", "now"])
@pytest.mark.parametrize("library, way", ALLOCATORS)
def test_every_form_of_new_is_exact(library, way, binding):
    flags, env = with_allocator(library, way)
    program = compile_program("events/operators.cc", f"-Wl,-z,{binding}", *flags)
    assert_three_allocated_and_one_live(profile([program], env=env, **EXACT), OPERATORS)


@pytest.mark.parametrize("library, way", ALLOCATORS)
def test_new_in_a_library_loaded_later(library, way):
    flags, env = with_allocator(library, way)
    plugin = compile_program("events/operators.cc", "-shared", "-fPIC", name="operators.so")
    command = [compile_program("events/load_operators.c", *flags), plugin]
    assert_three_allocated_and_one_live(profile(command, env=env, **EXACT), OPERATORS)


@pytest.mark.full
def test_jemalloc_extensions_leave_no_false_leak():
    dump = profile([compile_program("events/jemalloc_extensions.c", f"-l:{JEMALLOC}")], **EXACT)
    assert dump.folded("--event", "alloc").weight("extended") == 7300
    assert dump.folded("--event", "live").weight("extended") == 300


@pytest.mark.parametrize("order", ["{tracer} {agent}", "{agent} {tracer}"])
def test_library_that_passes_malloc_on_is_not_counted_twice(order):
    tracer = compile_program("events/forwarding_malloc.c", "-shared", "-fPIC", name="tracer.so")
    env = {"LD_PRELOAD": order.format(tracer=tracer, agent=AGENT)}
    assert_three_allocated_and_one_live(scenario("heap.c", "family", env=env, **EXACT), FAMILY)


def test_program_with_its_own_malloc_is_told():
    own = PROGRAMS / "events/forwarding_malloc.c"
    dump = scenario("heap.c", "family", own, **EXACT)
    assert "defines its own malloc" in dump.result.stderr
    assert "defines its own malloc" in sampler("report").stdout


@pytest.mark.parametrize("library, way", [p for p in ALLOCATORS if p.values[1] in (None, "after")])
def test_estimates_match_the_truth(library, way):
    _, env = with_allocator(library, way)
    dump = profile([compile_program(WORKLOADS / "alloc_truth.c")], env=env, events="alloc")
    truth = printed(dump)
    # `leaked` gets about 1,100 samples, so 10% is only 3.5 standard deviations for it.
    for function, estimate in weights(dump, "alloc", truth).items():
        tolerance = max(0.1, 4.5 * math.sqrt(512 * 1024 / truth[function]))
        assert estimate == pytest.approx(truth[function], rel=tolerance), function
    assert dump.folded("--event", "live").share("leaked") >= 0.99

    classes = rows(dump, "--by", "class")
    assert classes["33-48 bytes"]["objects"] == pytest.approx(40_000_000, rel=0.1)
    assert rows(dump)["large_churn"]["objects"] == pytest.approx(300, rel=0.1)


def test_class_is_the_size_class():
    classes = rows(scenario("heap.c", "family", **EXACT), "--by", "class")
    objects = {name: row["objects"] for name, row in classes.items()}
    assert objects == {"0-16 bytes": 3, "97-112 bytes": 21, "113-128 bytes": 3}


@pytest.mark.parametrize("library, way", ALLOCATORS)
def test_realloc_frees_the_old_block_unless_it_fails(library, way):
    flags, env = with_allocator(library, way)
    dump = scenario("heap.c", "reallocation", *flags, env=env, **EXACT)
    allocated = {"first_size": 1000, "moved": 1000000, "shrunk": 500, "kept_by_failure": 2000}
    allocated |= {"freed_after_failure": 3000, "freed_by_realloc": 4000, "failing": 0}
    assert weights(dump, "alloc", allocated) == allocated
    live = {**dict.fromkeys(allocated, 0), "shrunk": 500, "kept_by_failure": 2000}
    assert weights(dump, "live", allocated) == live


def test_frees_on_other_threads():
    dump = scenario("heap.c", "threads", **EXACT)
    assert dump.folded("--event", "alloc").weight("produce") == 200_000
    assert dump.folded("--event", "live").weight("produce") == 20_000


def test_each_process_has_its_own_live_heap():
    dump = scenario("heap.c", "forks", events="wall,alloc", alloc_interval=1)
    live = {"kept_by_parent": 1000, "freed_by_parent": 0, "kept_by_child": 3000}
    assert weights(dump, "live", live) == live
    in_child = dump.folded("--event", "live", "--pid", dump.result.stdout.strip())
    assert in_child.weight() == in_child.weight("kept_by_child") == 3000


def test_live_heap_at_a_given_time():
    dump = scenario("heap.c", "phases", **EXACT)
    middle = f"{int(dump.result.stdout) // 1000}ms"
    assert dump.folded("--event", "live", "--to", middle).weight("produce") == 100_000
    assert dump.folded("--event", "live").weight("produce") == 0


def test_frees_are_seen_while_paused():
    live = weights(scenario("heap.c", "paused", **EXACT), "live", ["produce", "kept_by_parent"])
    assert live == {"produce": 10_000, "kept_by_parent": 0}


def test_small_ring_loses_nothing():
    dump = scenario("heap.c", "churn", buffer="16K", **EXACT)
    assert dump.folded("--event", "alloc").weight("produce") == 10_000_000
    live = report(dump, "--event", "live")
    assert live["total"] == 0 and live["health"]["lost_frees"] == 0


def test_lost_free_makes_the_live_heap_unreliable():
    scenario("heap.c", "churn", buffer="16K", overwrite=1, **EXACT)
    assert "live heap is unreliable" in sampler("report", "--event", "live").stdout
    assert "unreliable" not in sampler("report", "--event", "alloc").stdout


@pytest.mark.full
def test_exact_figures_agree_with_heaptrack():
    command = ["sqlite3", ":memory:", sqlite_script(6000)]
    run(["heaptrack", "-o", "trace", *command])
    run(["heaptrack_print", *glob.glob("trace.*"), "-H", "sizes", "-F", "stacks"])
    lines = Path("sizes").read_text().splitlines()
    theirs = Counter({int(size): int(count) for size, count in map(str.split, lines)})
    ours = Counter(sample["allocation_size"] for sample in profile(command, **EXACT).samples())

    # heaptrack brings the C++ runtime along, and sees what constructors allocate before ours runs.
    early = re.findall(r"^.*_dl_init.* (\d+)$", Path("stacks").read_text(), re.M)
    assert sum(ours.values()) > 10_000
    assert not ours - theirs
    assert sum((theirs - ours).values()) == sum(map(int, early))
