"""The boundaries inside the agent: what may run in the handler, and who may use whom."""

import re

from harness import BUILD, ROOT
from layers import cycles, symbols, uses

# Each folder may include only those before it.
LAYERS = """format config arch os unwind store output timer control record events signals lifecycle
    api interpose""".split()
NORMAL_CONTEXT = {"config", "lifecycle", "interpose", "api/table", "events/helper_thread"}
# Data, and the way out of a smashed stack. The string functions are the agent's own.
ALLOWED = {"_DYNAMIC", "_GLOBAL_OFFSET_TABLE_", "_r_debug", "__stack_chk_fail"}


def agent_files(pattern):
    return [path.relative_to(ROOT / "agent") for path in (ROOT / "agent").rglob(pattern)]


def agent_objects():
    """By the source's name without its suffix."""
    names = [source.with_suffix("") for source in agent_files("*.[cS]")]
    return {str(name): BUILD / "obj/pic/agent" / name.with_suffix(".o") for name in names}


def test_code_that_can_run_in_the_handler_calls_nothing_outside_itself():
    objects = [
        path
        for name, path in agent_objects().items()
        if not NORMAL_CONTEXT & {name.split("/")[0], name}
    ]
    defined = symbols(objects, "--defined-only")
    assert {"cpu_handle_signal", "walk_until", "flush_all", "memcpy"} <= defined
    assert symbols(objects, "--undefined-only") - defined - ALLOWED == set()


def test_dependencies_point_one_way():
    includes = {
        (path.parts[0], folder)
        for path in agent_files("*.[ch]")
        for folder in re.findall(r'#include "(\w+)/', (ROOT / "agent" / path).read_text())
    }
    assert ("record", "unwind") in includes
    assert [pair for pair in includes if LAYERS.index(pair[0]) < LAYERS.index(pair[1])] == []


def test_no_files_use_each_other_in_a_cycle():
    graph = uses(agent_objects())
    assert "threads_begin" in graph["lifecycle/process"]["lifecycle/threads"]
    assert cycles(graph) == []


def test_only_the_uses_on_a_cycle_are_named():
    graph = {"a": {"b": ["f"]}, "b": {"c": ["g"]}, "c": {"a": ["h", "i"], "d": ["j"]}, "d": {}}
    assert cycles({**graph, "e": {"a": ["h"]}}) == ["a -> b: f", "b -> c: g", "c -> a: h, i"]
