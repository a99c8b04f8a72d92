"""What `make install` puts in place. scripts/check-install does the same without the checkout."""

import os
import re
import shutil
from pathlib import Path

import pytest

from actor import actor
from harness import BUILD, ROOT, Dump, run, sampler, shared_directory


def make(*arguments, **options):
    return run(["make", "-s", "-C", ROOT, f"BUILD={BUILD}", *arguments], **options)


def install(*variables):
    # Other tests are running these binaries, so they must not be linked again.
    make("-o", "all", "-o", BUILD / "sampler", f"MAN_BUILD={Path.cwd()}/man", "install", *variables)


def files_under(directory):
    return {str(p.relative_to(directory)) for p in Path(directory).rglob("*") if not p.is_dir()}


def commands():
    listing = sampler("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines() if line.split()[0] != "help"]


def flags(command):
    return re.findall(r"^ +(?:-., )?(--[a-z-]+)", sampler(command, "--help").stdout, re.M)


@pytest.fixture(scope="module")
def prefix():
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(shared_directory())
        install(f"PREFIX={Path.cwd()}/my tools")
        return Path.cwd() / "my tools"


def test_destdir_stages_everything_and_uninstall_removes_just_that(workdir):
    variables = [f"DESTDIR={workdir}/stage", "PREFIX=/opt/tools"]
    install(*variables)
    assert files_under("stage/opt/tools") == {
        "bin/sampler",
        "bin/sampler-push",
        "lib/libsampler.so",
        "include/sampler.h",
        "share/pkgconfig/sampler.pc",
        "share/bash-completion/completions/sampler",
        "share/bash-completion/completions/sampler-push",
        "share/man/man1/sampler.1",
        *(f"share/man/man1/sampler-{name}.1" for name in [*commands(), "push"]),
    }
    assert "prefix=/opt/tools\n" in Path("stage/opt/tools/share/pkgconfig/sampler.pc").read_text()

    Path("stage/opt/tools/share/man/man1/sampler-unrelated.1").touch()
    make("uninstall", *variables)
    assert files_under("stage") == {"opt/tools/share/man/man1/sampler-unrelated.1"}


def test_installed_record_finds_the_installed_agent(prefix):
    shutil.copytree(prefix, "moved")
    Path("link").symlink_to("moved/bin/sampler")
    shown = run(["./link", "record", "--", *actor("first 50 exec printenv LD_PRELOAD")]).stdout
    assert Path(shown.strip()).samefile("moved/lib/libsampler.so")
    assert Dump().folded().weight("first") > 0


def test_pkg_config_leads_to_the_header(prefix):
    env = {"PKG_CONFIG_PATH": prefix / "share/pkgconfig"}
    command = 'eval "gcc $(pkg-config --cflags sampler)" -M -include sampler.h -x c /dev/null'
    assert "tools/include/sampler.h" in run(["sh", "-c", command], env=env).stdout
    version = run(["pkg-config", "--modversion", "sampler"], env=env).stdout
    assert sampler("--version").stdout == f"sampler {version}"


@pytest.mark.full
def test_man_pages_render_cleanly_with_every_flag(prefix):
    def render(name):
        page = prefix / f"share/man/man1/{name}.1"
        result = run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", page])
        assert result.stderr == ""
        return result.stdout

    overview = render("sampler")
    assert "--credentials FILE" in render("sampler-push")
    for command in commands():
        assert f"sampler-{command}(1)" in overview
        rows = re.findall(r"^ {7}(?:-., )?(--[a-z-]+)", render(f"sampler-{command}"), re.M)
        assert set(flags(command)) <= set(rows)


def complete(prefix, *words):
    script = """
        source "$0/share/bash-completion/completions/sampler"
        PATH=$0/bin:$PATH COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _sampler
        printf '%s\\n' "${COMPREPLY[@]}"
    """
    result = run(["bash", "-c", script, prefix, *words])
    assert result.stderr == ""
    return result.stdout.split()


@pytest.mark.parametrize(
    "words, offered",
    [
        (["sampler", "rep"], ["report"]),
        (["sampler", "help", "ann"], ["annotate"]),
        (["sampler", "record", "--freq"], ["--frequency"]),
        (["sampler", "record", "-o", "out", "--timer", "p"], ["posix", "perf"]),
        (["sampler", "record", "-o", ""], []),
        (["sampler", "record", "-e", "cpu,wall,a"], ["cpu,wall,alloc"]),
        (["sampler", "record", "-F", "99", "--", "sqlite3"], ["sqlite3"]),
        (["sampler", "record", "ls", "--freq"], []),
        (["sampler", "export", "--format", "sp"], ["speedscope"]),
        (["sampler", "report", "--by", "=", "th"], ["thread"]),
        (["sampler", "diff", "--by", "t"], ["tag"]),
        (["sampler", "report", "--event", "l"], ["live", "lock"]),
        (["sampler", "report", ""], []),
        (["sampler-push", "--ten"], ["--tenant"]),
        (["sampler-push", "--event", "l"], ["live", "lock"]),
        (["sampler-push", "--name", ""], []),
        (["sampler-push", "--label", ""], []),
    ],
    ids=" ".join,
)
def test_completion(prefix, words, offered):
    assert set(complete(prefix, *words)) == set(offered)
    assert not files_under(".")


def test_completion_offers_running_processes_to_attach_to(prefix):
    pid = str(os.getpid())
    assert pid in complete(prefix, "sampler", "record", "-p", pid[:-1])
    assert f"1,{pid}" in complete(prefix, "sampler", "top", "--attach", "1,")


def test_completion_knows_every_flag(prefix):
    for command in commands():
        assert set(complete(prefix, "sampler", command, "--")) == {"--help", *flags(command)}


def test_plain_make_names_a_missing_dependency(workdir):
    result = make("-n", f"CPPFLAGS=-nostdinc -I{workdir}", status=2)
    assert "libunwind-dev" in result.stderr and "libdw-dev" in result.stderr
