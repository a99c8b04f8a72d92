"""The agent's loader for libunwind agrees with glibc's, or refuses; either way the host runs."""

import struct
from pathlib import Path

import pytest
from harness import AGENT, ROOT, Dump, compile_program, profile, run

full = pytest.mark.full
SOURCES = [
    "unwind/private_library.c",
    "os/dynamic.c",
    "os/calls.c",
    "seccomp/table.c",
    "os/page.c",
    "arch/x86_64/thread_pointer.c",
    "arch/x86_64/relocation.c",
]
PT_LOAD, PT_DYNAMIC = 1, 2
DT_PLTRELSZ, DT_SYMTAB, DT_RELA, DT_RELASZ, DT_RELAENT, DT_SONAME = 2, 6, 7, 8, 9, 14
DT_REL, DT_PLTREL, DT_TEXTREL, DT_JMPREL, DT_X86_64_PLT = 17, 20, 22, 23, 0x70000000
GLOB_DAT, JUMP_SLOT, IRELATIVE = 6, 7, 37


def load(*flags):
    sources = [ROOT / "agent" / source for source in SOURCES]
    loader = compile_program("loader/load.c", f"-I{ROOT}/agent", "-O0", *sources)
    library = compile_program("loader/library.c", "-shared", "-fPIC", *flags)
    return run([loader, library]).stdout.split()


@pytest.mark.parametrize(
    "flags",
    [
        "-Wl,-z,lazy",
        "-Wl,-z,pack-relative-relocs",
        pytest.param("-nostartfiles -fno-plt -Wl,-z,now,--hash-style=sysv", marks=full),
        pytest.param("-Wl,-z,mark-plt,-z,noseparate-code,-z,max-page-size=0x200000", marks=full),
        pytest.param("-mtls-dialect=gnu2 -fcf-protection", marks=full),
        pytest.param("-ftls-model=initial-exec -Wl,-Bsymbolic", marks=full),
        pytest.param("-fuse-ld=gold", marks=full),
        pytest.param("-fuse-ld=lld -Wl,--pack-dyn-relocs=none", marks=full),
    ],
)
def test_a_library_works_as_under_glibc(flags):
    assert load(*flags.split()) == ["0", "0"]


@full
@pytest.mark.parametrize(
    "flags",
    [
        "-DCONSTRUCTOR",
        "-DCONSTRUCTOR -nostartfiles",
        "-DINDIRECT=static",
        "-DINDIRECT=extern",
        "-DIMPORTED_VARIABLE",
        "-fno-PIC -mcmodel=large -ftls-model=initial-exec -D_Thread_local= -Wl,-z,notext",
    ],
)
def test_a_library_that_needs_more_is_refused(flags):
    assert load(*flags.split()) == ["0", "refused"]


class Libunwind:
    """A copy of the installed library, to be changed. Its tables lie at their own addresses."""

    def __init__(self):
        name = run(["gcc", "-print-file-name=libunwind-x86_64.so.8"]).stdout.strip()
        self.path = Path(name).resolve()
        self.data = bytearray(self.path.read_bytes())

    def get(self, offset, kind="Q"):
        return struct.unpack_from(f"<{kind}", self.data, offset)[0]

    def put(self, offset, value, kind="Q"):
        struct.pack_into(f"<{kind}", self.data, offset, value)

    def segments(self, kind):
        offsets = range(64, 64 + 56 * self.get(56, "H"), 56)
        return [offset for offset in offsets if self.get(offset, "I") == kind]

    def tag(self, wanted):
        start = self.get(self.segments(PT_DYNAMIC)[0] + 8)
        return next(at for at in range(start, len(self.data), 16) if self.get(at) == wanted)

    def relocations(self, kind):
        for table, size in (DT_RELA, DT_RELASZ), (DT_JMPREL, DT_PLTRELSZ):
            start = self.get(self.tag(table) + 8)
            offsets = range(start, start + self.get(self.tag(size) + 8), 24)
            yield from (offset for offset in offsets if self.get(offset + 8, "I") == kind)

    def slot(self):
        return next(self.relocations(JUMP_SLOT))

    def profile(self, launcher=""):
        """Runs a host that finds this copy in the library's place."""
        if run(["unshare", "-rm", "true"], status=None).returncode:
            pytest.skip("user namespaces are refused")
        Path("copy.so").write_bytes(self.data)
        steps = f'mount --bind copy.so "$0" && LD_PRELOAD="$1" exec {launcher} "$2"'
        host = compile_program(ROOT / "test/hosts/signals/burn_in_handler.c")
        return Dump(result=run(["unshare", "-rm", "sh", "-c", steps, self.path, AGENT, host]))


@pytest.mark.parametrize("launcher", ["", "timeout 60"], ids=["first", "descendant"])
def test_addends_of_slots_are_ignored(launcher):
    library = Libunwind()
    for offset in [*library.relocations(JUMP_SLOT), *library.relocations(GLOB_DAT)]:
        library.put(offset + 16, 0x2010)
    library.put(library.tag(DT_SONAME), DT_X86_64_PLT)
    dump = library.profile(launcher)
    folded = dump.folded()
    assert dump.result.stderr == ""
    assert folded.weight("main", "burn") == folded.weight("burn") > 0


CHANGES = {
    "unknown relocation": lambda x: x.put(x.slot() + 8, 200, "I"),
    "indirect relocation": lambda x: x.put(x.slot() + 8, IRELATIVE),
    "relocation in code": lambda x: x.put(x.slot(), 0x100),
    "relocation outside": lambda x: x.put(x.slot(), 1 << 40),
    "symbol outside": lambda x: x.put(x.slot() + 12, 1 << 30, "I"),
    "unknown tag": lambda x: x.put(x.tag(DT_SONAME), 0x60000011),
    "text relocations": lambda x: x.put(x.tag(DT_SONAME), DT_TEXTREL),
    "relocations without addends": lambda x: x.put(x.tag(DT_PLTREL) + 8, DT_REL),
    "larger relocations": lambda x: x.put(x.tag(DT_RELAENT) + 8, 32),
    "table outside": lambda x: x.put(x.tag(DT_SYMTAB) + 8, 1 << 29),
    "misaligned segment": lambda x: x.put(x.segments(PT_LOAD)[-1] + 8, 8),
    "overlapping segments": lambda x: x.put(x.segments(PT_LOAD)[1] + 16, 0),
    "32 bits": lambda x: x.put(4, 1, "B"),
    "cut short": lambda x: x.data.__delitem__(slice(20000, None)),
}


@pytest.mark.parametrize(
    "change", [pytest.param(c, marks=[full] if i else []) for i, c in enumerate(CHANGES)]
)
def test_the_host_runs_on_without_a_refused_libunwind(change):
    library = Libunwind()
    CHANGES[change](library)
    dump = library.profile()
    (warning,) = dump.result.stderr.splitlines()
    assert "does not understand this build of libunwind" in warning
    assert dump.folded().weight() > 0


def test_a_descendant_that_starts_libunwind_late_tells_of_its_refusal():
    library = Libunwind()
    CHANGES["unknown relocation"](library)
    warnings = library.profile("timeout 60").info()["warnings"]
    assert any("cannot start libunwind" in warning for warning in warnings)


def test_a_descendant_starts_libunwind_before_a_filter_forbids_its_memory():
    dump = profile(["timeout", "60", compile_program("confined/without_mmap.c")])
    assert not any("libunwind" in warning for warning in dump.info()["warnings"])
    assert dump.folded().weight("_start", "raise", "burn") == dump.folded().weight("burn") > 0
