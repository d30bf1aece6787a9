"""Spark with Iceberg's runtime, which needs an earlier PySpark than the other tests, and so a child process."""

import json
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from devtools.daemon import QUICK_START
from devtools.toolchain import artifact, python_packages

PYSPARK = "pyspark==4.1.4"
RUNTIME = "org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0"


class SparkError(Exception):
    """Holds the child's traceback, with Java's."""


class IcebergSpark:
    """Its current catalog is `hadoop`, in `warehouse`. Times are in UTC. One thread may use it at a time."""

    def __init__(self, folder: Path, settings: Mapping[str, str] | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.warehouse = folder / "warehouse"
        self._settings = {
            "spark.master": "local[1]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.extraClassPath": str(artifact(RUNTIME)),
            "spark.driver.extraJavaOptions": f"{QUICK_START} -Dsun.jnu.encoding=UTF-8 -Duser.timezone=UTC",
            # The tests' metastores have no tables for locks, so a commit states the location that it expects.
            "spark.hadoop.iceberg.engine.hive.lock-enabled": "false",
            "spark.local.dir": str(folder),
            "spark.log.level": "ERROR",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.defaultCatalog": "hadoop",
            **self._catalog("hadoop", {"type": "hadoop", "warehouse": f"file:{self.warehouse}"}),
            **(settings or {}),
        }

    def __enter__(self) -> Self:
        packages = python_packages("iceberg-pyspark", PYSPARK)
        environment = {"PYTHONPATH": str(packages), "SPARK_HOME": str(packages / "pyspark"), "TZ": "UTC"}
        environment |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1", "LC_ALL": "C.UTF-8"}
        ours, theirs = os.pipe()
        self._answers = os.fdopen(ours, "rb")
        child = Path(__file__).with_name("spark_child.py")
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", child, str(theirs), json.dumps(self._settings)],
                cwd=self.folder,
                env=os.environ | environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[theirs],
                process_group=0,
            )
        os.close(theirs)
        return self

    def __exit__(self, *_: object) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        self._answers.close()

    def python(self, code: str, **values: object) -> Any:
        """Runs code that sees `spark`, `jvm` and the values, and returns what it leaves in `result`."""
        assert self.process.stdin
        self.process.stdin.write(json.dumps([code, values]).encode() + b"\n")
        self.process.stdin.flush()
        try:
            failure, result = pickle.load(self._answers)
        except EOFError:
            raise SparkError((self.folder / "log").read_text()[-3000:]) from None
        if failure:
            raise SparkError(failure)
        return result

    def sql(self, *statements: str) -> list[tuple[Any, ...]]:
        """The last statement's rows."""
        code = "result = [tuple(row) for row in [spark.sql(text).collect() for text in statements][-1]]"
        return list(self.python(code, statements=statements))

    def add_catalog(self, name: str, properties: Mapping[str, str]) -> None:
        """Such as `{"type": "hive", "uri": "thrift://localhost:9083"}`, or the type `rest`. Use each name once."""
        self.python("for pair in pairs.items(): spark.conf.set(*pair)", pairs=self._catalog(name, properties))

    def rows_at(self, metadata_location: str, query: str = "SELECT * FROM t") -> list[tuple[Any, ...]]:
        """Reads a table by its metadata file, without a catalog. The query calls it `t`."""
        self.python("spark.read.format('iceberg').load(path).createOrReplaceTempView('t')", path=metadata_location)
        try:
            return self.sql(query)
        finally:
            self.python("spark.catalog.dropTempView('t')")

    def metadata_location(self, table: str) -> str:
        return str(self.sql(f"SELECT max_by(file, timestamp) FROM {table}.metadata_log_entries")[0][0])

    @staticmethod
    def _catalog(name: str, properties: Mapping[str, str]) -> dict[str, str]:
        own = {f"spark.sql.catalog.{name}.{key}": value for key, value in properties.items()}
        own[f"spark.sql.catalog.{name}.cache-enabled"] = "false"
        return own | {f"spark.sql.catalog.{name}": "org.apache.iceberg.spark.SparkCatalog"}
