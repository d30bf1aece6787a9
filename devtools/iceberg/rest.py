"""Iceberg's own REST catalog, which keeps its names in memory."""

from collections.abc import Sequence
from pathlib import Path

from devtools.daemon import JAVA, Daemon
from devtools.loopback import free_ports, is_listening
from devtools.toolchain import jars

HERE = Path(__file__).parent


class RestCatalog(Daemon):
    """It asks for no login. New tables go below `warehouse`."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        [self.port] = free_ports(1)
        self.uri = f"http://127.0.0.1:{self.port}"
        self.warehouse = folder / "warehouse"

    def settings(self, name: str = "rest") -> dict[str, str]:
        """What Dipper needs to know it by this name."""
        return {f"iceberg.catalog.{name}.type": "rest", f"iceberg.catalog.{name}.uri": self.uri}

    def command(self) -> Sequence[str | Path]:
        path = f"{jars('iceberg-rest', HERE / 'rest.pom.xml')}/*"
        quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=off"
        return [*JAVA, quiet, "-cp", path, HERE / "RestCatalog.java", str(self.port), f"file://{self.warehouse}"]

    def is_ready(self) -> bool:
        return is_listening(self.port)
