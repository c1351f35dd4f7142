"""The base of every fake remote service: an HTTP server on a free port of this machine."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

JSON = {"Content-Type": "application/json", "Retry-After": "0"}
EVENTS = {"Content-Type": "text/event-stream"}


class Server(ThreadingHTTPServer):
    """A server that runs from its creation until the end of its `with`."""

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def received(self):
        return self.rfile.read(int(self.headers["Content-Length"] or 0))

    def reply(self, status, headers, body):
        with suppress(OSError):  # the caller may have gone, or been killed
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        return
