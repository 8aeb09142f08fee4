"""Real servers for remote storage, on the loopback interface."""

import contextlib
import http.client
import http.server
import os
import re
import socket
import subprocess
import sys
import threading
import time

PASSWORD = "s3cr/t@pw"
SPELLED_PASSWORD = "s3cr%2Ft%40pw"


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for held in sockets:
            held.bind(("127.0.0.1", 0))
        return [held.getsockname()[1] for held in sockets]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def maven(folder, *arguments):
    """Runs on the machine's Java, which trusts the certificates that the machine does."""
    paths = [path for path in os.get_exec_path() if not path.startswith(sys.prefix)]
    env = os.environ | {"PATH": os.pathsep.join(paths), "JAVA_HOME": ""}
    subprocess.run(["mvn", "-q", "-B", *arguments], cwd=folder, env=env, check=True)


@contextlib.contextmanager
def running(command, folder, is_ready, variables=None):
    log = folder / "server.log"
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "AWS_EC2_METADATA_DISABLED": "true"}
    env |= variables or {}
    with log.open("w") as out:
        process = subprocess.Popen(command, stdout=out, stderr=out, cwd=folder, env=env)
    try:
        deadline = time.monotonic() + 180
        while not is_ready():
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield
    finally:
        process.kill()
        process.wait()


class Handler(http.server.BaseHTTPRequestHandler):
    """Serves `server.files`. `server.meddle(handler)` may answer a request first."""

    protocol_version = "HTTP/1.1"

    def log_message(self, *arguments):
        pass

    def answer(self, status, body=b"", headers=None, length=None):
        self.send_response(status)
        for name, value in {"Content-Length": length or len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = length is not None
        return True

    def do_GET(self):
        server = self.server
        server.requests.append(self)
        self.range = self.headers["Range"]
        if server.meddle(self):
            return
        body = server.files.get(self.path.split("?")[0])
        if body is None:
            self.answer(404)
        elif not (server.ranges and self.range):
            self.answer(200, body)
        elif not body:
            self.answer(416)
        else:
            first, last = map(int, re.findall(r"\d+", self.range))
            part = body[first : last + 1][: server.longest_range]
            span = f"bytes {first}-{first + len(part) - 1}/{len(body)}"
            self.answer(206, part, {"Content-Range": span, "ETag": f'"{hash(body)}"'})


class Relay(Handler):
    """Passes requests on to `server.behind`, unless `server.meddle(handler)` deals with them."""

    disable_nagle_algorithm = True

    def forward(self):
        with contextlib.closing(http.client.HTTPConnection(self.server.behind)) as connection:
            connection.request(self.command, self.path, self.body, dict(self.headers))
            reply = connection.getresponse()
            headers = {
                name: value for name, value in reply.getheaders() if name != "Transfer-Encoding"
            }
            return reply.status, reply.read(), headers

    def do_GET(self):
        self.server.requests.append((self.command, self.path))
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if not self.server.meddle(self):
            self.answer(*self.forward())

    do_PUT = do_POST = do_HEAD = do_DELETE = do_GET  # noqa: N815


class WebServer(http.server.ThreadingHTTPServer):
    def __init__(self, handler=Handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.files, self.requests, self.ranges, self.longest_range = {}, [], True, None
        self.meddle = lambda request: False
        self.host = f"127.0.0.1:{self.server_port}"

    def handle_error(self, request, client_address):
        """A client may hang up."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
