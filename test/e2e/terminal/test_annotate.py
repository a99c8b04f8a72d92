"""`sampler annotate`, on dumps whose every figure is known."""

import os
import re
import shutil
from pathlib import Path

import pytest
from dumpwriter import DumpWriter
from harness import compile_program, run, sampler
from views import SHOP_STACKS, SOURCES, cells, line_of, shop, write_stacks


@pytest.fixture
def own_sources():
    """A dump of a program that was built from ./build/src, which the test may change."""
    sources = Path(shutil.copytree(SOURCES, "build/src")).resolve()
    run(["gcc", "-O2", "-g", sources / "shop.c", "-o", "shop"])
    write_stacks({"parse_hot main_first": 3}, program=Path("shop").resolve())
    return sources


def test_each_line_has_its_time():
    write_stacks(SHOP_STACKS)
    result = sampler("annotate", "parse")
    text = result.stdout
    assert "parse in shop: total 2.80 s (70.0%), self 2.20 s (55.0%)" in text
    assert cells(text, "slow line")[:4] == ["50.0%", "2.00 s", "2.00 s", str(line_of("parse_hot"))]
    assert cells(text, "parse_cold")[:3] == ["5.0%", "200 ms", "200 ms"]
    assert cells(text, "parse_call")[0] == str(line_of("parse_call"))
    assert "void parse(void)" in text and re.search(rf"{line_of('parse_call') + 1}  }}\n", text)
    assert "walk" not in text and result.stderr == ""


def test_inlined_code_is_charged_to_its_call_and_listed_too():
    write_stacks(SHOP_STACKS)
    text = sampler("annotate", "parse").stdout
    assert cells(text, "checksum();")[:3] == ["15.0%", "600 ms", str(line_of("checksum();"))]
    assert "600 ms in inlined checksum" in text
    assert cells(text, "the inlined line")[:3] == ["15.0%", "600 ms", "600 ms"]
    assert cells(sampler("annotate", "checksum").stdout, "the inlined line")[0] == "15.0%"
    assert "shop.h" not in sampler("annotate", "parse", "--no-inline").stdout


def test_calls_name_their_callees_and_count_recursion_once():
    write_stacks(SHOP_STACKS)
    assert cells(sampler("annotate", "walk").stdout, "walk_call")[:2] == ["20.0%", "800 ms"]
    text = sampler("annotate", "main").stdout
    assert re.search(r"main_second.*\n.*800 ms in walk\n.*776 ms in render\n", text)


def test_a_hot_line_is_wrapped_where_others_are_cut():
    write_stacks(SHOP_STACKS)
    text = sampler("annotate", "parse", env={"COLUMNS": 48}).stdout
    assert re.search(r"AT\(parse_hot\);\n +// the slow\n +line\n", text), text
    assert re.search(r"KEEP void parse\(\.\.\n", text), text


def test_allocations_are_in_bytes():
    dump = DumpWriter()
    process = dump.process(events="alloc")
    process.alloc(process.module(shop()).stack("parse_hot"), 64, 3 << 20)
    process.end()
    dump.write()
    assert cells(sampler("annotate", "parse").stdout, "slow line")[1] == "3.00 MiB"


def test_a_long_function_shows_its_hot_lines_and_sums_the_rest():
    body = "".join(f'\t__asm__ volatile("line_{i}: nop");\r\n' for i in range(3, 203))
    Path("long.c").write_text(f"int main(void)\n{{\n{body}}}\n")
    program = compile_program(Path("long.c").resolve())
    write_stacks({"line_50": 600, "line_100": 1, "line_101": 2, "line_150": 397}, program=program)

    text = sampler("annotate", "main").stdout
    shown = [int(number) for number in re.findall(r"line_(\d+)", text)]
    assert shown == [48, 49, 50, 51, 52, 148, 149, 150, 151, 152]
    assert ["0.3%", "12.0 ms", "12.0 ms", "..."] == cells(text, "12.0 ms")
    assert "\\x" not in text
    assert sampler("annotate", "main", "-C", "0").stdout.count("line_") == 2
    whole = sampler("annotate", "main", "--all").stdout
    assert whole.count("line_") == 200 and "Hottest lines: 50 (60.0%), 150 (39.7%)" in whole


def test_moved_sources_are_found_by_map_or_directory(own_sources):
    os.rename("build", "moved")
    lost = sampler("annotate", "parse")
    assert str(own_sources / "shop.c") in lost.stderr and "--source-map" in lost.stderr
    assert cells(lost.stdout, "100.0%")[-1] == str(line_of("parse_hot"))

    old = own_sources.parent
    for flag in (f"--source-map={old}=moved", f"--source-map={old}/=moved/", "--source-dir=moved"):
        found = sampler("annotate", "parse", flag)
        assert "the slow line" in found.stdout and found.stderr == ""
    os.mkdir("prefix")
    os.rename("moved", "prefix/ld")
    partial = f"--source-map={str(old)[:-2]}=prefix"
    assert "the slow line" not in sampler("annotate", "parse", partial).stdout
    assert "OLD=NEW" in sampler("annotate", "parse", "--source-map", "x", status=2).stderr


def test_a_source_newer_than_the_binary_gets_a_warning(own_sources):
    later = os.stat("shop").st_mtime + 1
    os.utime(own_sources / "shop.c", (later, later))
    result = sampler("annotate", "parse")
    assert "shop.c is newer than" in result.stderr and "the slow line" in result.stdout


def test_a_source_that_is_no_file_is_not_opened(own_sources):
    (own_sources / "shop.c").unlink()
    os.mkfifo(own_sources / "shop.c")
    assert "cannot find" in sampler("annotate", "parse").stderr


def test_source_text_stays_plain(own_sources):
    (own_sources / "shop.c").write_bytes(b"\x1b[2J\xff\0end\n" * 100)
    text = sampler("annotate", "parse", text=False).stdout.decode()
    assert r"\x1b[2J\xff\x00end" in text and "\x1b" not in text


def test_a_function_without_lines_says_what_to_do():
    write_stacks({"parse": 1}, program=compile_program("views/shop.c", "-g0"))
    result = sampler("annotate", "parse", status=1)
    assert "no source lines" in result.stderr and "-g" in result.stderr and not result.stdout


def test_a_mistyped_function_gets_the_nearest():
    write_stacks(SHOP_STACKS)
    assert "did you mean 'render'?" in sampler("annotate", "rendr", status=1).stderr
    assert "FUNC" in sampler("annotate", status=2).stderr


def test_a_dump_in_the_place_of_the_function_is_explained():
    write_stacks(SHOP_STACKS, "before.data")
    assert "annotate FUNC before.data" in sampler("annotate", "before.data", status=2).stderr
