"""A real schema registry on loopback: Apicurio, through its copy of Confluent's API."""

import subprocess
import tempfile
import urllib.request
from typing import Self

from devtools.loopback import free_ports, wait_until
from devtools.toolchain import registry_jar


class Registry:
    """Its schemas vanish when the `with` block ends."""

    def __init__(self) -> None:
        [self.port] = free_ports(1)
        self.url = f"http://127.0.0.1:{self.port}/apis/ccompat/v6"

    def __enter__(self) -> Self:
        options = ["-XX:+UseSerialGC", "-Xmx512m", "-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={self.port}"]
        self._log = tempfile.TemporaryFile()
        self._process = subprocess.Popen(["java", *options, "-jar", registry_jar()], stdout=self._log, stderr=self._log)
        try:
            wait_until(self._is_ready, "the schema registry had started")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._log.close()

    def _is_ready(self) -> bool:
        if self._process.poll() is not None:
            self._log.seek(0)
            raise RuntimeError(f"the schema registry stopped:\n{self._log.read().decode()[-2000:]}")
        try:
            with urllib.request.urlopen(f"{self.url}/subjects", timeout=10):
                return True
        except OSError:
            return False
