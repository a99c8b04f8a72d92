"""Under `record`, node and java need no options, and cannot tell that they got any."""

import os
import re
from bisect import bisect
from pathlib import Path

import pytest
from harness import PROGRAMS, Dump, profile, run, sampler

pytestmark = pytest.mark.full
LAYERS = PROGRAMS / "unwind/layers.js"


def record(command, *options, env=None):
    """Holds the output and the files that are left to those of a run without the agent."""
    expected = run(command, env=env)
    files = set(os.listdir())
    result = sampler("record", *options, "--", *command, env=env)
    assert (result.stdout, result.stderr) == (expected.stdout, expected.stderr)
    dump = Dump()
    assert set(os.listdir()) - files == {"sampler.data"}
    started = dump.path.stat().st_ctime - dump.info()["duration_ns"] / 1e9 - 1
    maps = [Path(f"/tmp/perf-{pid}.map") for pid in {sample["pid"] for sample in dump.samples()}]
    assert [path for path in maps if path.exists() and path.stat().st_mtime > started] == []
    return dump


def assert_whole(dump, broken=0.02):
    info = dump.info()
    assert info["broken_samples"] + info["doubtful_samples"] <= broken * info["samples"], info


@pytest.mark.parametrize("options", [None, "--max-old-space-size=900"])
def test_node_started_by_a_script(options):
    dump = record(["sh", "-c", f"node {LAYERS}; true"], env={"NODE_OPTIONS": options})
    folded = dump.folded()
    assert folded.share("node::Start", "busyFor (layers.js)", "compiledLeaf (layers.js)") > 0.05
    assert folded.share("node::Start", "busyFor (layers.js)", "interpretedOnce (once.js)") > 0.1
    assert folded.share("[jit]") < 0.02
    assert_whole(dump)
    assert "busyFor" in sampler("report", "--callers", "interpretedOnce").stdout


@pytest.mark.parametrize(
    "words",
    ["--jitless app.js", "app.js --log-level=info --prof", "--logfile=own.log app.js"],
)
def test_nodes_other_options_and_the_scripts_leave_no_file(words):
    Path("app.js").write_text("console.log(1)")
    record(["node", *words.split()])


def test_log_that_the_user_asks_for_is_written():
    sampler("record", "--", "node", "-r", "fs", "--prof", "-e", "1")
    (log,) = Path().glob("isolate-*-v8.log")
    assert "code-creation" in log.read_text()


@pytest.mark.parametrize("how", ["preload", "switch"])
def test_without_the_options_the_note_lists_them(how):
    if how == "switch":
        dump = record(["node", LAYERS], "--no-runtime-options")
    else:
        dump = profile(["node", LAYERS])
    (note,) = [text for text in dump.info()["notes"] if "JIT" in text]
    assert "--perf-basic-prof --interpreted-frames-native-stack" in note
    assert ("sampler record" in note) == (how == "preload")


def profile_with_own_map(command):
    dump = profile(command)
    sampler("pack")
    for pid in {sample["pid"] for sample in dump.samples()}:
        Path(f"/tmp/perf-{pid}.map").unlink()
    return dump


def test_a_users_own_perf_map_is_written_and_the_builtins_have_names():
    dump = profile_with_own_map(["node", "--perf-basic-prof", LAYERS])
    folded = dump.folded()
    assert folded.share("Builtins_StringPrototypeSplit") > 0.1
    assert folded.self_weight("[jit]") < 0.01 * folded.weight()
    assert "--perf-basic-prof" not in " ".join(dump.info()["notes"])


def test_reused_address_has_the_name_of_its_time():
    output = sampler("record", "--", "node", "--expose-gc", PROGRAMS / "unwind/reuse.js").stdout
    names, starts = zip(*(line.split() for line in output.splitlines()))
    starts, named_at = [int(start) for start in starts], {}
    for sample in Dump().samples():
        leaf = sample["frames"][0]
        if re.fullmatch(r"phase\d+", leaf["function"]):
            assert leaf["function"] == names[bisect(starts, sample["timestamp"]) - 1]
            named_at.setdefault(int(leaf["address"], 16) // 256, set()).add(leaf["function"])
    assert max(map(len, named_at.values())) > 1


@pytest.mark.parametrize("options", [None, "-Dfrom.user=kept"])
def test_java_started_by_a_script(options):
    run(["javac", "-d", ".", PROGRAMS / "unwind/Layers.java"])
    dump = record(["sh", "-c", "java Layers; true"], env={"JAVA_TOOL_OPTIONS": options})
    folded = dump.folded("--full-names")
    leaves = ["int Layers.leaf(int, java.lang.String[])", "void Layers.main(java.lang.String[])"]
    assert sum(folded.self_weight(leaf) for leaf in leaves) > 0.5 * folded.weight()
    assert_whole(dump)


def test_java_under_a_bare_preload():
    run(["javac", "-d", ".", PROGRAMS / "unwind/Layers.java"])
    (note,) = [text for text in profile(["java", "Layers"]).info()["notes"] if "JIT" in text]
    dump = profile_with_own_map(["java", *re.findall(r"-XX:\+\w+", note), "Layers"])
    assert sum(dump.folded().share(name) for name in ("Layers.leaf", "Layers.main")) > 0.5
    assert_whole(dump)
    assert "lists its code only once" in " ".join(dump.info()["notes"])
