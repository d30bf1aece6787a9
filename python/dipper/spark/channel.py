"""The driver's end of a socket to Dipper. `src/spark/channel.h` is the other end."""

import json
import socket
import struct
from typing import Any

LENGTH = struct.Struct("=Q")


class Refusal(Exception):
    """A message and a hint for the user."""


class Channel:
    """Calls raise OSError once Dipper has closed it."""

    def __init__(self, descriptor: int) -> None:
        self.socket = socket.socket(fileno=descriptor)

    def receive(self) -> bytes:
        return self._read(*LENGTH.unpack(self._read(LENGTH.size)))

    def receive_json(self) -> Any:
        return json.loads(self.receive())

    def send(self, kind: str, body: bytes | None = None, **header: object) -> None:
        frames = [json.dumps({"kind": kind, **header}).encode(), *([] if body is None else [body])]
        self.socket.sendall(b"".join(part for frame in frames for part in (LENGTH.pack(len(frame)), frame)))

    def _read(self, size: int) -> bytes:
        data = self.socket.recv(size, socket.MSG_WAITALL) if size else b""
        if len(data) < size:
            raise ConnectionResetError
        return data
