"""Iceberg's own sink in a Kafka Connect worker, which the benchmark compares a pipe with."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from devtools.connect.worker import JSON_CONVERTER, Worker
from devtools.daemon import JAVA, QUICK_START
from devtools.toolchain import jars


class IcebergSink(Worker):
    """Copies a topic of JSON to the table in `table`, which a Hadoop catalog holds. `adopt` creates the table."""

    def __init__(self, folder: Path, brokers: str, topic: str, tasks: int) -> None:
        self.table = folder / "warehouse/db/t"
        connector = {
            "connector.class": "org.apache.iceberg.connect.IcebergSinkConnector",
            "tasks.max": str(tasks),
            "topics": topic,
            "key.converter": "org.apache.kafka.connect.converters.ByteArrayConverter",
            "value.converter": JSON_CONVERTER,
            "value.converter.schemas.enable": "false",
            "consumer.override.max.poll.records": "10000",
            "iceberg.tables": "db.t",
            "iceberg.catalog.type": "hadoop",
            "iceberg.catalog.warehouse": f"file:{folder}/warehouse",
            "iceberg.control.commit.interval-ms": "5000",
            "iceberg.control.commit.timeout-ms": "5000",
            "iceberg.kafka.bootstrap.servers": brokers,
        }
        super().__init__(folder, brokers, {folder.name: connector})

    def command(self) -> Sequence[str | Path]:
        libraries = jars("iceberg-connect", Path(__file__).with_name("connect.pom.xml"))
        java = [word for word in JAVA if word not in QUICK_START.split()]
        return [*java, "-Xmx2g", "-cp", f"{libraries}/*", "org.apache.kafka.connect.cli.ConnectStandalone", *self.files]

    def adopt(self, metadata_file: Path) -> None:
        """Makes the first metadata file of a table in `table` the Hadoop catalog's."""
        shutil.copy(metadata_file, self.table / "metadata/v1.metadata.json")
        (self.table / "metadata/version-hint.text").write_text("1")

    def commits(self) -> list[tuple[float, int]]:
        """When each snapshot was made, and how many records the table then had."""
        latest = max(self.table.glob("metadata/v*.metadata.json"), key=lambda path: int(path.name[1:].split(".")[0]))
        snapshots = json.loads(latest.read_text()).get("snapshots", [])
        return [(each["timestamp-ms"] / 1000, int(each["summary"]["total-records"])) for each in snapshots]

    def has_begun(self) -> bool:
        """Whether a task has opened a data file."""
        return self.is_running() and any(self.table.glob("data/**/*.parquet"))

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024
