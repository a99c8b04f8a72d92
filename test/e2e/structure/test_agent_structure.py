"""The boundaries inside the agent: what may run in the handler, who may use whom, and the CPU."""

import re

import pytest

from harness import AGENT, BUILD, ROOT, own_files, run
from layers import cycles, symbols, uses

# Each folder may include only those before it.
LAYERS = """format arch seccomp config os unwind store interpreters output timer control record
    events signals lifecycle api interpose""".split()
NORMAL_CONTEXT = {"config", "lifecycle", "interpose", "api/table", "events/helper_thread"}
# Data, and the way out of a smashed stack. The string functions are the agent's own.
ALLOWED = {"_DYNAMIC", "_GLOBAL_OFFSET_TABLE_", "_r_debug", "__stack_chk_fail"}

# System calls that x86-64 has and newer ports lack, as far as the agent might come to want them.
LEGACY_CALLS = """access alarm arch_prctl chmod chown creat dup2 epoll_create epoll_wait eventfd
    fork getdents getpgrp link lstat mkdir modify_ldt open pause pipe poll readlink rename rmdir
    select signalfd stat symlink time unlink vfork""".split()
LEGACY = "|".join(LEGACY_CALLS)
WORD = r"(WORD|8|sizeof ?\(?\w+\)?)"
# What only arch/ may say: a pattern, and an example that shows that it finds something.
CPU_ASSUMPTIONS = {
    "assembly": (r'\b(__)?asm(__)?\b(?!\s*(__volatile__)?\("" *[:)])', '__asm__("pause");'),
    "name of a CPU": (r"(?i)x86|amd64|i386|aarch64|ia32|intrin\.h|cpuid", "#ifdef __x86_64__"),
    "register": (r"\bREG_[A-Z]|\b[fg]p?regs\b|uc_mcontext\.|\b[re](sp|bp|ip)\b", "r[REG_RIP]"),
    "register number": (r"\b(values\[|context_offset\(|made_up\()\d", "file.values[7]"),
    "instruction bytes": (r"\\x[0-9a-f]{2}|\bcode\[\d+\] *[=!]=", "code[0] == 0xc3"),
    "place of a return address": (
        rf"\b(cfa|sp|frame_end) - {WORD}|\b(fp|record) \+ {WORD}|__builtin_(return_a|dwarf)",
        "pc = load_word(cfa - WORD);",
    ),
    "page size": (
        r"\bPAGE_(SIZE|SHIFT|MASK)\b|PAGE\w* *=? *\d|[%/&] *~?(409[56]|0xfff|0x1000)\b"
        r"|\bsys\((mmap|munmap|mprotect|madvise),[^;]*(409[56]|0x1000\b|MIN_PAGE|min_page)",
        "sys(mprotect, guard, ARCH_MIN_PAGE_SIZE, PROT_NONE);",
    ),
    "legacy system call": (
        rf"\b(SYS_|__NR_|(sys|sys_unchecked|ANY|WITH)\()({LEGACY})\b",
        "sys(open, path, 0);",
    ),
}


def agent_files(pattern):
    return [path.relative_to(ROOT / "agent") for path in own_files(ROOT / "agent", f"**/{pattern}")]


def agent_objects():
    """By the source's name without its suffix."""
    names = [source.with_suffix("") for source in agent_files("*.[cS]")]
    return {str(name): BUILD / "obj/pic/agent" / name.with_suffix(".o") for name in names}


def test_code_that_can_run_in_the_handler_calls_nothing_outside_itself():
    objects = [
        path
        for name, path in agent_objects().items()
        if not NORMAL_CONTEXT & {name.split("/")[0], name}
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


def test_no_files_use_each_other_in_a_cycle():
    graph = uses(agent_objects())
    assert "threads_begin" in graph["lifecycle/process"]["lifecycle/threads"]
    assert cycles(graph) == []


def test_only_the_uses_on_a_cycle_are_named():
    graph = {"a": {"b": ["f"]}, "b": {"c": ["g"]}, "c": {"a": ["h", "i"], "d": ["j"]}, "d": {}}
    assert cycles({**graph, "e": {"a": ["h"]}}) == ["a -> b: f", "b -> c: g", "c -> a: h, i"]


def portable_code(path):
    """Without comments, the dump's magic numbers, and lines that ask whether their call exists."""
    text = (ROOT / "agent" / path).read_text()
    text = re.sub(r"#ifdef SYS_\w+\n.*?#endif", "", text, flags=re.S)
    return re.sub(r"//[^\n]*|/\*.*?\*/|#define \w+_MAGIC [^\n]*", "", text, flags=re.S)


@pytest.mark.parametrize("kind", CPU_ASSUMPTIONS)
def test_only_arch_knows_the_cpu(kind):
    pattern, example = CPU_ASSUMPTIONS[kind]
    assert re.search(pattern, example)
    found = [
        f"{path}: {match[0]}"
        for path in agent_files("*.[chS]")
        if path.parts[0] != "arch"
        for match in re.finditer(pattern, portable_code(path))
    ]
    assert found == []


def test_small_variables_share_their_pages():
    """Else a large one lacks BULKY, and every process pays page faults for it."""
    zeroed = re.findall(r"^(\w+) .* O \.bss\s+(\w+)", run(["objdump", "-t", AGENT]).stdout, re.M)
    small = [int(address, 16) for address, size in zeroed if int(size, 16) < 1024]
    assert max(small) - min(small) < 3 * 4096


def test_all_assembly_files_are_in_arch():
    assert {path.parts[0] for path in agent_files("*.[sS]")} == {"arch"}
