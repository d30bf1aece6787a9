"""A real Kafka cluster on loopback, for the tests, the demo and the benchmark."""

import base64
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from devtools.loopback import free_ports, wait_until
from devtools.toolchain import kafka_jars

HANDLER = "org.apache.hadoop.hive.kafka.KafkaStorageHandler"


class Kafka:
    """Brokers numbered from 0, whose data vanishes when the `with` block ends. Broker 0 is also the controller.

    It has a second listener on `proxied_port`, which advertises `proxy_port`, so that a proxy can stand in between.
    """

    def __init__(self, brokers: int = 1, port: int | None = None, settings: Mapping[str, str] | None = None) -> None:
        self.controller_port, self.proxied_port, self.proxy_port, *self.ports = free_ports(brokers + 3)
        self.ports[0] = port or self.ports[0]
        self.servers = ",".join(f"127.0.0.1:{each}" for each in self.ports)
        self.settings = dict(settings or {})
        # Broker 0's further listeners, each with its protocol and its port on localhost.
        self.listeners: dict[str, tuple[str, int]] = {}
        self.java_options: list[str] = []
        # What `keep_data` left, to begin with.
        self.earlier_data: Path | None = None
        self._processes: dict[int, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        self._folder = Path(tempfile.mkdtemp(prefix="dipper-kafka-"))
        try:
            cluster_id = base64.urlsafe_b64encode(b"\0" + uuid.uuid4().bytes[1:]).decode().rstrip("=")
            for node in range(len(self.ports)):
                self._format(node, cluster_id)
                self.start(node)
            self.admin = AdminClient({"bootstrap.servers": self.servers, "log_level": 0})
            wait_until(self._is_ready, "the brokers had started")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for node in list(self._processes):
            self.stop(node)
        shutil.rmtree(self._folder)

    def start(self, node: int) -> None:
        with (self._folder / f"{node}.log").open("ab") as log:
            command = self._java("-Xmx1g", *self.java_options, "kafka.Kafka", self._config(node))
            self._processes[node] = subprocess.Popen(command, stdout=log, stderr=log)

    def restart(self, node: int) -> None:
        self.stop(node)
        self.start(node)
        wait_until(self._is_ready, "the broker had started again")

    def log(self, node: int) -> str:
        return (self._folder / f"{node}.log").read_text()

    def stop(self, node: int) -> None:
        """Kills a broker without warning."""
        process = self._processes.pop(node)
        process.kill()
        process.wait()

    def keep_data(self, folder: Path) -> None:
        """Stops a lone broker cleanly, and copies its topics."""
        self._processes[0].terminate()
        self._processes.pop(0).wait()
        shutil.copytree(self._folder / "0", folder)

    def create_topic(
        self, name: str, partitions: int = 1, config: Mapping[str, str] | None = None, replicas: list[int] | None = None
    ) -> None:
        """Returns once every partition has a leader. The first of `replicas` leads."""
        placement = [replicas or [0]] * partitions
        topic = NewTopic(name, partitions, replica_assignment=placement, config=dict(config or {}))
        self.admin.create_topics([topic])[name].result()
        wait_until(lambda: len(self.leaders(name)) == partitions, f"{name} had leaders")

    def leaders(self, topic: str) -> list[int]:
        partitions = self.admin.list_topics(topic, timeout=30).topics[topic].partitions
        return [partition.leader for partition in partitions.values() if partition.leader >= 0]

    def table(
        self, name: str, columns: str, topic: str | None = None, properties: Mapping[str, str] | None = None
    ) -> str:
        """The statement that declares a table over a topic."""
        entries = {"kafka.topic": topic or name, "kafka.bootstrap.servers": self.servers, **(properties or {})}
        listed = ", ".join(f"{key!r}={value!r}" for key, value in entries.items())
        column_list = f" ({columns})" if columns else ""
        return f"CREATE EXTERNAL TABLE {name}{column_list}\nSTORED BY '{HANDLER}'\nTBLPROPERTIES ({listed})"

    def _config(self, node: int) -> str:
        return str(self._folder / f"{node}.properties")

    @staticmethod
    def _java(*arguments: str) -> list[str]:
        return ["java", "-XX:+UseSerialGC", "-cp", f"{kafka_jars()}/*", *arguments]

    def _format(self, node: int, cluster_id: str) -> None:
        listener = f"PLAINTEXT://127.0.0.1:{self.ports[node]}"
        controller = f"127.0.0.1:{self.controller_port}"
        proxied = "PROXIED://127.0.0.1:{}".format
        further = self.listeners.items()
        bound = "".join(f",{name}://127.0.0.1:{port}" for name, (_, port) in further)
        advertised = "".join(f",{name}://localhost:{port}" for name, (_, port) in further)
        protocols = "".join(f",{name}:{protocol}" for name, (protocol, _) in further)
        settings = {
            "node.id": node,
            "process.roles": "broker,controller" if node == 0 else "broker",
            "listeners": f"{listener},{proxied(self.proxied_port)},CONTROLLER://{controller}{bound}"
            if node == 0
            else listener,
            "advertised.listeners": f"{listener},{proxied(self.proxy_port)}{advertised}" if node == 0 else listener,
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"0@{controller}",
            "listener.security.protocol.map": f"PLAINTEXT:PLAINTEXT,PROXIED:PLAINTEXT,CONTROLLER:PLAINTEXT{protocols}",
            "log.dirs": self._folder / str(node),
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "log.retention.ms": -1,  # Made-up records can be stamped long ago.
            **self.settings,
        }
        Path(self._config(node)).write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        if self.earlier_data:
            shutil.copytree(self.earlier_data, self._folder / str(node))
            return
        command = self._java("kafka.tools.StorageTool", "format", "-t", cluster_id, "-c", self._config(node))
        subprocess.run(command, check=True, capture_output=True)

    def _is_ready(self) -> bool:
        for node, process in self._processes.items():
            if process.poll() is not None:
                raise RuntimeError(f"broker {node} stopped:\n{self.log(node)[-2000:]}")
        try:
            return len(self.admin.list_topics(timeout=0.5).brokers) == len(self.ports)
        except KafkaException:
            return False
