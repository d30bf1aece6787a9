"""A real standalone Spark cluster on loopback, for the tests and the benchmark."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

from devtools.daemon import QUICK_START
from devtools.loopback import free_ports, wait_until
from devtools.server import fetch_page
from devtools.toolchain import python_peers


def spark_home() -> Path:
    return python_peers() / "pyspark"


def descendants(process: int) -> list[int]:
    files = Path(f"/proc/{process}/task").glob("*/children")
    children = [int(child) for file in files for child in file.read_text().split()]
    return [each for child in children for each in (child, *descendants(child))]


class Standalone:
    """A master, and workers numbered from 0 with a core for each application. They have nothing but Java and Spark."""

    def __init__(self, workers: int = 2, applications: int = 1, secret: str | None = None) -> None:
        """With a secret, its processes log in to each other and encrypt what they send."""
        switches = {"spark.authenticate": "true", "spark.network.crypto.enabled": "true"}
        self._security = switches | {"spark.authenticate.secret": secret} if secret else {}
        self.port, self.web_port = free_ports(2)
        self.url = f"spark://127.0.0.1:{self.port}"
        self.workers, self.cores = workers, applications
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        # What an application needs to stay on loopback, and to start with all the workers.
        self.settings = {
            "spark.master": self.url,
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.executor.memory": "1g",
            "spark.executor.cores": "1",
            "spark.cores.max": str(workers),
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.ui.enabled": "false",
            **self._security,
        }
        self.environment = {"SPARK_HOME": str(spark_home()), "SPARK_LOCAL_IP": "127.0.0.1"}

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="dipper-spark-"))
        try:
            self._start("master", "master.Master", "--port", str(self.port), "--webui-port", str(self.web_port))
            wait_until(self.state, "Spark's master had started")
            self.start_workers()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for name in list(self._processes):
            self._kill(name)
        shutil.rmtree(self.folder, ignore_errors=True)

    def settings_with_log(self, folder: Path) -> dict[str, str]:
        """Each application's events go to one file of JSON lines."""
        log = {
            "enabled": "true",
            "dir": str(folder),
            "compress": "false",
            "rolling.enabled": "false",
            "buffer.kb": "1k",
        }
        return self.settings | {f"spark.eventLog.{key}": value for key, value in log.items()}

    def start_workers(self) -> None:
        """Those that are not running."""
        for name in {f"worker{number}" for number in range(self.workers)} - set(self._processes):
            options = ["-c", str(self.cores), "-m", "4g", "--webui-port", "0", "-d", str(self.folder / name)]
            self._start(name, "worker.Worker", *options, self.url)
        wait_until(lambda: self.state().get("aliveworkers") == self.workers, "Spark's workers had started")

    def kill_worker(self, number: int) -> None:
        """Without warning, with its executors and all that they have written."""
        self._kill(f"worker{number}")
        shutil.rmtree(self.folder / f"worker{number}", ignore_errors=True)

    def process_ids(self) -> list[int]:
        return [process.pid for process in self._processes.values()]

    def state(self) -> dict[str, Any]:
        """Empty until the master answers."""
        try:
            return dict(json.loads(fetch_page(f"http://127.0.0.1:{self.web_port}/json/")))
        except (OSError, ValueError):
            return {}

    def _start(self, name: str, program: str, *arguments: str) -> None:
        security = " ".join(f"-D{key}={value}" for key, value in self._security.items())
        environment = self.environment | {
            "AWS_EC2_METADATA_DISABLED": "true",
            "JAVA_HOME": os.environ["JAVA_HOME"],
            "PATH": os.defpath,
            "SPARK_DAEMON_JAVA_OPTS": f"{QUICK_START} -Dspark.master.rest.enabled=false {security}",
            "SPARK_LOCAL_DIRS": str(self.folder / name / "local"),
            "SPARK_SCALA_VERSION": "2.13",
        }
        command = [f"{spark_home()}/bin/spark-class", f"org.apache.spark.deploy.{program}", "--host", "127.0.0.1"]
        with (self.folder / f"{name}.log").open("ab") as log:
            self._processes[name] = subprocess.Popen(
                [*command, *arguments], stdout=log, stderr=log, env=environment, cwd=self.folder, process_group=0
            )

    def _kill(self, name: str) -> None:
        process = self._processes.pop(name)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
