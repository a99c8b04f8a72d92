"""The example in docs/examples/toy, and the page that describes the API."""

import functools
import re
import signal
from pathlib import Path

import pytest
from harness import ROOT, Dump, compile_program, profile, run, sampler, shared_directory
from views import rows_by_name

EXAMPLE = ROOT / "docs/examples/toy"
PAGE = (ROOT / "docs/reference/api.md").read_text()
FUNCTIONS = re.findall(
    r"^SAMPLER_INLINE_ [^(]*\b(sampler_\w+)\(", (ROOT / "agent/include/sampler.h").read_text(), re.M
)


def toy():
    first, *others = sorted(EXAMPLE.glob("*.c"))
    return compile_program(first, *others, "-Wall", "-Wextra", "-Werror", name="toy")


@functools.lru_cache(maxsize=None)
def recorded():
    path = shared_directory() / "sampler.data"
    command = [toy(), "lists.toy", "primes.toy"]
    return Dump(path, sampler("record", "-e", "cpu,alloc", "-o", path, *command, cwd=EXAMPLE))


def rows(*arguments):
    return rows_by_name("report", *arguments, recorded().path)


def test_the_example_uses_and_the_page_describes_every_function():
    source = "".join(path.read_text() for path in EXAMPLE.glob("*.c"))
    assert len(FUNCTIONS) == 20
    assert [name for name in FUNCTIONS if f"{name}(" not in source or name not in PAGE] == []


def test_it_computes_the_same_with_and_without_the_agent():
    alone = run([toy(), EXAMPLE / "lists.toy", EXAMPLE / "primes.toy"]).stdout
    assert set(alone.split()) == set(recorded().result.stdout.split()) == {"20000", "78498"}


def test_its_profile_has_tags_states_hops_and_marks():
    assert {"lists.toy", "primes.toy"} <= rows("--by", "tag").keys()
    assert {"Interpret", "GC"} <= rows("--by", "vm-tag", "--tag", "lists.toy").keys()
    assert next(iter(rows("--by", "state", "--tag", "primes.toy"))) == "external"
    stack, _ = recorded().folded("--tag", "primes.toy").most_common(1)[0]
    assert stack[-2:] == ("word_native", "count_primes")
    assert stack.count("[async]") == 3 and "start_script" in stack
    assert (
        "[mark: collection]" in sampler("export", "--format", "speedscope", recorded().path).stdout
    )


def test_its_heap_shows_by_class_and_is_freed():
    allocated = rows("--event", "alloc", "--by", "class")
    # 120 MB of each is about 230 samples.
    for name in "pair", "number":
        assert allocated[name]["objects"] == pytest.approx(5_020_000, rel=4.5 / 230**0.5)
    live = sampler("dump", "--event", "live", recorded().path).stdout
    assert '"pair"' not in live and '"number"' not in live


def test_an_error_tells_where_it_happened():
    Path("bad.toy").write_text("[ nil print ] spawn")
    assert run([toy(), "bad.toy"], status=1).stderr == "toy: expected a number\n"
    report = profile([toy(), "bad.toy"], status=1).result.stderr
    assert "in bad.toy, phase Interpret\n" in report and "queued from\n" in report
    returns = re.findall(r" \+ (0x\w+)", report)[:4]
    calls = "".join(f"{int(offset, 16) - 1:#x}\n" for offset in returns)
    assert "word_print" in sampler("symbolize", "-e", toy(), input=calls).stdout


def test_a_crash_leaves_its_stack_and_its_profile():
    Path("crash.toy").write_text("1 0 /")
    dump = profile([toy(), "crash.toy"], status=-signal.SIGSEGV)
    offset = re.match(r".*toy\(\+(0x\w+)\)", dump.result.stderr)[1]
    assert "divide" in sampler("symbolize", "-e", toy(), input=offset).stdout
    (mark,) = (sample for sample in dump.samples() if sample.get("mark") == "crash")
    functions = [frame["function"] for frame in mark["frames"]]
    assert functions[0] == "on_crash" and functions.count("divide") == 1 and "main" in functions
