"""A REST API on loopback that is as slow to read as a cloud, and counts its reads."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class SlowApi(ThreadingHTTPServer):
    """Its objects have only an id, which is the end of their path."""

    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Request)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seconds_per_read = 0.0
        self.reads: list[str] = []


class Request(BaseHTTPRequestHandler):
    server: SlowApi

    def do_GET(self) -> None:
        self.server.reads.append(self.path)
        time.sleep(self.server.seconds_per_read)
        self.answer(json.dumps({"id": self.path.rpartition("/")[2]}).encode())

    def do_POST(self) -> None:
        self.answer(self.rfile.read(int(self.headers["Content-Length"])))

    def answer(self, body: bytes) -> None:
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def serving() -> Iterator[SlowApi]:
    with SlowApi() as api:
        threading.Thread(target=api.serve_forever, daemon=True).start()
        try:
            yield api
        finally:
            api.shutdown()
