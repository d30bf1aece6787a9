"""A real schema registry on loopback: Apicurio, through its copy of Confluent's API."""

import urllib.request
from collections.abc import Sequence
from pathlib import Path

from devtools.daemon import JAVA, Daemon
from devtools.loopback import free_ports
from devtools.toolchain import registry_jar


class Registry(Daemon):
    """Its schemas vanish when the `with` block ends."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        [self.port] = free_ports(1)
        self.url = f"http://127.0.0.1:{self.port}/apis/ccompat/v6"

    def command(self) -> Sequence[str | Path]:
        return [*JAVA, "-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={self.port}", "-jar", registry_jar()]

    def is_ready(self) -> bool:
        try:
            with urllib.request.urlopen(f"{self.url}/subjects", timeout=10):
                return True
        except OSError:
            return False
