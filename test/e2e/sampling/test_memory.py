"""The peak and mapped events, and memory reports beside the kernel's figures."""

import json
import re
from itertools import groupby
from pathlib import Path

import pytest

from dumpwriter import MS
from events import leaves, printed, remarks, report, scenario
from harness import (
    AGENT,
    PROGRAMS,
    compile_program,
    compile_rust,
    profile,
    sampler,
    shared_directory,
)
from synthetic import begin, finish

MIB = 1 << 20
EXACT = {"events": "alloc", "alloc_interval": 1}
FORMATS = ["folded", "html", "svg", "pprof", "speedscope", "cpuprofile", "callgrind"]


def large(dump, *selectors):
    """In MiB, for the functions that have one at least."""
    return {name: size / MIB for name, size in leaves(dump, *selectors).items() if size >= MIB}


def time_of_mark(dump):
    samples = dump.samples()
    (mark,) = (sample for sample in samples if sample["event"] == "mark")
    began = int.from_bytes(dump.path.read_bytes()[40:48], "little")
    return f"{mark['timestamp'] - began}ns"


@pytest.fixture(scope="module")
def peak():
    return scenario("memory.c", "peak", cwd=shared_directory(), **EXACT)


def test_the_peak_holds_what_was_live_when_the_heap_was_largest(peak):
    assert large(peak, "-e", "peak") == {"early": 4, "at_peak": 40}
    assert large(peak, "-e", "live") == {"early": 4}
    assert large(peak, "-e", "alloc")["churn"] == 1000


def test_the_peak_has_its_moment_and_size(peak):
    found = report(peak, "-e", "peak")
    assert found["total"] == found["memory"]["heap"]["peak"]
    assert (
        report(peak, "-e", "live", "--to", f"{found['memory']['peak_time_ns']}ns")["total"]
        == found["total"]
    )
    assert re.search(r"heap largest at \d", sampler("report", "-e", "peak", peak.path).stdout)


def test_the_peak_of_a_range_holds_what_is_older_too(peak):
    between = time_of_mark(peak)
    assert large(peak, "-e", "peak", "--from", between) == {"early": 4, "late": 10}
    assert large(peak, "-e", "peak", "--to", between) == {"early": 4, "at_peak": 40}


def test_the_kernel_agrees_with_a_brief_peak(peak):
    memory = report(peak, "-e", "peak")["memory"]
    assert 40 * MIB < memory["resident"]["peak"] < 60 * MIB
    assert remarks(peak, "-e", "peak")[0] == ""
    assert re.match(
        r"Health: at most 44.\d MiB .* MiB resident", sampler("report", peak.path).stdout
    )


def test_dump_has_the_samples_of_the_peak(peak):
    lines = sampler("dump", "-e", "peak", peak.path).stdout.splitlines()
    assert len(lines) == report(peak, "-e", "peak")["samples"]


def test_processes_peak_when_their_sum_does():
    dump = scenario("memory.c", "processes", **EXACT)
    assert large(dump, "-e", "peak") == {"at_peak": 20, "late": 20}
    assert large(dump, "-e", "peak", "--pid", dump.result.stdout.strip()) == {"early": 30}
    # What a process has when it exits is a leak, but it is no longer there.
    assert large(dump, "-e", "live") == {"early": 30, "at_peak": 20, "late": 20}
    assert large(dump, "-e", "live", "--to", time_of_mark(dump)) == {"at_peak": 20, "late": 20}


def test_memory_ends_at_an_exec():
    dump = scenario("memory.c", "execs", **EXACT)
    assert large(dump, "-e", "live") == {"late": 3}
    assert large(dump, "-e", "peak") == {"early": 20}
    assert large(dump, "-e", "mapped") == {}
    assert sum(large(dump, "-e", "mapped", "--to", time_of_mark(dump)).values()) == 1


@pytest.mark.parametrize(
    "preload",
    [
        None,
        *(
            pytest.param(name, marks=pytest.mark.full)
            for name in ("libjemalloc.so.2", "libtcmalloc_minimal.so.4")
        ),
    ],
)
def test_mapped_memory_is_what_each_call_still_holds(preload):
    flags = ["-Wl,--no-as-needed", f"-l:{preload}"] if preload else []
    dump = scenario("memory.c", "mappings", *flags, events="alloc")
    assert leaves(dump, "-e", "mapped") == {name: mib * MIB for name, mib in printed(dump).items()}
    assert large(dump, "-e", "live")["from_malloc"] == 40


def test_mappings_of_racing_threads_are_put_in_order():
    dump = scenario("memory.c", "racing_mappings", events="alloc")
    assert leaves(dump, "-e", "mapped") == {"map_and_unmap": 4 * 50 * 4096}


@pytest.mark.parametrize("event", ["peak", "mapped"])
def test_every_view_and_export_takes_the_event(event):
    dump = scenario("memory.c", "mappings", events=event)
    total = report(dump, "-e", event)["total"]
    assert total == dump.folded("-e", event).weight() > 0
    assert sum(leaves(dump, "-e", event, "--by", "thread").values()) == total
    for arguments in (["report", "--tree"], ["top"], ["annotate", "mappings"], ["diff", dump.path]):
        assert "MiB" in sampler(*arguments, "-e", event, dump.path).stdout
    for name in FORMATS:
        assert sampler("export", "-e", event, "-f", name, text=False).stdout


def test_a_leak_rises_through_the_chart():
    dump = scenario("memory.c", "leak", **EXACT)
    for name in "heap", "resident":
        sizes = report(dump)["memory"][name]["over_time"]
        assert sizes == sorted(sizes) and sizes[0] < 24 * MIB and sizes[-1] >= 48 * MIB, name
    (line,) = re.findall(r"^heap +48.0 MiB +48.0 MiB  (.*)$", sampler("report").stdout, re.M)
    assert list(line) == sorted(line) and line[-1] == "█" and len(set(line)) > 4
    assert sampler("report", env={"LC_ALL": "C"}).stdout.isascii()


@pytest.mark.parametrize(
    "name, said",
    [("untouched", "never touched"), ("static_array", "a way that the agent does not see")],
)
def test_a_large_gap_is_warned_of_with_its_likely_cause(name, said):
    dump = scenario("memory.c", name, events="alloc")
    for event in "alloc", "live", "peak", "mapped":
        warnings = remarks(dump, "-e", event)[0]
        assert said in warnings and "too little" not in warnings


def test_too_little_is_said_when_the_kernel_agrees():
    dump = scenario("memory.c", "little", events="alloc", alloc_interval="100M")
    assert "allocated too little" in remarks(dump)[0]


def test_the_owner_is_the_code_that_asked():
    dump = scenario("memory.c", "wrapped", **EXACT)
    assert leaves(dump) == {"checked_malloc": 1000, "wrapped": 5}
    for event in "alloc", "live", "peak":
        assert leaves(dump, "-e", event, "--alloc-fn", "^pool_") == {"wrapped": 1005}
    assert leaves(dump, "--alloc-fn", ".") == leaves(dump, "--alloc-fn", ".", "--focus", "main")
    assert "--alloc-fn" in sampler("report", "--alloc-fn", "(", status=2).stderr


@pytest.mark.parametrize("optimization", ["-O0", "-O2"])
def test_operator_new_is_no_owner(optimization):
    dump = profile([compile_program("events/operators.cc", optimization)], **EXACT)
    owners = leaves(dump)
    assert owners["by_array"] == 306 and not any("operator" in name for name in owners)


@pytest.mark.full
@pytest.mark.parametrize("flags", [["-g"], ["-g", "-Copt-level=0"], []])
def test_rust_allocator_is_no_owner(flags):
    owners = leaves(profile([compile_rust("events/locks.rs", *flags)], **EXACT), "-e", "live")
    assert not [name for name in owners if re.search("__rust|__rdl|alloc::(alloc|raw_vec)", name)]
    assert max(owners.values()) >= 5000


def test_allocations_of_a_library_constructor_are_seen():
    library = compile_program("events/early_table.c", "-shared", "-fPIC", name="libtable.so")
    dump = scenario("memory.c", "little", "-Wl,--no-as-needed", library, events="alloc")
    assert sum(large(dump, "-e", "live").values()) == 30


def test_allocations_before_even_that_are_warned_of():
    flags = "-shared", "-fPIC", "-nostartfiles"
    library = compile_program("events/early_table.c", *flags, name="libbare.so")
    dump = scenario("memory.c", "little", "-Wl,--no-as-needed", library, events="alloc")
    assert re.search(r"30.\d MiB was allocated at start-up", remarks(dump, "-e", "live")[0])


@pytest.mark.parametrize("events", ["alloc", "alloc,wall"])
def test_a_malloc_is_not_called_before_its_constructor(events):
    shim = compile_program("events/late_shim.c", "-shared", "-fPIC", name="libshim.so")
    dump = scenario("memory.c", "leak", "-Wl,--no-as-needed", shim, events=events, alloc_interval=1)
    assert sum(large(dump, "-e", "live").values()) == 48


def bump_allocator(prefix):
    flags = "-shared", "-fPIC", "-fno-builtin", f"-DPREFIX={prefix}"
    return compile_program("events/bump_allocator.c", *flags, name="libbump.so")


def assert_own_names_are_exact(library, prefix, *mixed, **options):
    names = [prefix + name for name in ("malloc", "realloc", "free")]
    dump = profile(
        [compile_program("events/own_names.c"), library, *names, *mixed], **options, **EXACT
    )
    allocated, live = (dump.folded("-e", event) for event in ("alloc", "live"))
    functions = "leaks", "moves", "frees"
    assert [allocated.self_weight(name) for name in functions] == [1000000, 700100, 60000]
    assert [live.weight(name) for name in functions] == [1000000, 700000, 0]
    assert report(dump, "-e", "mapped")["total"] == 0


@pytest.mark.parametrize("prefix", ["", "je_", "scalable_"])
def test_a_second_allocator_is_followed(prefix):
    assert_own_names_are_exact(bump_allocator(prefix), prefix)


def mapped_by_plugin(*earlier, flags=()):
    flags = "-shared", "-fPIC", *flags
    plugin = compile_program("events/mapping_plugin.cc", *flags, name="libmaps.so")
    dump = profile([compile_program("events/loads_plugins.c"), *earlier, plugin], events="alloc")
    return large(dump, "-e", "mapped")


def test_a_library_in_the_place_of_an_allocator_has_its_mappings():
    assert mapped_by_plugin(bump_allocator("je_")) == {"plugin_maps": 8}


def test_a_library_with_its_own_new_has_its_mappings():
    assert mapped_by_plugin(flags=["-DOWN_NEW"]) == {"plugin_maps": 8}


def test_libc_is_followed_by_its_own_names():
    assert_own_names_are_exact("libc.so.6", "__libc_", "mixed")


def mimalloc():
    return sorted(Path("/usr/lib").glob("*/libmimalloc.so.?"))[0]


@pytest.mark.full
@pytest.mark.parametrize("prefix", ["tc_", "mi_"])
def test_an_allocator_is_followed_by_its_own_names(prefix):
    library = mimalloc() if prefix == "mi_" else "libtcmalloc_minimal.so.4"
    preloads = f"{AGENT} {library}"
    assert_own_names_are_exact(library, prefix, "mixed", env={"LD_PRELOAD": preloads})


@pytest.mark.full
def test_a_heap_that_is_destroyed_makes_the_live_heap_unreliable():
    dump = profile([compile_program("events/destroyed_heap.c", mimalloc())], **EXACT)
    assert leaves(dump)["main"] == 12345
    assert "unreliable" in remarks(dump, "-e", "live")[0]


def test_an_allocator_in_the_program_shows_as_mapped():
    own = PROGRAMS / "events/bump_allocator.c"
    dump = scenario("memory.c", "leak", own, "-DPREFIX=", "-fno-builtin", events="alloc")
    warnings = remarks(dump)[0]
    assert "defines its own malloc" in warnings and "'--event mapped'" in warnings
    assert "too little" not in warnings
    assert large(dump, "-e", "mapped")["late"] == pytest.approx(48, abs=0.2)


def test_the_resident_size_does_not_dip_on_its_way_to_a_peak_between_two_readings():
    writer, process, app = begin(events="alloc")
    for size, highest in (10, 10), (80, 80), (30, 120), (30, 120):
        process.alloc(app.stack("leaf"), MIB, time=process.time + 100 * MS)
        process.status(resident_kib=size << 10, highest_resident_kib=highest << 10)
    finish(writer, process)
    memory = json.loads(sampler("report", "--event", "peak", "--json").stdout)["memory"]
    sizes = [size // MIB for size, _ in groupby(memory["resident"]["over_time"])]
    assert sizes == [10, 80, 120, 30]


def write_brief_peaks(*moments_ms):
    """200 MiB are held for 8 ms from each moment, which no reading of the resident size sees."""
    writer, process, app = begin(events="alloc")
    for reading in range(100, 1001, 100):
        for number, moment in enumerate(moments_ms, 1):
            if reading - 100 < moment < reading:
                process.alloc(app.stack("leaf"), 200 * MIB, allocation_id=number, time=moment * MS)
                process.free(number, time=(moment + 8) * MS)
        highest = 202 if reading > moments_ms[0] else 2
        sizes = {"resident_kib": 2 << 10, "anonymous_kib": 1 << 10}
        process.time = reading * MS
        process.status(**sizes, highest_resident_kib=highest << 10)
    return finish(writer, process)


@pytest.mark.parametrize(
    "window, peak", [(["--from=0.2s", "--to=0.32s"], 202), (["--from=0.32s"], 2)]
)
def test_a_peak_between_two_readings_is_where_its_memory_was_released(window, peak):
    dump = write_brief_peaks(305)
    assert report(dump, "-e", "peak", *window)["memory"]["resident"]["peak"] == peak * MIB
    assert "resident" not in remarks(dump, "-e", "peak", *window)[0]


def test_a_peak_that_the_kernels_mark_could_hide_is_not_called_untouched():
    warnings = remarks(write_brief_peaks(305, 605), "-e", "peak", "--from=0.5s")[0]
    assert "resident only between two looks" in warnings and "Most likely" not in warnings
