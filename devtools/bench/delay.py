"""A proxy that puts a broker far away."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from devtools.broker import Kafka


def relay(source: socket.socket, target: socket.socket, seconds: float) -> None:
    buffer = memoryview(bytearray(1 << 20))
    with suppress(OSError):
        while size := source.recv_into(buffer):
            time.sleep(seconds)
            target.sendall(buffer[:size])
        target.shutdown(socket.SHUT_WR)


@contextmanager
def delayed(kafka: Kafka, seconds: float) -> Iterator[str]:
    """Gives an address at which each request takes that much longer."""

    def accept(listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                client, broker = listener.accept()[0], socket.create_connection(("127.0.0.1", kafka.proxied_port))
                for source, target, delay in (client, broker, seconds), (broker, client, 0):
                    target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=relay, args=(source, target, delay), daemon=True).start()

    with socket.create_server(("127.0.0.1", kafka.proxy_port)) as listener:
        threading.Thread(target=accept, args=[listener], daemon=True).start()
        try:
            yield f"127.0.0.1:{kafka.proxy_port}"
        finally:
            listener.shutdown(socket.SHUT_RDWR)
