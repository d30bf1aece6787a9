"""The commands that run other programs, each with as many threads as Dipper gets."""

import os
import platform
import shlex
import shutil
import sys
from pathlib import Path

from devtools.bench.timing import Command
from devtools.bench.workload import AGGREGATE, THREADS, Bench
from devtools.conda import environment
from devtools.spark import spark_home
from devtools.toolchain import debian_package, jars

HERE = Path(__file__).parent


def kcat() -> str:
    """The start of a shell's command."""
    root = Path("/") if shutil.which("kcat") else debian_package("kcat")
    libraries = root / f"usr/lib/{platform.machine()}-linux-gnu"
    return shutil.which("kcat") or shlex.join(["env", f"LD_LIBRARY_PATH={libraries}", str(root / "usr/bin/kcat")])


def duckdb_shell() -> Command:
    return [environment("duckdb", HERE / "environment.yml") / "bin/duckdb", "-noheader", "-list", "-separator", "\t"]


def duckdb(sql: str) -> Command:
    return [*duckdb_shell(), "-c", f"SET threads={THREADS}; {sql}"]


def spark_connector() -> str:
    return ",".join(map(str, jars("spark-kafka", HERE / "pom.xml").glob("*.jar")))


def spark_submit(bench: Bench, script: str, *arguments: str | Path) -> Command:
    """The script gets the brokers and the workload's topic before its own arguments."""
    settings = {
        "driver.host": "127.0.0.1",
        "driver.memory": "4g",
        "jars": spark_connector(),
        "local.dir": bench.folder,
        "log.level": "ERROR",
        "master": f"local[{THREADS}]",
        "sql.shuffle.partitions": THREADS,
        "ui.enabled": "false",
        "ui.showConsoleProgress": "false",
    }
    options = [word for key, value in settings.items() for word in ("--conf", f"spark.{key}={value}")]
    home = spark_home()
    os.environ |= {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    return [home / "bin/spark-submit", *options, HERE / script, bench.kafka.servers, bench.events, *arguments]


def aggregates(bench: Bench) -> dict[str, Command]:
    """Each gives the rows of AGGREGATE, and decodes only its two fields."""
    query = AGGREGATE.format("events")
    tuning = "-X fetch.wait.max.ms=5 -X queued.min.messages=1000000"
    consumer = f"{kcat()} -b {bench.kafka.servers} -C -t {bench.events} -e -q {tuning}"
    lines = "read_json('/dev/stdin', format = 'newline_delimited', columns = {country: 'VARCHAR', added: 'INT'})"
    flink = ["java", "-Xmx4g", "-XX:+UseParallelGC", f"-Djava.io.tmpdir={bench.folder}"]
    flink += ["-cp", f"{jars('flink', HERE / 'flink/pom.xml')}/*", str(HERE / "flink/Aggregate.java")]
    return {
        "Spark SQL 4.3.0": spark_submit(bench, "spark_query.py", query),
        "Flink SQL 2.2.0": [*flink, bench.kafka.servers, bench.events, query, str(THREADS)],
        "kcat | duckdb": ["sh", "-c", f"{consumer} | {shlex.join(map(str, duckdb(AGGREGATE.format(lines))))}"],
    }
