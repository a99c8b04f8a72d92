"""sampler-push, against a stand-in for Pyroscope."""

import base64
import contextlib
import gzip
import os
import signal
import socket
import time
from pathlib import Path

import pytest
from dumpwriter import EXACT, MS, SECOND, DumpWriter, Frame
from export_dumps import KIB, export, many_stacks
from harness import (
    ROOT,
    SAMPLER,
    Dump,
    agent_environment,
    compile_program,
    run,
    sampler,
    start,
    wait_until,
)
from pyroscope import BURST_BYTES, HANG, MAX_SERIES, plain_size, serving

PUSH = ROOT / "scripts/sampler-push"
WITH_SAMPLER = {"PATH": f"{SAMPLER.parent}:{os.environ['PATH']}"}
ROTATION_ROOT = 1
full = pytest.mark.full


@pytest.fixture
def server():
    with serving() as running:
        yield running


def command(url, *arguments):
    return [PUSH, "--url", url, "--backoff", "0.05", "--interval", "0.1", *arguments]


def push(server, *arguments, status=0, env=None):
    return run(command(server.url, *arguments), status, env={**WITH_SAMPLER, **(env or {})})


def write_dump(path="sampler.data", weight=4 * MS, events="cpu", age=60, **header):
    dump = DumpWriter(start=time.time_ns() - age * SECOND, **header)
    process = dump.process(name="my app", events=events)
    stack = process.module("/nonexistent/app").stack(0x1000)
    for event in events.split(","):
        if event == "alloc":
            process.alloc(stack, KIB, allocation_id=1)
        else:
            process.sample(stack, weight, event)
    process.end()
    dump.write(path)


def write_rotation(*numbers, run_id=7):
    """File N holds N milliseconds."""
    if not Path("sampler.data").exists():
        DumpWriter(run_id, flags=ROTATION_ROOT).write()
    for number in numbers:
        write_dump(f"sampler.data.{number:06}", number * MS, run_id=run_id, sequence=number)


@full
def test_each_event_arrives_in_its_series(server):
    write_dump(events="cpu,wall,alloc,lock")
    server.is_multi_tenant = True
    push(server, "--label", "env=prod & test", "--label=zone=é1", "--tenant", "team")
    assert [(upload.series, upload.total) for upload in server.uploads] == [
        ("process_cpu", 4 * MS),
        ("wall", 4 * MS),
        ("memory", KIB),
        ("mutex", 4 * MS),
    ]
    service, labels, _, _, tenant = server.uploads[0]
    assert (service, labels, tenant) == ("my_app", {"env": "prod & test", "zone": "é1"}, "team")


@full
def test_name_and_events_can_be_chosen(server):
    write_dump(events="cpu,alloc")
    push(server, "--name", "shop.eu", "--event", "live")
    assert [upload[:4] for upload in server.uploads] == [("shop.eu", {}, "memory", KIB)]


@full
def test_a_large_profile_goes_in_parts_and_resumes(server):
    many_stacks("sampler.data", 17000)
    server.replies = [200, 503]
    push(server, "--retries", "0", status=1)
    assert len(server.uploads) == 1
    push(server)
    assert len(server.uploads) == 2
    assert sum(server.totals()) == Dump().info()["sampled_cpu_ns"]


def write_wide_dump(path="sampler.data", count=900, **header):
    """Each sample has a long tag of its own, which makes about 3 KiB of pprof."""
    dump = DumpWriter(start=time.time_ns(), **header)
    process = dump.process()
    stack = process.module("/nonexistent/app").stack(0x1000)
    for i in range(count):
        process.sample(stack, MS, tag=f"{i:03000}")
        process.flush()
    process.end()
    dump.write(path)


def test_every_part_is_well_within_the_rate_limiters_burst():
    write_wide_dump()
    parts = sampler("export", "--format", "pprof", "--split", "-o", "part").stdout.split()
    sizes = [plain_size(Path(part).read_bytes()) for part in parts]
    assert sum(sizes) > BURST_BYTES and max(sizes) <= BURST_BYTES / 2


@full
@pytest.mark.parametrize("status", [422, 429])
def test_a_rate_limit_is_waited_out_whatever_its_status(server, status):
    write_wide_dump()
    server.limit_status, server.tokens, server.rate = status, 0, 0
    server.on_request = lambda: setattr(server, "tokens", server.tokens + BURST_BYTES / 3)
    assert f"{status}, over the rate limit" in push(server).stderr
    assert sum(server.totals()) == 900 * MS


@full
def test_a_part_that_never_passes_holds_up_no_other_and_is_not_lost(server):
    write_rotation(3)
    for number in 1, 2:
        write_wide_dump(f"sampler.data.{number:06}", 50, run_id=7, sequence=number)
    server.burst = 100 * KIB
    assert push(server, "--retries", "2", status=1).stderr.count("not sent yet") == 2
    assert server.totals() == [3 * MS] and len(server.request_times) == 3 + 1 + 1
    with start(command(server.url, "--follow", "--retries", "0"), env=WITH_SAMPLER):
        wait_until(lambda: len(server.request_times) > 7)
        server.burst = BURST_BYTES
        wait_until(lambda: len(server.uploads) == 3)
    assert server.totals() == [3 * MS, 50 * MS, 50 * MS]


@full
def test_locks_on_the_heap_share_one_series(server):
    dump = DumpWriter(start=time.time_ns())
    process = dump.process(events="lock")
    app = process.module(compile_program("export/shop.c"))
    heap = [Frame(EXACT, 0, 0x7000_0000 + 64 * i) for i in range(MAX_SERIES + 1)]
    for lock in [*heap, app.frame("stock_lock")]:
        process.sample(app.stack("collect"), MS, "lock", metadata=lock)
    process.end()
    dump.write()
    push(server)
    assert server.label_values("lock") == {"[heap]", "stock_lock"}
    assert server.totals() == [(MAX_SERIES + 2) * MS]
    assert gzip.decompress(export("pprof", "--event", "lock")).count(b" (pid 100)") == len(heap)


@full
def test_only_the_heaviest_labels_get_series_of_their_own(server):
    dump = DumpWriter(start=time.time_ns())
    process = dump.process()
    stack = process.module("/nonexistent/app").stack(0x1000)
    for i in range(MAX_SERIES + 1):
        process.sample(stack, MS if i < 4001 else 2 * MS, tag=f"user {i}")
    process.end()
    dump.write()
    push(server)
    assert server.label_values("tag") == {"[other]", *(f"user {i}" for i in range(4001, 5001))}
    assert sum(server.totals()) == Dump().info()["sampled_cpu_ns"]
    assert "lightest 4001" in sampler("export", "--split", "-o", "part.pprof").stderr


@full
@pytest.mark.parametrize("status", [422, 429])
def test_the_series_limit_is_named_and_not_retried(server, status):
    write_dump()
    server.limit_status, server.max_series = status, 0
    assert "too many series" in push(server, status=1).stderr
    assert len(server.request_times) == 1


@full
@pytest.mark.parametrize(
    "credentials, header",
    [
        ('me:s3"cr\\et', "Basic " + base64.b64encode(b'me:s3"cr\\et').decode()),
        ("s3token", "Bearer s3token"),
    ],
)
def test_credentials_are_sent_but_never_shown(server, credentials, header):
    def note_command_lines():
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                if server.url.encode() in (line := path.read_bytes()):
                    seen.append(line.decode())

    seen = []
    server.on_request = note_command_lines
    write_dump()
    refused = push(server, status=1, env={"SAMPLER_PUSH_CREDENTIALS": credentials})
    assert "401" in refused.stderr and "credentials" in refused.stderr

    server.authorization = header
    Path("key").write_text(credentials + "\n")
    accepted = push(server, "--credentials", "key", env={"SHELLOPTS": "xtrace"})
    assert len(server.uploads) == 1 and any(line.startswith("curl") for line in seen)
    for text in [refused.stderr, accepted.stderr, *seen]:
        assert credentials.split(":")[-1] not in text and header.split()[1] not in text


@full
def test_retries_with_growing_delays(server):
    write_dump()
    server.replies = [500, 503, 408, 429]
    assert "429, over the rate limit" in push(server).stderr
    times = server.request_times
    delays = [after - before for before, after in zip(times, times[1:])]
    assert len(delays) == 4 and len(server.uploads) == 1
    assert all(delay >= least for delay, least in zip(delays, [0.05, 0.1, 0.2, 1]))


def test_retries_after_a_time_out(server):
    write_dump()
    server.replies = [HANG, HANG]
    result = push(server, "--timeout", "0.5", "--retries", "1", status=1)
    assert result.stderr.count("timed out") == 2 and result.stderr.count("retrying") == 1


def test_gives_up_on_a_server_that_is_down():
    write_dump()
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        result = run(command(url, "--retries", "2"), 1, env=WITH_SAMPLER)
    assert result.stderr.count("retrying") == 2 and "not sent" in result.stderr
    assert Path("sampler.data.pushed").read_text() == ""


@pytest.mark.parametrize(
    "status, cause",
    [
        (400, "bad parameters"),
        (403, "may not write"),
        (404, "no Pyroscope"),
        (413, "too large"),
        (422, "could not accept"),
    ],
)
def test_a_refusal_is_named_and_not_retried(server, status, cause):
    write_dump()
    server.replies = [status]
    message = push(server, status=1).stderr
    assert f"HTTP {status}" in message and cause in message and "as planned" in message
    assert len(server.request_times) == 1


@full
def test_a_refused_file_does_not_hold_up_the_others(server):
    write_rotation(2)
    write_dump("sampler.data.000001", age=7200, run_id=7, sequence=1)
    assert "outside the ingestion window" in push(server, status=1).stderr
    assert server.totals() == [2 * MS]


@full
def test_a_restart_neither_skips_nor_resends(server):
    write_rotation(1, 2, 3)
    server.replies = [200, 503]
    push(server, "--retries", "0", status=1)
    write_rotation(4)
    push(server)
    push(server)
    assert server.totals() == [1 * MS, 2 * MS, 3 * MS, 4 * MS]


@full
def test_a_new_run_may_reuse_the_names(server):
    write_rotation(1)
    push(server)
    write_rotation(2)
    for suffix in ("", ".000001", ".000002"):
        os.rename(f"sampler.data{suffix}", f"sampler.data.old{suffix}")
    write_rotation(1, run_id=8)
    push(server)
    assert server.totals() == [1 * MS, 2 * MS, 1 * MS]


@full
def test_a_signal_lets_the_upload_in_flight_finish(server):
    write_rotation(1, 2)
    pushing = []
    server.on_request = lambda: os.killpg(wait_until(lambda: pushing)[0].pid, signal.SIGTERM)
    with start(command(server.url, "--follow"), env=WITH_SAMPLER) as process:
        pushing.append(process)
        assert process.wait(60) == 0
    assert server.totals() == [1 * MS]
    server.on_request = lambda: None
    push(server)
    assert server.totals() == [1 * MS, 2 * MS]


@full
def test_following_waits_for_a_file_without_a_header(server):
    write_rotation(2)
    Path("sampler.data.000001").touch()
    with start(command(server.url, "--follow"), env=WITH_SAMPLER):
        wait_until(lambda: server.uploads)
        write_rotation(1)
        wait_until(lambda: len(server.uploads) == 2)
    assert server.totals() == [2 * MS, 1 * MS]


@full
def test_follows_a_real_rotating_run(server):
    program = [compile_program("export/spin.c")]
    with start(command(server.url, "--follow"), env=WITH_SAMPLER) as pusher:
        with start(program, env=agent_environment(rotate="1s")) as host:
            wait_until(lambda: len(server.uploads) >= 2)
            host.terminate()
            host.wait()
        files = list(Path().glob("sampler.data.0*"))
        noted = Path("sampler.data.pushed")
        wait_until(lambda: sum(" " not in x for x in noted.read_text().splitlines()) == len(files))
        pusher.terminate()
        assert pusher.wait(60) == 0
    assert sum(server.totals()) == Dump().info()["sampled_cpu_ns"]


def test_a_dump_in_progress_is_not_sent(server):
    with start([compile_program("export/spin.c")], env=agent_environment()):
        wait_until(
            lambda: Path("sampler.data").exists() and Path("sampler.data").stat().st_size > 500
        )
        assert "still being written" in push(server, status=1).stderr
    assert server.request_times == []


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["missing.data"], 1, "missing.data: not a file"),
        (["notes.txt"], 1, "notes.txt"),
        (["--label", "a-b=c"], 2, "KEY=VALUE"),
        (["--label", "a=b,c"], 2, "KEY=VALUE"),
        (["--event", "cpus"], 2, "cpu,wall"),
        (["--timeout", "0"], 2, "more than 0"),
        (["--tennant", "x"], 2, "unknown option --tennant"),
        (["--credentials", "me:s3cret"], 1, "takes a file"),
    ],
)
def test_bad_input_is_named(server, arguments, status, message):
    Path("notes.txt").write_text("These are no samples.\n" * 10)
    result = push(server, *arguments, status=status)
    assert message in result.stderr and "s3cret" not in result.stderr
    assert server.request_times == []


def test_credentials_in_the_url_are_refused(server):
    result = run(command(server.url.replace("//", "//me:s3cret@")), 2)
    assert "--credentials" in result.stderr and "s3cret" not in result.stderr
