"""Stands between Dipper and a real broker, so that a test can watch, change or hold back the replies."""

import contextlib
import socket
import struct
import threading

PRODUCE = 0
FETCH = 1
LIST_OFFSETS = 2
METADATA = 3
API_VERSIONS = 18
DESCRIBE_CONFIGS = 32


def read_frame(stream):
    size = stream.read(4)
    return stream.read(struct.unpack(">i", size)[0]) if len(size) == 4 else b""


class Proxy:
    """`change(api, version, reply)` returns the reply to pass on, or None for none. An OSError from it hangs up."""

    def __init__(self, kafka, change=lambda api, version, reply: reply):
        self.kafka = kafka
        self.change = change
        self.requests = []

    def __enter__(self):
        self.listener = socket.create_server(("127.0.0.1", self.kafka.proxy_port))
        threading.Thread(target=self.accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.serve, args=[self.listener.accept()[0]], daemon=True).start()

    def serve(self, client):
        with (
            client,
            socket.create_connection(("127.0.0.1", self.kafka.proxied_port)) as broker,
            contextlib.suppress(OSError),
        ):
            requests, replies = client.makefile("rb"), broker.makefile("rb")
            while request := read_frame(requests):
                api, version = struct.unpack(">hh", request[:4])
                self.requests.append((api, version))
                broker.sendall(struct.pack(">i", len(request)) + request)
                if (reply := self.change(api, version, read_frame(replies))) is not None:
                    client.sendall(struct.pack(">i", len(reply)) + reply)
