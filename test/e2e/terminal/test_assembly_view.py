"""`sampler annotate --asm` and `report --by address`, on dumps whose every figure is known."""

import re
import shutil
from pathlib import Path

import pytest
from dumpwriter import DumpWriter
from harness import compile_program, run, sampler
from views import SHOP_STACKS, TICK, line_of, view_json, write_stacks


@pytest.fixture
def addresses():
    """Of the labels in a dump of ./loops."""
    dump = DumpWriter()
    process = dump.process(name="loops")
    app = process.module(Path(shutil.copy(compile_program("views/loops.c"), ".")).resolve())

    def called_before(label):
        return [*app.stack("in_helper"), app.stack(label)[0]._replace(kind=0)]

    stacks = [app.stack("after_division")] * 6 + [app.stack("after_new")]
    for stack in stacks + [called_before("after_helper")] * 2 + [called_before("after_pointer")]:
        process.sample(stack)
    process.end()
    dump.write()
    return app.addresses


def test_instructions_have_their_shares_targets_and_loops(addresses):
    text = sampler("annotate", "--asm", "kernel").stdout
    assert re.search(
        r"│┌ +divq +%rsi\n60\.0% .* ││ +decl +%ecx\n.* │└ +jne .*# loop, 60\.0%", text
    ), text
    assert re.search(r"20\.0% .* callq +helper\n10\.0% .* callq +\*%rbx +# mostly helper", text)
    assert re.search(r"callq +abort@plt\n.*\(%rip\) +# counter", text)
    assert re.search(r"10\.0% .* xorl +%eax, %eax", text)
    assert "just after the slow instruction" in text
    (code,) = view_json("annotate", "--asm", "kernel")["code"]
    loops = [
        (int(loop["first"], 16), int(loop["last"], 16), loop["total"]) for loop in code["loops"]
    ]
    assert loops == [
        (addresses["inner"], addresses["inner_end"], 6 * TICK),
        (addresses["outer"], addresses["outer_end"], 9 * TICK),
    ]
    assert sum(each["self"] for each in code["instructions"]) == 7 * TICK


def test_by_address(addresses):
    row = view_json("report", "--by", "address")["rows"][0]
    assert (row["name"], row["self"]) == ("kernel", 6 * TICK)
    assert row["address"] == hex(addresses["after_division"])
    assert f"{row['address']}  kernel" in sampler("report", "--by", "address").stdout


def test_a_stripped_function(addresses):
    run(["strip", "loops"])
    text = sampler("annotate", "--asm", f"loops+{addresses['kernel']:#x}").stdout
    assert re.search(r"testq(.*\n)+60\.0% .*decl(.*\n)+.*callq +loops\+0x(.*\n)+.*jmp", text), text


def test_a_packed_dump_does_not_hold_the_code(addresses):
    sampler("pack")
    assert "divq" in sampler("annotate", "--asm", "kernel").stdout
    Path("loops").unlink()
    assert (
        "is missing and a dump does not hold"
        in sampler("annotate", "--asm", "kernel", status=1).stderr
    )


def test_source_lines_stand_between():
    write_stacks(SHOP_STACKS)
    text = sampler("annotate", "--asm", "parse").stdout
    assert re.search(rf"shop\.c:{line_of('parse_hot')}  .*slow line\n71\.4% +2\.00 s", text), text
    inlined = sampler("annotate", "--asm", "checksum").stdout
    assert "Inlined into parse" in inlined and "slow line" in text and "100.0%" in inlined


def test_the_source_view_has_json_too():
    write_stacks(SHOP_STACKS)
    listing = view_json("annotate", "parse")
    assert (listing["function"]["self"], listing["function"]["total"]) == (550 * TICK, 700 * TICK)
    totals = {line["source"]["line"]: line["total"] for line in listing["lines"]}
    assert totals[line_of("parse_hot")] == 500 * TICK
