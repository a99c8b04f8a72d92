"""However an interpreter comes into a process, and however that process ends."""

import signal
from pathlib import Path

import pytest

from harness import compile_program, profile, run
from pythons import HELPERS, each_python, write_script

WORKING = """
    import burn
    def work():
        burn.burn(0.1)
        for n in range(400_000):
            b"x" * (n % 2 + 300)
    work()
    """


@each_python
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_the_children_of_multiprocessing(python, method):
    dump = python.profile(
        f"""
        import multiprocessing, burn
        def work():
            burn.burn(0.1)
        if __name__ == "__main__":
            work()
            for _ in range(2):
                child = multiprocessing.get_context("{method}").Process(target=work)
                child.start()
                child.join()
        """
    )
    folded = dump.folded("--by", "process")
    assert len({stack[0] for stack in folded if "work (app.py)" in stack}) == 3
    assert dump.info()["dropped_frames"] < 3


@each_python
@pytest.mark.parametrize(
    "ending, status", [("os._exit(0)", 0), ("os.kill(os.getpid(), 9)", -signal.SIGKILL)]
)
def test_a_sudden_end_leaves_the_names(python, ending, status):
    script = f"import os, burn\ndef work(): burn.burn(0.3)\nwork()\n{ending}\n"
    dump = python.profile(script, status=status)
    assert dump.folded().weight("work (app.py)") > 100_000 and dump.info()["dropped_frames"] < 3


@pytest.mark.full
@each_python
@pytest.mark.parametrize("how", ["--symlinks", "--copies"])
def test_a_virtual_environment(python, how):
    run([python.path, "-m", "venv", "--without-pip", how, "env"])
    folded = profile(["env/bin/python", write_script(WORKING)], HELPERS).folded()
    assert {s[:2] for s in folded if "work (app.py)" in s} == {
        ("<module> (app.py)", "work (app.py)")
    }


def shared_library(python):
    library = Path(python.config["LIBDIR"], f"libpython{python.config['LDVERSION']}.so.1.0")
    if not library.exists():
        pytest.skip("this Python comes without its shared library")
    return library


@pytest.mark.full
@each_python
@pytest.mark.parametrize("is_linked", [True, False])
def test_an_embedded_interpreter_that_starts_twice(python, is_linked):
    library = shared_library(python)
    flags = ["-Wl,--no-as-needed", library, f"-Wl,-rpath,{library.parent}"] if is_linked else []
    command = [compile_program("python/embedder.c", *flags), "-" if is_linked else library]
    env = {**HELPERS, "PYTHONHOME": python.config["prefix"]}
    dump = profile([*command, write_script(WORKING)], env, events="cpu,alloc")
    folded = dump.folded()
    assert dump.info()["dropped_frames"] < 3
    roots = {s[s.index("main") :][:4] for s in folded if "work (app.py)" in s}
    assert roots == {("main", "run_script", "<module> (app.py)", "work (app.py)")}
    # Each round allocates 140 MB there, and all of it in small objects.
    allocated = dump.folded("--event", "alloc")
    assert allocated.weight("work (app.py)") - allocated.weight("burn (burn.py)") > 200_000_000


@each_python
@pytest.mark.parametrize("settings", [{"events": "wall"}, {"writer": "thread"}], ids=str)
@pytest.mark.parametrize("has_thread", [False, True])
def test_a_fork_is_warned_of_only_for_the_scripts_own_threads(python, settings, has_thread):
    dump = python.profile(
        f"""
        import os, threading, time, burn
        if {has_thread}:
            threading.Thread(target=time.sleep, args=[60], daemon=True).start()
        if os.fork() == 0:
            os._exit(0)
        os.wait()
        def afterwards():
            burn.burn(0.1)
        afterwards()
        """,
        **settings,
    )
    assert ("multi-threaded" in dump.result.stderr) == (has_thread and python.minor >= 12)
    assert dump.folded().weight("afterwards (app.py)") > 50_000


@each_python
def test_interpreters_within_interpreters(python):
    """The innermost is older than the one that enters it. 3.9 cannot tell their order."""
    module = "_interpreters" if python.minor >= 13 else "_xxsubinterpreters"
    folded = python.profile(
        f"""
        import burn, {module} as interpreters
        burn.burn(0.05)
        made = [interpreters.create() for _ in range(2)]
        inner, outer = made[:: {-1 if python.minor == 9 else 1}]
        work = "import burn\\ndef innermost(): burn.burn(0.2)\\ninnermost()"
        relay = f"import {module} as m\\ndef middle(): m.run_string({{int(inner)}}, {{work!r}})"
        def outermost():
            interpreters.run_string(outer, relay + "\\nmiddle()")
        outermost()
        for each in made:
            interpreters.destroy(each)
        """
    ).folded()
    wanted = ("outermost", "middle", "innermost")
    chains = {tuple(f.split()[0] for f in stack if f.startswith(wanted)) for stack in folded}
    assert {chain for chain in chains if "innermost" in chain} == {wanted}
