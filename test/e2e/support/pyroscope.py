"""A stand-in for Pyroscope's ingest endpoint, on loopback, with its default limits."""

import contextlib
import datetime
import gzip
import re
import tempfile
import threading
import time
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from pprof_reader import read_raw

MAX_BYTES, MAX_SAMPLES, MAX_LABELS = 4 << 20, 16000, 30
RATE_BYTES, BURST_BYTES, MAX_SERIES = 4 << 20, 2 << 20, 5000
MAX_AGE, MAX_AHEAD = 3600, 600
NUMERIC_LABELS = {"pid", "tid", "bytes"}
HANG = "hang"

Upload = namedtuple("Upload", "service labels series total tenant")


class Refusal(Exception):
    pass


def require(condition, status, message):
    if not condition:
        raise Refusal(status, message)


def series_of(types):
    names = [each.split("/")[0] for each in types]
    if "wall" in names:
        return "wall"
    for name in names:
        if name == "samples" or "cpu" in name:
            return "process_cpu"
        if name.startswith(("alloc_", "inuse_")):
            return "memory"
        if name in ("contentions", "delay"):
            return "mutex"
    raise Refusal(422, "unknown sample types")


def plain_size(body):
    return len(gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body)


def decode(body):
    require(plain_size(body) <= MAX_BYTES, 413, "profile size limit exceeded")
    with tempfile.NamedTemporaryFile() as file:
        file.write(body)
        file.flush()
        profile = read_raw(file.name)
    require(profile, 422, "not a pprof profile")
    require(len(profile.samples) <= MAX_SAMPLES, 422, "sample count limit exceeded")
    taken = datetime.datetime.fromisoformat(profile.header["Time"][:19] + "+00:00").timestamp()
    require(-MAX_AHEAD <= time.time() - taken <= MAX_AGE, 400, "outside the ingestion window")
    return profile


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.request_times.append(time.monotonic())
        self.server.on_request()
        planned = self.server.replies.pop(0) if self.server.replies else 200
        if planned == HANG:
            self.rfile.read()
            return
        try:
            require(planned == 200, planned, "as planned")
            self.server.uploads.append(self.ingest(body))
            status, message = 200, ""
        except Refusal as refusal:
            status, message = refusal.args
        self.send_response(status)
        if status == 429:
            self.send_header("Retry-After", "1")
        self.send_header("Content-Length", str(len(message)))
        self.end_headers()
        self.wfile.write(message.encode())

    def ingest(self, body):
        url = urlsplit(self.path)
        query = {key: values[0] for key, values in parse_qs(url.query).items()}
        require(url.path in ("/ingest", "/pyroscope/ingest"), 404, "page not found")
        authorization, tenant = self.headers["Authorization"], self.headers["X-Scope-OrgID"]
        require(authorization == self.server.authorization, 401, f"rejected {authorization}")
        require(tenant or not self.server.is_multi_tenant, 401, "no org id")
        name = re.fullmatch(r"([\w.-]+)(?:\{(.*)\})?", query.get("name", ""))
        require(name, 400, "bad name")
        require(query.get("format") == "pprof", 422, "not folded text")
        labels = dict(pair.split("=") for pair in (name[2] or "").split(",") if pair)
        self.server.spend(plain_size(body) + len(query["name"]))
        profile = decode(body)
        for keys in {frozenset({*labels, *s.labels} - NUMERIC_LABELS) for s in profile.samples}:
            require(len(keys) < MAX_LABELS, 400, "too many labels")
            require(all(re.fullmatch(r"\w+", key, re.A) for key in keys), 400, "bad label name")
        common = {"service_name": name[1], "__name__": series_of(profile.types)}
        self.server.add_series({**sample.labels, **labels, **common} for sample in profile.samples)
        total = sum(sample.values[-1] for sample in profile.samples)
        return Upload(name[1], labels, series_of(profile.types), total, tenant)

    def log_message(self, *_):
        pass


class Pyroscope(ThreadingHTTPServer):
    """`replies` are the statuses, or HANG, for the next requests; `uploads` those accepted.

    `limit_status` answers a request over the rate or the series limit: 422 up to v2.1, then 429.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.request_times, self.uploads = [], [], []
        self.authorization, self.is_multi_tenant = None, False
        self.on_request = lambda: None
        self.rate, self.burst, self.max_series = RATE_BYTES, BURST_BYTES, MAX_SERIES
        self.limit_status, self.series = 429, set()
        self.tokens, self.filled_at = BURST_BYTES, time.monotonic()

    def spend(self, size):
        """A token bucket of uncompressed bytes. What is larger than the bucket never passes."""
        now = time.monotonic()
        self.tokens = min(self.burst, self.tokens + self.rate * (now - self.filled_at))
        self.filled_at = now
        message = f"push rate limit ({self.rate} B) exceeded while adding {size} B"
        require(size <= self.tokens, self.limit_status, f"resource_exhausted: {message}")
        self.tokens -= size

    def add_series(self, label_sets):
        series = self.series | {
            frozenset(pair for pair in labels.items() if pair[0] not in NUMERIC_LABELS)
            for labels in label_sets
        }
        message = f"Maximum active series limit exceeded ({len(series)}/{self.max_series})"
        require(len(series) <= self.max_series, self.limit_status, f"resource_exhausted: {message}")
        self.series = series

    def label_values(self, key):
        return {dict(labels).get(key) for labels in self.series}

    def totals(self):
        return [upload.total for upload in self.uploads]


@contextlib.contextmanager
def serving():
    with Pyroscope() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
