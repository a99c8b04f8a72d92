"""Runs the commands of docs/tutorial.md, which must lead where it says."""

import os
import re
import shutil

from harness import AGENT, ROOT, SAMPLER, WORKLOADS, run
from views import rows_by_name, view_json


def test_the_walk_finds_the_slow_line_and_proves_the_fix():
    shutil.copy(WORKLOADS / "word_count.c", ".")
    os.mkdir("bin")
    shutil.copy(SAMPLER, "bin/sampler")
    shutil.copy(AGENT, "bin")
    env = {"PATH": f"{os.getcwd()}/bin:{os.environ['PATH']}"}
    commands = re.findall(r"^\$ (.*)", (ROOT / "docs/tutorial.md").read_text(), re.M)
    printed = {command: run(["sh", "-c", command], env=env).stdout for command in commands}

    listing = printed["sampler annotate find_entry before.data"]
    lines = re.findall(r"^ *([\d.]+)%  .*", listing, re.M)
    assert re.search(rf"{max(lines, key=float)}% .* if \(strcmp", listing), listing
    assert view_json("diff", "before.data", "after.data")["total"]["change"] < 0
    change = rows_by_name("diff", "before.data", "after.data")["find_entry"]["total"]
    assert change["significant"] and change["change"] < 0
