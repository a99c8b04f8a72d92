"""Work for real programs, shared by the tests and the benchmarks, and what their profiles owe."""

import contextlib
import os
import random
import socket
from pathlib import Path

from harness import start, wait_until


def sqlite_script(rows):
    return f"""
        CREATE TABLE t AS
            WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {rows})
            SELECT i, printf('%x', i * 2654435761 % 1000003) AS word FROM n;
        CREATE INDEX by_word ON t(word);
        SELECT count(*), sum(a.i) FROM t a JOIN t b ON a.word = b.word WHERE a.word LIKE '%a%';
    """


def python_script(rounds):
    return f"""if True:
        import json, re
        total = 0
        for _ in range({rounds}):
            rows = [{{"id": i, "name": "item %d" % (i * 7919 % 1000)}} for i in range(2000)]
            text = json.dumps(sorted(rows, key=lambda row: row["name"]))
            total += len(json.loads(text)) + len(re.findall(r"item \\d+", text))
        print(total)
    """


def write_compressible(path, size):
    generator = random.Random(1)
    words = [f"{generator.getrandbits(24):06x} " for _ in range(5000)]
    Path(path).write_text("".join(generator.choices(words, k=size // 7)))


def assert_complete(dump, *options):
    """Nearly all stacks reach their thread's entry, and the time adds up. Returns the Folded."""
    info, folded = dump.info(), dump.folded(*options)
    assert info["samples"] > 50 and info["lost_samples"] == 0, info
    assert info["broken_samples"] + info["truncated_samples"] <= 0.01 * info["samples"], info
    assert abs(info["sampled_cpu_ns"] / info["actual_cpu_ns"] - 1) <= 0.05, info
    assert folded.share("[unsampled]") <= 0.05, folded.most_common(5)
    # The main thread's entry and that of all others; a stack cut short would add a root.
    roots = {stack[0] for stack in folded if not stack[0].startswith("[")}
    by_weight = sorted(map(folded.weight, roots), reverse=True)
    assert sum(by_weight[2:]) <= 0.01 * folded.weight(), roots
    return folded


@contextlib.contextmanager
def reserved_port():
    """A loopback port that no other program can take while a server of ours is given it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextlib.contextmanager
def server(command, port, env):
    """Yields the Popen of a server once it accepts connections on its loopback port."""

    def is_listening():
        assert process.poll() is None, process.communicate()
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with start(command, env) as process:
        wait_until(is_listening)
        yield process


@contextlib.contextmanager
def redis_server(env):
    """Yields the Popen and the port of a new redis-server."""
    with reserved_port() as port:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
        with server(command, port, env) as process:
            yield process, port


NGINX_CONFIGURATION = """
    daemon off; worker_processes 2; pid nginx.pid; error_log stderr;
    events {}
    http {
        access_log off;
        client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
        uwsgi_temp_path tmp; scgi_temp_path tmp;
        server { listen 127.0.0.1:PORT; root .; gzip on; gzip_types text/plain; }
    }
"""


@contextlib.contextmanager
def nginx(env):
    """Yields the Popen of a new nginx with two workers, and the URL of page.txt, which it gzips."""
    write_compressible("page.txt", 100_000)
    os.chmod("page.txt", 0o644)
    with reserved_port() as port:
        Path("nginx.conf").write_text(NGINX_CONFIGURATION.replace("PORT", str(port)))
        command = ["nginx", "-p", os.getcwd(), "-c", "nginx.conf", "-e", "stderr"]
        with server(command, port, env) as process:
            yield process, f"http://127.0.0.1:{port}/page.txt"
