"""Builds programs for 64-bit ARM on this machine, and runs them through scripts/arm64."""

import os
import shutil
from pathlib import Path

from harness import BUILD, ROOT, compile_program, run

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "sampler/arm64"
SYSROOT = CACHE / "root"
COMPILERS = {"gcc": ["aarch64-linux-gnu-gcc"], "clang": ["clang", "--target=aarch64-linux-gnu"]}


def cross_compile(source, *flags, compiler="gcc", name=None):
    """Returns a copy in the current directory, which the emulated machine shares."""
    program, *options = COMPILERS[compiler]
    built = compile_program(source, *options, *flags, compiler=program, name=name)
    return Path(shutil.copy(built, Path.cwd()))


def emulate(*command, env=None, **options):
    """The options are run()'s."""
    own = {"XDG_CACHE_HOME": CACHE.parents[1], "BUILD": os.path.relpath(BUILD, ROOT)}
    env = {**own, "WERROR": os.environ.get("WERROR"), **(env or {})}
    return run([ROOT / "scripts/arm64", *command], env=env, timeout=600, **options)
