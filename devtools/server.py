"""Runs `dipper serve` on loopback."""

import json
import os
import re
import signal
import subprocess
import tempfile
import urllib.request
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from devtools.loopback import free_ports, is_listening, wait_until


def fetch_page(url: str) -> str:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as reply:
        return str(reply.read().decode())


def as_flags(settings: Mapping[str, object]) -> list[str]:
    return [f"--hiveconf={key}={value}" for key, value in settings.items()]


class Server:
    """All its doors are open, except the metastore's. Leaving it checks that SIGTERM ends it cleanly."""

    def __init__(
        self,
        command: Sequence[str | Path],
        settings: Mapping[str, object] | None = None,
        environment: Mapping[str, str] | None = None,
        web_port: int | None = None,
    ) -> None:
        self.port, self.http_port, self.pg_port, self.web_port = free_ports(4)
        self.web_port = web_port or self.web_port
        doors = {"hive.server2.transport.mode": "all", "hive.server2.thrift.http.port": self.http_port}
        self.command = [*command, "serve", f"--port={self.port}", f"--pg-port={self.pg_port}"]
        self.command.append(f"--web-port={self.web_port}")
        for key, value in {**doors, **(settings or {})}.items():
            self.command += ["--hiveconf", f"{key}={value}"]
        self._environment = {**os.environ, "TZ": "UTC", **(environment or {})}

    def __enter__(self) -> Self:
        self._log = tempfile.NamedTemporaryFile(suffix=".log")
        self.process = subprocess.Popen(self.command, stderr=self._log, env=self._environment)
        wait_until(self._is_ready, "the server had started")
        return self

    def __exit__(self, *_: object) -> None:
        self.process.send_signal(signal.SIGTERM)
        try:
            if self.process.wait(90) != 0:
                raise RuntimeError(f"the server ended with status {self.process.returncode}: {self.log()[-5000:]}")
        finally:
            self.process.kill()
            self._log.close()

    def log(self) -> str:
        return Path(self._log.name).read_text()

    def events(self, name: str) -> list[dict[str, Any]]:
        return [event for event in map(json.loads, self.log().split("\n")[:-1]) if event["event"] == name]

    def page(self, path: str) -> str:
        return fetch_page(f"http://127.0.0.1:{self.web_port}{path}")

    def metrics(self) -> dict[str, float]:
        pairs = (line.rsplit(" ", 1) for line in self.page("/metrics").splitlines() if not line.startswith("#"))
        return {name: float(value) for name, value in pairs}

    def peak_bytes(self) -> int:
        """The most resident memory so far."""
        [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())
        return 1024 * int(kilobytes)

    def _is_ready(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"the server did not start: {self.log()}")
        return is_listening(self.port)
