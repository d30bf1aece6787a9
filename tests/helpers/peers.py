"""The other programs that read and write tables' folders."""

import contextlib
import importlib
import os
import sys

from devtools.toolchain import python_packages, python_peers

# pyarrow looks for NumPy only when it is first imported.
sys.path += map(str, [python_peers(), python_packages("frames", "pandas==3.*", "polars==2.*")])
pa, pq, ds = map(importlib.import_module, ["pyarrow", "pyarrow.parquet", "pyarrow.dataset"])


def write_parquet(path, columns, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, **options)
    return path


def read_folder(folder):
    """The rows that pyarrow finds, as tuples with the partition keys last."""
    if not folder.exists():
        return []
    return [tuple(row.values()) for row in ds.dataset(folder, partitioning="hive").to_table().to_pylist()]


@contextlib.contextmanager
def spark_session(folder, more=None):
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    builder = importlib.import_module("pyspark.sql").SparkSession.builder.master("local[1]")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -Dsun.jnu.encoding=UTF-8 -Duser.timezone=UTC",
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.sql.catalogImplementation": "in-memory",  # The process's JVM remembers its first session's settings.
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.local.dir": str(folder),
    }
    os.environ["LC_ALL"] = "C.UTF-8"  # Java takes the encoding of file names from it.
    with builder.config(map=settings | (more or {})).getOrCreate() as session:
        yield session
