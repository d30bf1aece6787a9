"""Runs the program as a user would, and reads and writes topics with a plain client."""

import copy
import csv
import io
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import NewPartitions

from devtools.loopback import wait_until
from devtools.server import as_flags
from devtools.toolchain import kafka_jars

CASES = Path(__file__).parents[1] / "cases"
csv.field_size_limit(1 << 30)


def load_cases(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]


@dataclass
class Answer:
    headings: list
    rows: list
    stats: dict

    @property
    def types(self):
        return [column["type"] for column in self.stats["columns"]]


class Dipper:
    def __init__(self, program, home, settings=None, environment=None):
        self.program = program
        self.home = home
        self.settings = settings or {}
        self.environment = environment or {}
        self.flags = []

    def given(self, settings=None, **environment):
        """The same home, with more settings and variables for each run."""
        other = copy.copy(self)
        other.settings, other.environment = self.settings | (settings or {}), self.environment | environment
        return other

    def elsewhere(self):
        """With another home, so it knows only what a metastore says."""
        other = self.given()
        other.home = self.home.with_name("another home")
        return other

    def command(self, *arguments):
        return [self.program, "--home", self.home, *as_flags(self.settings), *self.flags, *arguments]

    def call(self, *arguments, stdin=b"", **environment):
        """Runs the program, and returns the finished process with its output as text."""
        variables = {**os.environ, "TZ": "UTC", **self.environment, **environment}
        done = subprocess.run(self.command(*arguments), input=stdin, capture_output=True, env=variables, timeout=300)
        done.stdout, done.stderr = done.stdout.decode(errors="replace"), done.stderr.decode()
        return done

    def with_fault(self, script, fault, step=0):
        """tests/helpers/faults/faults.cpp says what the faults are."""
        library = Path(self.program).parent / "faults.so"
        return self.call("-e", script, LD_PRELOAD=str(library), FAULT=fault, FAULT_STEP=str(step))

    def copy(self, number):
        return Dipper(self.program, shutil.copytree(self.home, self.home.with_name(f"copy{number}")))

    def start(self, *arguments):
        return subprocess.Popen(
            self.command("--showHeader=false", *arguments),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | self.environment,
        )

    def answers(self, script, *arguments):
        """The result of each statement that has one."""
        done = self.call("--outputformat", "csv", "--stats", *arguments, stdin=script.encode())
        assert done.returncode == 0, "\n".join(line for line in done.stderr.splitlines() if not line.startswith("{"))
        lines = csv.reader(io.StringIO(done.stdout, newline=""))
        stats = [json.loads(line) for line in done.stderr.split("\n") if line.startswith("{")]
        return [
            Answer(next(lines), [next(lines) for _ in range(each["rows"])], each) for each in stats if each["columns"]
        ]

    def answer(self, script, *arguments):
        return self.answers(script, *arguments)[-1]

    def rows(self, script, *arguments):
        return self.answer(script, *arguments).rows

    def value(self, script, *arguments):
        [[only]] = self.rows(script, *arguments)
        return only

    def error(self, script, *arguments):
        """What a script that must fail prints."""
        done = self.call(*arguments, stdin=script.encode())
        assert done.returncode == 1, done
        assert "please report" not in done.stderr, done.stderr
        assert "LINE 1:" not in done.stderr, f"the engine's own query shows in {done.stderr}"
        return done.stderr


def files_in(folder):
    """The relative paths of all the files below a folder, hidden ones too."""
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def numbers(count, alias="numbers"):
    """A subquery whose column `n` counts from 0."""
    return f"(SELECT pos n FROM (SELECT posexplode(split(space({count - 1}), ' '))) p) {alias}"


def producer(kafka, **settings):
    named = {key.replace("_", "."): value for key, value in settings.items()}
    # A new topic's leader can refuse the first batch, which would then follow the second.
    usual = {"max.in.flight": 1, "queue.buffering.max.messages": 1_000_000}
    return Producer({"bootstrap.servers": kafka.servers, **usual, **named})


def send(client, topic, values, **options):
    """Values that are not bytes or None are sent as JSON."""
    failures = []
    for value in values:
        encoded = value if value is None or isinstance(value, bytes) else json.dumps(value)
        client.produce(topic, encoded, on_delivery=lambda error, _: error and failures.append(error), **options)
    assert client.flush(60) == 0
    assert not failures


def consume(kafka, topic, isolation="read_committed"):
    """Every record of a topic, as a plain consumer sees it."""
    settings = {
        "group.id": "reference",
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "fetch.wait.max.ms": 10,
    }
    consumer = Consumer({"bootstrap.servers": kafka.servers, "isolation.level": isolation, **settings})
    unfinished = set(consumer.list_topics(topic, timeout=30).topics[topic].partitions)
    consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in unfinished])
    records = []
    while unfinished:
        record = consumer.poll(60)
        if not record.error():
            records.append(record)
        else:
            assert record.error().code() == KafkaError._PARTITION_EOF
            unfinished.discard(record.partition())
    consumer.close()
    return sorted(records, key=lambda record: (record.partition(), record.offset()))


def delete_head(kafka, topic, partition, end):
    [done] = kafka.admin.delete_records([TopicPartition(topic, partition, end)]).values()
    done.result(60)


def add_partitions(kafka, topic, total):
    kafka.admin.create_partitions([NewPartitions(topic, total)])[topic].result()
    wait_until(lambda: len(kafka.leaders(topic)) == total, "the partitions had leaders")


def recreate(kafka, topic):
    kafka.admin.delete_topics([topic])[topic].result()
    wait_until(lambda: topic not in kafka.admin.list_topics(timeout=30).topics, "the topic was deleted")
    kafka.create_topic(topic)


def java_tool(name, *arguments, stdin=b""):
    command = ["java", "-Dfile.encoding=UTF-8", "-cp", f"{kafka_jars()}/*", name, *arguments]
    subprocess.run(command, input=stdin, check=True, capture_output=True)
