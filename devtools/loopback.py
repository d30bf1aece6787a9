"""Ports for servers on this machine, and waiting for them."""

import fcntl
import itertools
import os
import socket
import tempfile
import time
from collections.abc import Callable

# Below the ports that the system gives to clients, so that none is taken before its server starts.
_CANDIDATES = itertools.cycle(range(20_000, 32_000))
_CLAIMS = os.open(f"{tempfile.gettempdir()}/dipper-ports-{os.getuid()}", os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)


def _claim(port: int) -> bool:
    """A lock on the port's byte keeps it from other test processes, for as long as this one lives."""
    try:
        fcntl.lockf(_CLAIMS, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
        with socket.socket() as probe:
            probe.bind(("", port))
    except OSError:
        return False
    return True


def free_ports(count: int) -> list[int]:
    return list(itertools.islice(filter(_claim, _CANDIDATES), count))


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.05)
