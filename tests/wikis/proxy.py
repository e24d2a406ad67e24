"""A proxy in front of the test wikis that records requests and injects faults."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

HTML = b"<html><body>Sorry, something went wrong.</body></html>"
CANNED = {
    "429": (429, {"Retry-After": "7"}, HTML),
    "503": (503, {}, HTML),
    "403": (403, {}, HTML),
    "html": (200, {}, HTML),
    "maxlag": (200, {"Retry-After": "3"}, json.dumps({"error": {"code": "maxlag", "info": "lagged"}}).encode()),
    "denied": (200, {}, json.dumps({"error": {"code": "readapidenied", "info": "log in first"}}).encode()),
}


@dataclass
class Request:
    method: str
    path: str
    parameters: dict
    agent: str


class Proxy(ThreadingHTTPServer):
    def __init__(self, upstream_port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream_port = upstream_port
        self.api_url = f"http://127.0.0.1:{self.server_port}/{{lang}}/api.php"
        self.requests = []
        self.fault_for = lambda number: None
        self.list_limit = "max"
        self.hanging, self.finished = threading.Event(), threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        query = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode() or address.query
        request = Request(self.command, address.path, dict(parse_qsl(query)), self.headers["User-Agent"])
        self.server.requests.append(request)
        fault = self.server.fault_for(len(self.server.requests))
        with suppress(ConnectionError):
            if len(self.path) > 8000:
                self._send(414, {}, HTML)
            elif fault in CANNED:
                self._send(*CANNED[fault])
            elif fault == "stall":
                self.server.hanging.set()
                self.server.finished.wait(60)
            elif fault != "drop":
                self._send(*self._forward(request), fault)

    do_POST = do_GET

    def _forward(self, request):
        limited = {
            key: self.server.list_limit if value == "max" else value for key, value in request.parameters.items()
        }
        upstream = HTTPConnection("127.0.0.1", self.server.upstream_port, timeout=60)
        upstream.request(
            "POST", request.path, urlencode(limited), {"Content-Type": "application/x-www-form-urlencoded"}
        )
        with upstream.getresponse() as response:
            return response.status, {}, response.read()

    def _send(self, status, headers, body, fault=None):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        while fault == "trickle" and body and not self.server.finished.is_set():
            self.wfile.write(body[:1])
            body = body[1:]
            time.sleep(0.1)
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def log_message(self, *arguments):
        pass


@contextmanager
def running_proxy(upstream_port):
    with Proxy(upstream_port) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.finished.set()
            proxy.shutdown()
