"""The boundaries inside the `sampler` command: who may use whom."""

import re

from harness import BUILD, ROOT, own_files
from layers import cycles, uses

# Each folder may use only those before it. The first four are the agent's.
LAYERS = """format arch seccomp config base dump symbols interpreters recording profile health pack
    analysis views interactive export inspect launch attach cli""".split()
SOURCES = ROOT / "symbolizer"


def objects():
    """By the source's name without its suffix."""
    names = [path.relative_to(SOURCES).with_suffix("") for path in own_files(SOURCES, "**/*.[cS]")]
    return {str(name): BUILD / "obj/symbolizer" / name.with_suffix(".o") for name in names}


def pointing_up(pairs):
    """Of pairs of names that begin with a folder, the user first."""

    def level(name):
        return LAYERS.index(name.split("/")[0])

    return sorted((user, used) for user, used in pairs if level(user) < level(used))


def test_every_folder_has_its_place():
    assert {path.name for path in SOURCES.iterdir() if path.is_dir()} == set(LAYERS[4:])


def test_includes_point_one_way():
    includes = {
        (str(path.relative_to(SOURCES)), header)
        for path in SOURCES.rglob("*.[ch]")
        for header in re.findall(r'#include "(\w+/.+)"', path.read_text())
    }
    assert ("profile/call_tree.h", "base/map.h") in includes
    assert pointing_up(includes) == []


def test_calls_point_one_way_and_form_no_cycle():
    graph = uses(objects())
    assert "reader_next" in graph["recording/recording"]["recording/reader"]
    assert pointing_up((user, used) for user in graph for used in graph[user]) == []
    assert cycles(graph) == []


def test_only_the_reader_turns_a_dump_into_samples():
    graph = uses(objects() | {"block": BUILD / "obj/symbolizer/shared/format/block.o"})
    assert [user for user in graph if "block" in graph[user]] == ["recording/reader"]
