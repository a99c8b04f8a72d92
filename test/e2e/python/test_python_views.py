"""A dump names Python's frames by itself, for every view."""

import gzip
import json
import os
import shutil
import sys
import time
from pathlib import Path

import pytest

from harness import Dump, profile, sampler
from pythons import HELPERS, Python, write_script

python = Python(sys.executable)
SHOP = """
    import burn
    class Shop:
        def price(self):
            burn.burn({})  # the costly line
        def weigh(self):
            burn.burn(0.1)
    Shop().price()
    Shop().weigh()
    """
PRICE = python.frame("Shop.price")


@pytest.mark.parametrize("typed", ["price", PRICE, PRICE.split()[0], "price (app.py)"])
def test_annotate_shows_the_source(typed):
    python.profile(SHOP.format(0.1))
    result = sampler("annotate", typed)
    (line,) = [line for line in result.stdout.splitlines() if "the costly line" in line]
    assert "%" in line and " 4 " in line and result.stderr == ""


def test_annotate_warns_of_a_source_that_has_changed():
    python.profile(SHOP.format(0.1))
    os.utime("app.py", (time.time() + 1,) * 2)
    assert "has changed since the run began" in sampler("annotate", "price").stderr


def test_a_diff_pairs_functions_that_have_moved():
    python.profile(SHOP.format(0.05), file="old/app.py", output="old.data")
    python.profile("\n    pass" + SHOP.format(0.4), file="new/app.py", output="new.data")
    rows = json.loads(sampler("diff", "--json", "old.data", "new.data").stdout)["rows"]
    (row,) = [row for row in rows if row["name"] == PRICE]
    assert row["total"]["new"] > 3 * row["total"]["old"] > 0


def test_namesakes_are_told_apart_by_their_folders_and_lines():
    for folder in "north", "south":
        write_script("import burn\ndef get(): burn.burn(0.05)\n", f"{folder}/views.py")
    python.profile(
        """
        import burn, north.views, south.views
        north.views.get(), south.views.get()
        (lambda: burn.burn(0.05))()
        (lambda: burn.burn(0.05))()
        """
    )
    rows = json.loads(sampler("report", "--json", "--limit", 0).stdout)["rows"]
    assert {row["name"] for row in rows} >= {
        "get (north/views.py)",
        "get (south/views.py)",
        "<lambda> (app.py:3)",
        "<lambda> (app.py:4)",
    }


@pytest.mark.parametrize("format", "folded svg pprof speedscope cpuprofile callgrind".split())
def test_every_export_has_the_names(format):
    python.profile(SHOP.format(0.1))
    sampler("export", "--format", format, "-o", "out")
    content = Path("out").read_bytes()
    assert PRICE.encode() in (gzip.decompress(content) if format == "pprof" else content)


def test_top_has_the_names():
    python.profile(SHOP.format(0.1))
    assert "count (burn.py)" in sampler("top", "sampler.data").stdout


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_dump_needs_neither_the_interpreter_nor_the_script(is_packed):
    copy = Path(shutil.copy(sys.executable, "python3")).absolute()
    dump = profile([copy, write_script(SHOP.format(0.1))], HELPERS)
    if is_packed:
        sampler("pack")
    before = dump.folded("--focus", "price")
    copy.unlink()
    os.unlink("app.py")
    assert before.weight(PRICE) > 0
    assert dump.folded("--focus", "price").weight(PRICE) == pytest.approx(before.weight(), abs=99)
    assert dump.folded("--python-only") == dump.folded("--python-only", "--sysroot", ".")


def test_each_rotated_file_has_its_own_names():
    python.profile(SHOP.format(0.5), rotate="100ms", flush="20ms")
    parts = [Dump(path) for path in Path().glob("sampler.data.[0-9]*")]
    assert sum(part.folded().weight(PRICE) > 0 for part in parts) >= 3
    assert sum(part.info()["dropped_frames"] for part in parts) < 3


def test_a_thread_stands_under_the_python_that_started_it():
    folded = python.profile(
        """
        import threading, burn
        def launch():
            threading.Thread(target=burn.burn, args=(0.1,)).start()
        launch()
        """
    ).folded("--creation-stacks")
    stack = max((s for s in folded if "burn (burn.py)" in s), key=folded.get)
    assert stack[:2] == ("<module> (app.py)", "launch (app.py)")
    assert stack[stack.index("[async]") + 1] == python.frame("Thread._bootstrap", "threading.py")
