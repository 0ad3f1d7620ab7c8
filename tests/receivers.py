"""Small HTTP servers on loopback, to stand at the other end of the client and of webhooks."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from acumark.client import ClientError
from acumark.client.archive import Archive


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        with suppress(ConnectionError):
            self.server.respond(self)

    do_GET = do_POST

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_arguments):
        pass


@contextmanager
def listening(respond=lambda request: request.answer(204), tls=None):
    """Has `url`, the `requests` so far, and `respond`, which can be replaced."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.respond, server.requests = respond, []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class HeldArchive(Archive):
    """An export for `pull`, whose server is a string of bytes."""

    def __init__(self, data):
        self.data, self.size, self.received = data, len(data), 0

    def measure(self):
        return self.size

    def _fetch(self, spans):
        if any(not 0 <= start <= end <= self.size for start, end in spans):
            raise ClientError("The spans must be in order.")
        yield from (self.data[start:end] for start, end in spans)
