"""Runs scripts under each interpreter in TEST_PYTHONS, or else the one that runs the tests."""

import functools
import json
import os
import sys
import textwrap
from pathlib import Path

import pytest

from harness import PROGRAMS, profile, run

EXECUTABLES = os.environ.get("TEST_PYTHONS", "").split() or [sys.executable]
# Scripts import `burn` from here.
HELPERS = {"PYTHONPATH": PROGRAMS / "python", "PYTHONDONTWRITEBYTECODE": 1}
FACTS = """import json, sys, sysconfig
print(json.dumps({**sysconfig.get_config_vars(), "minor": sys.version_info[1]}, default=str))"""


class Python:
    def __init__(self, path):
        self.path = path

    @functools.cached_property
    def config(self):
        return json.loads(run([self.path, "-c", FACTS]).stdout)

    @property
    def minor(self):
        return self.config["minor"]

    @property
    def gil_options(self):
        return ["-Xgil=1"] if self.config.get("Py_GIL_DISABLED") else []

    def frame(self, qualified, file="app.py"):
        """What a function is called. Code objects know their qualified name from 3.11."""
        return f"{qualified if self.minor >= 11 else qualified.split('.')[-1]} ({file})"

    def profile(self, text, *options, file="app.py", env=None, **settings):
        script = write_script(text, file)
        return profile([self.path, *options, script], {**HELPERS, **(env or {})}, **settings)


def write_script(text, file="app.py"):
    """Its first line is the one after the opening quotes."""
    path = Path(file).absolute()
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(textwrap.dedent(text).lstrip("\n").encode())
    return path


def in_app(stack):
    """The frames of app.py, without the file's name."""
    return tuple(frame[: -len(" (app.py)")] for frame in stack if frame.endswith(" (app.py)"))


def is_python(frame):
    return frame.endswith((".py)", ">)"))


each_python = pytest.mark.parametrize(
    "python",
    [Python(path) for path in EXECUTABLES],
    ids=lambda python: Path(python.path).parents[1].name,
)
