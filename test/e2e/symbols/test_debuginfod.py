"""A debuginfod server is asked only when that helps, in the open, and never for long."""

import contextlib
import http.server
import os
import pty
import socket
import threading
import time
from pathlib import Path

import pytest
from dumpwriter import DumpWriter
from harness import SAMPLER, Dump, run, sampler
from symbolizing import build_id_of, known_program, symbols_of

pytestmark = pytest.mark.full  # needs libdebuginfod


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        content = server.files.get(self.path)
        if server.manner == "silent":
            server.is_over.wait()
        elif not content:
            self.send_error(404)
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            step = len(content) // 8 + 1
            for at in range(0, len(content), step):
                self.wfile.write(content[at : at + step])
                if server.manner == "stalling":
                    server.is_over.wait()
                    return
                time.sleep(0.4 if server.manner == "slow" else 0)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(files=None, manner="prompt"):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.manner, server.requests = files or {}, manner, []
        server.is_over, server.host = threading.Event(), f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.is_over.set()
            server.shutdown()


def using(*hosts, **variables):
    urls = " ".join(f"http://{host}" for host in hosts)
    return {"DEBUGINFOD_URLS": urls, **{f"DEBUGINFOD_{k.upper()}": v for k, v in variables.items()}}


def stripped_programs(count):
    """A dump with a sample in outer() of each, and the files that a server would have."""
    writer, files = DumpWriter(), {}
    process = writer.process()
    for number in range(count):
        program = known_program(f"-Wl,--build-id=0x{number:02x}11223344556677")
        program = program.rename(program.with_name(f"known{number}"))
        files[f"/buildid/{build_id_of(program)}/debuginfo"] = program.read_bytes()
        process.sample(process.module(program).stack(symbols_of(program)["outer"].address))
        run(["strip", program])
    process.end()
    writer.write()
    return files


def export(env, **options):
    return sampler("export", "--format", "folded", env=env, **options)


@pytest.mark.parametrize(
    "cache", [{}, {"XDG_CACHE_HOME": "xdg"}, {"DEBUGINFOD_CACHE_PATH": "elsewhere"}], ids=str
)
def test_record_uses_only_the_cache_and_a_report_fetches_the_rest(cache):
    program = known_program()
    files = {f"/buildid/{build_id_of(program)}/debuginfo": program.read_bytes()}
    run(["strip", program])
    with serving(files) as server:
        env = using(f"user:secret@{server.host}")
        env.update({name: Path(path).absolute() for name, path in cache.items()})
        assert "warning" not in sampler("record", "--", program, env=env).stderr
        assert server.requests == [] and Dump().folded().weight("leaf") == 0

        first, second = export(env), export(env)
        assert ";leaf " in first.stdout and first.stdout == second.stdout
        assert first.stderr == f"sampler: downloading the debug info of known from {server.host}\n"
        assert second.stderr == ""

        server.requests.clear()
        sampler("record", "--", program, env=env)
        assert server.requests == [] and Dump().folded().weight("leaf") > 0


@pytest.mark.parametrize("manner, timeout", [("silent", None), ("stalling", 1)])
def test_silent_server_is_asked_once_and_leaves_no_trace(manner, timeout):
    files = stripped_programs(3)
    with serving(files, manner) as server:
        env = using(server.host, timeout=timeout, retry_limit=0 if timeout else None)
        said = sampler("pack", env=env, timeout=60).stderr
        assert len(server.requests) == 1
        assert ("waiting for" if manner == "silent" else "downloading") in said
        assert said.count(f"server {server.host} is silent") == 1
        server.manner = "prompt"
        result = export(env)
    assert result.stdout == "outer 12000\n" and "warning" not in result.stderr


def test_refusing_server_is_named_once_and_the_cache_still_serves():
    files = stripped_programs(3)
    with serving(dict(list(files.items())[2:])) as server:
        export(using(server.host))
    for miss in Path().glob(".cache/*/*/debuginfo"):
        if not miss.stat().st_size:
            miss.unlink()
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        result = export(using(f"127.0.0.1:{bound.getsockname()[1]}"))
    assert "outer 4000" in result.stdout and result.stderr.count("Connection refused") == 1


def test_working_server_is_kept_beside_a_silent_one():
    files = stripped_programs(3)
    with serving(manner="silent") as dead, serving(dict(list(files.items())[1:])) as live:
        result = export(using(dead.host, live.host, timeout=1, retry_limit=0))
    assert "outer 8000" in result.stdout and len(dead.requests) <= 2
    assert f"server {dead.host} is silent" in result.stderr
    assert f"server {live.host}" not in result.stderr


def test_slow_download_shows_progress_on_a_terminal():
    reader, terminal = pty.openpty()
    with serving(stripped_programs(1), "slow") as server:
        env = {**using(server.host), "TERM": "xterm"}
        command = ["setsid", "--wait", "--ctty", SAMPLER, "export", "--format", "folded"]
        result = run(command, env=env, stdin=terminal, stderr=terminal)
    os.close(terminal)
    shown = os.read(reader, 1 << 16).decode()
    os.close(reader)
    assert result.stdout == "outer 4000\n"
    assert "sampler: downloaded" in shown and "%" in shown


def test_unwritable_cache_is_not_blamed_on_the_server():
    Path("file").touch()
    with serving(stripped_programs(2)) as server:
        said = export(using(server.host, cache_path=Path("file/cache").absolute())).stderr
    assert said.count("into the cache") == 1
