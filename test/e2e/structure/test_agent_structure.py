"""The two boundaries inside the agent: what may run in the handler, and who may include whom."""

import re

from harness import BUILD, ROOT, run

# Each folder may include only those before it.
LAYERS = """format config arch os unwind store output timer control record events signals lifecycle
    api interpose""".split()
NORMAL_CONTEXT = {"config", "lifecycle", "interpose", "api/table", "events/helper_thread"}
# Data, and the way out of a smashed stack. The string functions are the agent's own.
ALLOWED = {"_DYNAMIC", "_GLOBAL_OFFSET_TABLE_", "_r_debug", "__stack_chk_fail"}


def agent_files(pattern):
    return [path.relative_to(ROOT / "agent") for path in (ROOT / "agent").rglob(pattern)]


def symbols(objects, option):
    """Those of the machine code, not of the compiler's intermediate form beside it."""
    command = ["nm", "--target=elf64-little", option, "--format=just-symbols", *objects]
    return set(run(command).stdout.split())


def test_code_that_can_run_in_the_handler_calls_nothing_outside_itself():
    objects = [
        BUILD / "obj/pic/agent" / source.with_suffix(".o")
        for source in agent_files("*.[cS]")
        if not NORMAL_CONTEXT & {source.parts[0], str(source.with_suffix(""))}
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
