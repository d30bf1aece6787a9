"""Finds Spark, and starts an application whose workers are sent all that they need."""

from __future__ import annotations

import importlib.util
import os
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import dipper
from dipper.spark.channel import Refusal

if TYPE_CHECKING:
    from pyspark import SparkContext

UNPACKED = "dipper-worker"
SECRET = re.compile(r"secret|password|token|credential|jaas|key|://[^/]*@", re.IGNORECASE)
# These give way to the user's settings and to spark-defaults.conf.
DEFAULTS = {
    "spark.app.name": "Dipper",
    "spark.log.level": "WARN",
    "spark.python.task.killTimeout": "500ms",
    "spark.python.unix.domain.socket.enabled": "true",
    "spark.redaction.regex": "(?i)secret|password|token|credential|jaas|access[.]?key",
    "spark.scheduler.mode": "FAIR",
    "spark.shuffle.compress": "false",
}


def _installed_pyspark() -> str | None:
    """This Python's, or that of the one on the path."""
    if (found := importlib.util.find_spec("pyspark")) and found.origin:
        return os.path.dirname(found.origin)
    if python := shutil.which("python3"):
        asking = "import importlib.util as u; print(u.find_spec('pyspark').submodule_search_locations[0])"
        return subprocess.run([python, "-P", "-c", asking], capture_output=True, text=True).stdout.strip()
    return None


def _find_spark() -> Path:
    home = os.environ.get("SPARK_HOME") or _installed_pyspark()
    hint = "set SPARK_HOME to Spark's folder, or run pip install pyspark"
    if not home:
        raise Refusal("hive.execution.engine is spark, but no Spark was found", hint)
    if not Path(home, "bin/spark-submit").exists():
        raise Refusal(f"{home} is not Spark's folder: it has no bin/spark-submit", hint)
    java = os.path.join(os.environ["JAVA_HOME"], "bin/java") if os.environ.get("JAVA_HOME") else "java"
    if not shutil.which(java):
        raise Refusal(f"Spark needs Java, and there is no {java}", "install Java 17 or later, and set JAVA_HOME")
    os.environ["SPARK_HOME"] = home
    sys.path[:0] = map(str, Path(home, "python/lib").glob("*.zip"))
    return Path(home)


def _default_master(home: Path) -> str:
    defaults = Path(os.environ.get("SPARK_CONF_DIR", home / "conf"), "spark-defaults.conf")
    text = defaults.read_text("utf-8-sig", "replace") if defaults.exists() else ""
    return str(["local[*]", *re.findall(r"^\s*spark\.master[\s=:]+(\S+)", text, re.MULTILINE)][-1])


@dataclass
class Launch:
    version: str
    settings: dict[str, str]
    patience: float
    log: str
    folder: tempfile.TemporaryDirectory[str] = field(default_factory=lambda: tempfile.TemporaryDirectory("", "dipper-"))

    @property
    def master(self) -> str:
        return self.settings.get("spark.master", "").strip()

    def start(self) -> SparkContext:
        if self.version != dipper.__version__:
            raise Refusal(
                f"this is Dipper {self.version}, but {sys.executable} has the package dipper {dipper.__version__}",
                "install the same version there, or unset spark.pyspark.driver.python",
            )
        self.settings.setdefault("spark.master", _default_master(_find_spark()))
        self._check_master()
        from pyspark import SparkConf, SparkContext
        from pyspark.java_gateway import launch_gateway

        settings = {"spark.ui.showConsoleProgress": "false", **self.settings, "spark.master": self.master}
        settings |= self._for_workers()
        # Some settings must be known before the JVM starts, which puts them on its command line.
        shown = [(key, value) for key, value in settings.items() if not SECRET.search(f"{key}={value}")]
        gateway = launch_gateway(SparkConf(loadDefaults=False).setAll(shown))
        conf = SparkConf(_jvm=gateway.jvm).setAll(list(settings.items()))
        for key, value in DEFAULTS.items():
            conf.setIfMissing(key, value)
        return SparkContext(conf=conf, gateway=gateway)

    def no_answer(self) -> Refusal:
        return Refusal(
            f"Spark did not start on {self.master} within {self.patience:g} s",
            f"check spark.master, or raise dipper.spark.timeout.ms; {self.log} has Spark's own account",
        )

    def no_executor(self) -> Refusal:
        return Refusal(
            f"{self.master} has given no executor for {self.patience:g} s",
            "check that a worker has free cores, has spark.executor.memory free, and can reach spark.driver.host; "
            "or raise dipper.spark.timeout.ms",
        )

    def explain(self, failure: Exception) -> tuple[str, str]:
        cause = getattr(failure, "java_exception", None)
        lines = str(failure if cause is None else cause.toString()).splitlines()
        causes = [line for line in lines[1:] if re.match(r"\w+(Error|Exception)\b", line)]
        message = " ".join([*lines[:1], *causes[-1:]])
        return f"Spark failed: {message}", f"check spark.master and the other spark.* settings; {self.log} has the rest"

    def _check_master(self) -> None:
        """Spark itself tries a closed port for a minute."""
        if not self.master.startswith(("local", "spark://", "yarn", "k8s://")):
            raise Refusal(
                f"Spark has no master {self.master}", "SET spark.master to local[*], spark://, yarn or k8s://"
            )
        if not self.master.startswith("spark://"):
            return
        for address in self.master.removeprefix("spark://").split(","):
            try:
                place = urlsplit(f"//{address}")
                if place.port is None:
                    raise ValueError("it has no port")
                socket.create_connection((place.hostname, place.port), self.patience / 4).close()
            except (OSError, ValueError) as failure:
                cause = getattr(failure, "strerror", None) or failure
            else:
                return
        raise Refusal(
            f"cannot reach Spark's master at {self.master}: {cause}",
            "SET spark.master to a running one, as spark://HOST:7077, or to local[*]",
        )

    def _for_workers(self) -> dict[str, str]:
        os.environ["PYSPARK_PYTHON"] = self.settings.get("spark.pyspark.python", sys.executable)
        if "spark.pyspark.python" in self.settings or self.master.startswith("local"):
            return {}
        if Path(sys.prefix).match("lib/dipper/worker"):
            os.environ["PYSPARK_PYTHON"] = f"./{UNPACKED}/bin/python3"
            parts, added = list(Path(sys.prefix).iterdir()), {}
        else:
            # An installed package has no Python of its own, so the workers need one at this one's path.
            parts, added = [Path(dipper.__file__).parent], {"spark.executorEnv.PYTHONPATH": UNPACKED}
        # Spark keeps files' modes only in a gzipped archive, and compressing would take longer than sending.
        archive = Path(self.folder.name, f"{UNPACKED}.tar.gz")
        with tarfile.open(archive, "w:gz", compresslevel=0) as tar:
            for part in parts:
                tar.add(part, part.name)
        archives = filter(None, [self.settings.get("spark.archives"), f"{archive.as_uri()}#{UNPACKED}"])
        return added | {"spark.archives": ",".join(archives)}
