"""Every build reads the dumps of every released format version as that release did."""

import json

import pytest
from harness import ROOT, Dump, compile_program, profile
from released import expectations_of, reading_of

DUMPS = sorted(ROOT.glob("test/released/*/*.data"))


@pytest.mark.parametrize("path", DUMPS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_released_dump_reads_as_it_did(path):
    expected, seen = json.loads(expectations_of(path).read_text()), reading_of(path)
    assert len(seen["samples"]) == len(expected["samples"])
    for sample, wanted in zip(seen.pop("samples"), expected.pop("samples")):
        assert {key: sample[key] for key in wanted} == wanted
    assert seen == expected


def test_the_version_that_is_written_has_released_dumps_of_every_event():
    version = profile(["true"]).info()["format_version"]
    samples = Dump(ROOT / f"test/released/{version}/packed.data").samples()
    assert {sample["event"] for sample in samples} == {"cpu", "wall", "alloc", "lock", "mark"}


@pytest.mark.parametrize("folder", sorted({path.parent for path in DUMPS}), ids=lambda p: p.name)
def test_a_program_that_was_built_against_a_release_is_still_understood(folder):
    # The copy is found first, and then stands for the present header too.
    program = compile_program(folder / "program.c", "-include", folder / "sampler.h")
    dump = profile([program], events="cpu,alloc", alloc_interval=1)
    assert dump.info()["marks"] == 1
    assert dump.folded("--tag", "request", "--vm-tag", "interpreter").weight("callback") > 0
    assert dump.folded().weight("queue_and_wait", "[async]", "worker") > 0
    assert dump.folded("--event", "alloc", "--class", "Cell").weight() == 48
