"""Proxies on loopback that count what passes, and can spoil it."""

import contextlib
import http.client
import socket
import struct
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import urlsplit


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: tuple[tuple[str, str], ...] = ()
    # Whether the connection closes half way through the body.
    is_cut: bool = False
    # For how many seconds the body is preceded by a space every second and a half, as S3 keeps a connection alive.
    drip_seconds: float = 0


@dataclass
class Request:
    method: str
    url: str
    headers: dict[str, str]
    body: bytes

    def send(self) -> Reply:
        url = urlsplit(self.url)
        assert url.hostname in ("127.0.0.1", "localhost")
        with contextlib.closing(http.client.HTTPConnection(url.netloc, timeout=120)) as connection:
            connection.request(self.method, self.url.split(url.netloc, 1)[1], self.body, self.headers)
            reply = connection.getresponse()
            return Reply(reply.status, reply.read(), tuple(reply.getheaders()))


class HttpProxy:
    """A program uses it when it has `environment`. `answer` gives each request's reply, or None to hang up."""

    def __init__(self, answer: Callable[[Request], Reply | None] = Request.send) -> None:
        self.requests: list[str] = []
        self.sizes: list[int] = []
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def relay(self) -> None:
                size = int(self.headers.get("Content-Length", 0))
                body = self.rfile.read(size)
                headers = {key: value for key, value in self.headers.items() if key != "Expect"}
                proxy.requests.append(f"{self.command} {self.path}")
                reply = answer(Request(self.command, self.path, headers, body)) if len(body) == size else None
                self.close_connection = reply is None or reply.is_cut
                if reply is None:
                    return
                self.send_response_only(reply.status)
                spaces = int(reply.drip_seconds / 1.5)
                length = {} if self.command == "HEAD" else {"Content-Length": str(spaces + len(reply.body))}
                for key, value in (dict(reply.headers) | length).items():
                    if key.lower() not in ("connection", "transfer-encoding"):
                        self.send_header(key, value)
                proxy.sizes.append(len(reply.body))
                self.end_headers()
                for _ in range(spaces):
                    time.sleep(1.5)
                    self.wfile.write(b" ")
                self.wfile.write(reply.body[: len(reply.body) // 2] if reply.is_cut else reply.body)

            def handle(self) -> None:
                with contextlib.suppress(ConnectionError):
                    super().handle()

            do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(100)
        self.environment = {
            "http_proxy": f"http://127.0.0.1:{self._server.server_port}",
            "no_proxy": "",
            "NO_PROXY": "",
        }

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()


class ThriftProxy:
    """Stands before a metastore. `allows` sees each call's name, and hangs up before it by returning False."""

    def __init__(self, port: int, allows: Callable[[str], bool] = lambda _: True) -> None:
        self.calls: list[str] = []
        self.bytes_answered = 0
        self._port, self._allows = port, allows
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.uri = f"thrift://127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, server = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._port))
                threading.Thread(target=self._pass_calls, args=[client, server], daemon=True).start()
                threading.Thread(target=self._pass_replies, args=[client, server], daemon=True).start()

    def _pass_calls(self, client: socket.socket, server: socket.socket) -> None:
        with client, server, contextlib.suppress(OSError):
            while chunk := client.recv(1 << 20):
                if chunk.startswith(b"\x80\x01\x00\x01"):
                    self.calls.append(chunk[8 : 8 + struct.unpack(">i", chunk[4:8])[0]].decode())
                    if not self._allows(self.calls[-1]):
                        break
                server.sendall(chunk)
            server.shutdown(socket.SHUT_RDWR)

    def _pass_replies(self, client: socket.socket, server: socket.socket) -> None:
        with contextlib.suppress(OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while chunk := server.recv(1 << 20):
                self.bytes_answered += len(chunk)
                client.sendall(chunk)
