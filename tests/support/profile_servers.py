"""Loopback stand-ins for Pyroscope and Parca. Each is a function from a request to a status, a body and any headers.

Start one with `with serving(pyroscope) as server`, and pull from `server.url`. A request for a profile keeps what it
was answered with as `request.profile`.
"""

import base64
import gzip
import json
import threading
from contextlib import contextmanager
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

GZIPPED = (Path(__file__).parents[2] / "fixtures/go/cpu.pprof").read_bytes()
PPROF = gzip.decompress(GZIPPED)
NO_SAMPLES = b"\x0a\x04\x08\x01\x10\x02\x32\x00\x32\x03cpu\x32\x0bnanoseconds"
PAGE = b"<!DOCTYPE html><html><title>Sign in</title><script>noise()</script></html>"

CPU = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
"""The CPU type of `pyroscope`."""
DELTA = "parca_agent:samples:count:cpu:nanoseconds:delta"
"""The CPU type of `parca`."""
IN_USE = "memory:inuse_space:bytes:space:bytes"
"""A type of snapshots, which both servers answer with the same samples as for CPU."""

_NANOSECONDS_PER_MILLISECOND = 1_000_000
_TIME_NANOS_TAG = b"\x48"
_DURATION_NANOS_TAG = b"\x50"
_PYROSCOPE_LONGEST_MILLISECONDS = 24 * 3600_000
_PARCA_DAYS_THAT_FIT = 7


def pyroscope(request):
    """As Pyroscope's SelectMergeProfile does, it sets the time to the range's END, and the duration to its length."""
    method = request.path.partition("/querier.v1.QuerierService/")[2]
    if (request.method, method, request.headers["Content-Type"]) == ("POST", "ProfileTypes", "application/json"):
        return 200, json.dumps({"profileTypes": [{"ID": CPU, "name": "process_cpu"}]}).encode()
    if (request.method, method, request.headers["Content-Type"]) != ("POST", "SelectMergeProfile", "application/proto"):
        return 404, b"404 page not found"
    request.fields = {field.field_number: field.data for field in UnknownFieldSet(Empty.FromString(request.body))}
    start = request.fields[3]
    end = request.fields[4]
    if end - start > _PYROSCOPE_LONGEST_MILLISECONDS:
        return 400, b'{"code": "invalid_argument", "message": "the query time range exceeds the limit"}'
    if request.fields[1].decode() not in (CPU, IN_USE):
        return 200, b""
    request.profile = _with_time(end * _NANOSECONDS_PER_MILLISECOND, (end - start) * _NANOSECONDS_PER_MILLISECOND)
    return 200, request.profile


def parca(request):
    """As Parca does, it takes a time in nanoseconds for milliseconds, so that the profile's time overflows.

    The profile of more than a week stands for one that is over the 4 MiB that Parca's REST gateway accepts.
    """
    if request.path == "/api/profiles/types":
        keys = ("name", "sampleType", "sampleUnit", "periodType", "periodUnit")
        return 200, json.dumps({"types": [dict(zip(keys, DELTA.split(":"), strict=False), delta=True)]}).encode()
    if request.path != "/api/profiles/query":
        return 200, PAGE
    if not request.query["merge.query"].endswith("}"):
        return 400, b'{"code": 3, "message": "failed to parse query", "details": []}'
    start = datetime.fromisoformat(request.query["merge.start"])
    end = datetime.fromisoformat(request.query["merge.end"])
    if (end - start).days > _PARCA_DAYS_THAT_FIT:
        message = "grpc: received message larger than max (5242880 vs. 4194304)"
        return 429, json.dumps({"code": 8, "message": message, "details": []}).encode()
    if request.query["merge.query"].startswith((DELTA, IN_USE)):
        nanoseconds = round(start.timestamp() * 1000) * _NANOSECONDS_PER_MILLISECOND
        request.profile = gzip.compress(_with_time(nanoseconds * _NANOSECONDS_PER_MILLISECOND, 0))
    else:
        request.profile = gzip.compress(NO_SAMPLES)
    return 200, json.dumps({"pprof": base64.b64encode(request.profile).decode(), "total": "0"}).encode()


class RunningServer(NamedTuple):
    url: str
    requests: list


@contextmanager
def serving(answer):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            query = dict(parse_qsl(url.query))
            request = SimpleNamespace(method=self.command, path=url.path, query=query, headers=self.headers, body=body)
            requests.append(request)
            status, body, *headers = answer(request)
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.writelines([body] if isinstance(body, bytes) else body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # a client that gives up breaks the pipe
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    try:
        yield RunningServer(f"http://127.0.0.1:{server.server_port}", requests)
    finally:
        server.shutdown()
        server.server_close()


def _with_time(time_nanos, duration_nanos):
    """In protobuf, the last value of a field counts."""
    return PPROF + _TIME_NANOS_TAG + _int64(time_nanos) + _DURATION_NANOS_TAG + _int64(duration_nanos)


def _int64(number):
    """A varint of the number's lowest 64 bits, which is how Go's arithmetic overflows."""
    number %= 1 << 64
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])
