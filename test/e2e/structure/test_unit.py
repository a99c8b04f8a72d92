"""Runs each Check test of test/unit as a test of its own. `make unit-tests` builds them."""

import pytest

from harness import ROOT, SAMPLER, own_files, run


def unit_tests():
    for source in own_files(ROOT, "test/unit/**/test_*.c"):
        # They come from the same build as `sampler`, sanitizers included.
        program = SAMPLER.parent / source.relative_to(ROOT).with_suffix("")
        names = run([program, "--list"]).stdout.split() if program.exists() else ["not_built"]
        for name in names:
            yield pytest.param(program, name, id=f"{source.stem[len('test_'):]}.{name}")


@pytest.mark.parametrize("program, name", unit_tests())
def test_unit(program, name):
    result = run([program, name], status=None, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
