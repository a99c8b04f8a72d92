"""Python's frames have the right names and lines, and stand in their places among native ones."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from harness import WORKLOADS, compile_program, profile, run, sampler, share_tolerance
from pythons import Python, each_python, in_app, is_python

EVALUATOR = "_PyEval_EvalFrameDefault"
# A bytearray of this size plus N is made on line N, or in function N.
BASE_SIZE = 1_000_000


def native_library(*flags):
    return compile_program("python/native.c", "-shared", "-fPIC", *flags, name="libnative.so")


def numbered_allocations(dump):
    """Yields each such bytearray's N and innermost Python frame."""
    for sample in dump.samples():
        if sample["event"] == "alloc" and sample["allocation_size"] > BASE_SIZE:
            frame = next(f for f in sample["frames"] if f.get("module") == "[python]")
            yield (sample["allocation_size"] - BASE_SIZE) // 100, frame


@each_python
def test_shares_are_those_of_the_scripts_own_clocks(python):
    dump = profile([python.path, WORKLOADS / "python_truth.py", 1], frequency=1000)
    truth, folded = json.loads(dump.result.stdout), dump.folded()
    weights = {part: folded.weight(f"{part} (python_truth.py)") for part in truth}
    samples = dump.info()["samples"] * sum(weights.values()) / folded.weight()
    for part, seconds in truth.items():
        share = seconds / sum(truth.values())
        tolerance = share_tolerance(share, samples)
        assert weights[part] / sum(weights.values()) == pytest.approx(share, abs=tolerance)


@each_python
def test_python_and_native_frames_come_in_the_true_order(python):
    dump = python.profile(
        f"""
        import ctypes, burn
        native = ctypes.PyDLL("{native_library()}")
        class Shelf:
            def key(self, item):
                native.call_back(ctypes.CFUNCTYPE(None)(innermost))
            def sort(self):
                sorted([1], key=self.key)
        def innermost():
            for _ in range(200): tiny()
        def tiny():
            pass
        burn.repeat(0.5, Shelf().sort)
        """,
        frequency=4000,
    )
    sort, key = python.frame("Shelf.sort"), python.frame("Shelf.key")
    wanted = ["<module> (app.py)", "repeat (burn.py)", sort, key, "call_back", "innermost (app.py)"]
    for choice in [], ["--all-frames"]:
        folded = dump.folded(*choice)
        inner = [s for s in folded if "innermost (app.py)" in s and "[dropped]" not in s]
        assert folded.share("innermost (app.py)") > 0.3
        assert [s for s in inner if [f for f in s if f in wanted] != wanted] == []
        for stack in inner:
            between = stack[stack.index(sort) + 1 : stack.index(key)]
            assert EVALUATOR in between if choice else between == ()
            assert stack[0] == ("_start" if choice else "<module> (app.py)")
    only_python = dump.folded("--python-only")
    assert only_python.weight() == pytest.approx(folded.weight(), abs=len(folded))
    others = {frame for stack in only_python for frame in stack if not is_python(frame)}
    assert others <= {"[native]", "[unsampled]", "[dropped]"}


@each_python
def test_the_evaluators_time_goes_to_the_line_and_a_librarys_stays_its_own(python):
    dump = python.profile(
        """
        import os, zlib, burn
        def compress(data=os.urandom(100_000)):
            zlib.compress(data)
        def add():
            return sum(range(50_000))
        burn.repeat(0.2, compress)
        burn.repeat(0.2, add)
        """,
        frequency=1000,
    )
    folded = dump.folded()
    assert folded.weight("compress (app.py)", "deflate") > 0.7 * folded.weight("compress (app.py)")
    assert folded.self_weight("add (app.py)") > 0.7 * folded.weight("add (app.py)") > 0
    leaves = [s["frames"][0] for s in dump.samples() if s["frames"]]
    places = [(f["file"], f["line"]) for f in leaves if f["function"] == "add (app.py)"]
    assert max(places, key=places.count) == (os.path.abspath("app.py"), 5)
    assert dump.info()["dropped_frames"] < 3


COLLECTING = """
    import gc, burn
    heap = [[number] for number in range(100_000)]
    class Cycle:
        def __del__(self):
            burn.burn(0.1)
    def tidy():
        cycle = Cycle()
        cycle.me = cycle
        del cycle
        burn.repeat(0.3, gc.collect)
    tidy()
    """


def assert_collector_is_shown(python, dump, pattern):
    folded = dump.folded()
    (name,) = {f for s in folded if "tidy (app.py)" in s for f in s if re.fullmatch(pattern, f)}
    assert folded.weight("tidy (app.py)", name) > 0.9 * folded.weight("tidy (app.py)")
    finalizer = python.frame("Cycle.__del__")
    assert folded.weight(finalizer) > 0
    assert all(s[s.index(finalizer) - 1] == name for s in folded if finalizer in s)


@each_python
def test_the_garbage_collector_is_one_frame(python):
    pattern = r"\[garbage collector\]|collect|(gc_collect_main|_PyGC_Collect).*"
    assert_collector_is_shown(python, python.profile(COLLECTING, frequency=1000), pattern)


def test_the_garbage_collector_is_found_without_symbols():
    unnamed = ["--strip-all", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink"]
    run(["objcopy", *unnamed, sys.executable, "python3"])
    python = Python(Path("python3").absolute())
    assert_collector_is_shown(python, python.profile(COLLECTING), r"\[garbage collector\]")


@each_python
def test_generators_and_coroutines_stand_under_whoever_runs_them(python):
    folded = python.profile(
        """
        import asyncio, burn
        def source():
            for _ in range(10):
                yield burn.burn(0.01)
        def relay():
            yield from source()
        async def handler():
            for _ in range(10):
                await asyncio.sleep(0)
                burn.burn(0.005)
        async def request():
            await handler()
        async def serve():
            await asyncio.gather(request(), request())
        list(relay())
        asyncio.run(serve())
        """
    ).folded()
    chains = {in_app(s) for s in folded if "burn (burn.py)" in s}
    assert chains == {("<module>", "relay", "source"), ("<module>", "request", "handler")}


@each_python
def test_every_line_of_a_long_function_is_right(python):
    """With steps that no single entry of a line table holds, forwards and backwards."""
    lines, wanted = ["def long():", "  for _ in range(2):"], []
    for gap in [0, 0, 1, 2, 3, 31, 32, 127, 128, 255, 256, 2100] * 2:
        lines += [""] * gap
        wanted.append(len(lines) + 1)
        padding = "[" + "_, " * 200 * (gap % 2) + "]; "
        lines.append(f"    {padding}bytearray({BASE_SIZE + 100 * wanted[-1] + 10})")
    wanted.append(len(lines) + 1)
    lines += ["    bytearray(", *[""] * 300, f"      int({BASE_SIZE + 100 * wanted[-1] + 10}))"]
    dump = python.profile("\n".join([*lines, "long()\n"]), events="alloc", alloc_interval="10K")
    found = [(n, frame["line"]) for n, frame in numbered_allocations(dump) if n in wanted]
    assert sorted(found) == sorted([(line, line) for line in wanted] * 2)


@each_python
def test_a_function_never_gets_the_name_of_one_that_had_its_address(python):
    dump = python.profile(
        f"""
        import gc
        addresses = set()
        for n in range(1000):
            space = {{}}
            exec(compile(
                f"def outer{{n}}(): inner{{n}}()\\n"
                f"def inner{{n}}():\\n bytearray({BASE_SIZE + 10} + {{100 * n}})\\n"
                " for _ in range(5000): pass", f"made{{n}}.py", "exec"), space)
            addresses.add(id(space[f"inner{{n}}"].__code__))
            space[f"outer{{n}}"]()
            space.clear()
            gc.collect(0)
        print(len(addresses))
        """,
        events="cpu,alloc",
        alloc_interval="10K",
        frequency=10000,
    )
    assert int(dump.result.stdout) < 500
    names = [(n, frame["function"]) for n, frame in numbered_allocations(dump)]
    assert sorted(names) == [(n, f"inner{n} (made{n}.py)") for n in range(1000)]
    made = [[f for f in stack if "(made" in f] for stack in dump.folded()]
    assert sum(len(frames) == 2 for frames in made) > 10
    assert [frames for frames in made if len(set(re.findall(r"\d+", str(frames)))) > 1] == []


@each_python
def test_names_of_every_width_come_out_right(python):
    names = ["größe", "計算", "𐐷𐐸"]
    body = "".join(f"def {name}(): burn.burn(0.05)\n{name}()\n" for name in names)
    folder = os.fsdecode("données 😀".encode() + b"\xff")
    dump = python.profile("import burn\n" + body, file=f"{folder}/été.py", frequency=1000)
    folded = dump.folded()
    assert all(folded.weight(f"{name} (été.py)") > 0 for name in names)
    assert "def 計算(): burn.burn(0.05)" in sampler("annotate", "計算").stdout


@each_python
def test_deep_recursion_is_whole_or_said_to_be_cut(python):
    script = """
        import burn
        def descend(levels):
            descend(levels - 1) if levels else burn.burn(0.1)
        descend({})
        """
    folded = python.profile(script.format(120)).folded()
    assert {in_app(s) for s in folded if "burn (burn.py)" in s} == {
        ("<module>",) + ("descend",) * 121
    }
    dump = python.profile(script.format(900), depth=64)
    deepest = [stack for stack in dump.folded() if "burn (burn.py)" in stack]
    assert {stack[:2] for stack in deepest} == {("[truncated]", "descend (app.py)")}
    assert max(map(len, deepest)) <= 65 and dump.info()["truncated_samples"] > 0


@each_python
def test_python_frames_go_on_beyond_native_code_that_cannot_be_unwound(python):
    dump = python.profile(
        f"""
        import ctypes
        def work():
            ctypes.CDLL("{native_library("-g0")}").opaque(ctypes.c_double(0.3))
        work()
        """
    )
    folded = dump.folded()
    stack = max((stack for stack in folded if "spin" in stack), key=folded.get)
    assert stack == ("<module> (app.py)", "work (app.py)", "[broken]", "opaque", "spin")
    assert dump.info()["broken_samples"] > 0


@each_python
def test_a_fiber_whose_stack_lies_just_above_the_threads(python):
    folded = python.profile(
        f"""
        import ctypes, mmap, threading
        stack = (ctypes.c_char * (1 << 20)).from_buffer(mmap.mmap(-1, 1 << 20))
        def switch():
            ctypes.CDLL("{native_library()}").spin_on_fiber(stack, len(stack))
        threading.stack_size(1 << 20)
        threading.Thread(target=switch).start()
        """
    ).folded()
    orders = {tuple(f for f in s if f in ("switch (app.py)", "fiber", "spin")) for s in folded}
    assert {order for order in orders if "spin" in order} == {("switch (app.py)", "fiber", "spin")}


@pytest.mark.full
def test_a_greenlets_stack_ends_at_its_own_first_frame():
    dump = Python(sys.executable).profile(
        """
        import burn, greenlet
        def work():
            main.switch()
            burn.burn(0.2)
        def start(depth):
            if depth:
                return sorted([depth - 1], key=start)
            worker.switch()
        main, worker = greenlet.getcurrent(), greenlet.greenlet(work)
        start(10)
        worker.switch()
        """
    )
    roots = {stack[1] for stack in dump.folded() if "work (app.py)" in stack}
    assert roots == {"work (app.py)"}
    assert not any("[broken]" in warning for warning in dump.info()["warnings"])


@each_python
def test_the_interpreters_generated_code_is_hidden_with_it(python):
    """From 3.12, this variable puts a trampoline before each call."""
    dump = python.profile("import burn; burn.burn(0.2)", env={"PYTHONPERFSUPPORT": 1})
    Path(f"/tmp/perf-{dump.info()['process_list'][0]['pid']}.map").unlink(missing_ok=True)
    callers = {stack[:3] for stack in dump.folded() if "count (burn.py)" in stack}
    assert callers == {("<module> (app.py)", "burn (burn.py)", "repeat (burn.py)")}


@each_python
def test_a_native_thread_that_calls_python_now_and_then(python):
    folded = python.profile(
        f"""
        import ctypes, burn
        def called():
            burn.burn(0.01)
        ctypes.CDLL("{native_library()}").call_from_own_thread(ctypes.CFUNCTYPE(None)(called))
        """,
        frequency=1000,
    ).folded()
    assert folded.weight("call_repeatedly", "called (app.py)") > 0.9 * folded.weight(
        "call_repeatedly"
    )
    assert folded.weight("call_repeatedly", "<module> (app.py)") == 0


@each_python
@pytest.mark.parametrize("garbage", ["8", "id(1.5)", "1 << 46"])
def test_a_frame_that_fails_a_check_is_dropped_and_counted(python, garbage):
    dump = python.profile(
        f"""
        import ctypes, burn
        def spoiled():
            burn.burn(0.2)
        code = spoiled.__code__
        words = (ctypes.c_uint64 * 22).from_address(id(code))
        place = list(words).index(id(code.co_filename))
        kept, words[place] = words[place], {garbage}
        spoiled()
        words[place] = kept
        """
    )
    stacks = {stack[:3] for stack in dump.folded() if "burn (burn.py)" in stack}
    assert stacks == {("<module> (app.py)", "[dropped]", "burn (burn.py)")}
    info = dump.info()
    assert info["dropped_frames"] > 10
    assert f"{info['dropped_frames']} Python frames dropped" in info["summary"]
    assert any("[dropped]" in warning for warning in info["warnings"])


@pytest.mark.parametrize(
    "number, text",
    [(0x036300F0, "3.99.0"), (0x030B00F0, "3.11.0"), (0x030F00A1, "3.15.0 pre-release")],
)
def test_an_unknown_build_gets_native_stacks_and_one_note(number, text):
    program = compile_program("python/future_python.c", "-rdynamic", f"-DPRETENDED={number}")
    dump = profile(["sh", "-c", f"{program}; {program}"], events="cpu,alloc,lock")
    info = dump.info()
    (note,) = [remark for remark in info["notes"] + info["warnings"] if "Python" in remark]
    assert f"Python {text} cannot be read" in note and note in info["notes"]
    assert dump.folded().share("main") > 0.8 and dump.result.stderr == ""


def test_the_two_switches_exclude_each_other():
    result = sampler("report", "--all-frames", "--python-only", status=2)
    assert "exclude each other" in result.stderr
