"""What the tests of kills share, wherever the tables lie."""

import itertools
import json
import random
import signal
import threading
import time

from devtools.loopback import wait_until
from tests.helpers.harness import producer

TABLES = """CREATE TABLE t (n INT) PARTITIONED BY (k INT); CREATE TABLE u (n INT);
            INSERT INTO t VALUES (1, 1), (2, 2); INSERT INTO u VALUES (1)"""
OLD = {"t": [(1, 1), (2, 2)], "u": [(1,)]}
CHANGES = {
    "insert": ("INSERT INTO t VALUES (3, 2), (4, 3)", {"t": [(1, 1), (2, 2), (3, 2), (4, 3)]}),
    "overwrite": ("INSERT OVERWRITE TABLE t VALUES (3, 2), (4, 3)", {"t": [(1, 1), (3, 2), (4, 3)]}),
    "merge": (
        """MERGE INTO t USING (VALUES (1), (2), (3)) s (n) ON t.n = s.n WHEN MATCHED AND k = 1 THEN DELETE
           WHEN MATCHED THEN UPDATE SET n = 20 WHEN NOT MATCHED THEN INSERT VALUES (n, n)""",
        {"t": [(3, 3), (20, 2)]},
    ),
    "multi-insert": (
        "FROM t INSERT INTO t SELECT n, 3 INSERT OVERWRITE TABLE u SELECT sum(n)",
        {"t": [(1, 1), (1, 3), (2, 2), (2, 3)], "u": [(3,)]},
    ),
    "create": ("CREATE TABLE v AS SELECT n FROM t", {"v": [(1,), (2,)]}),
    "rename": ("ALTER TABLE u RENAME TO v", {"u": None, "v": [(1,)]}),
    "drop": ("DROP TABLE t", {"t": None}),
}
INTO_FILES = """CREATE TABLE lake (n INT) PARTITIONED BY (k INT);
                CREATE PIPE p PROPERTIES ('dipper.pipe.step.offsets'='{}') AS INSERT INTO lake SELECT n, n % 2 FROM t"""


def new_state(change):
    return {name: rows for name, rows in (OLD | CHANGES[change][1]).items() if rows is not None}


def kill_at_each_step(dipper, change, state_of):
    """For tables that cannot be copied with the home. `state_of` reads them, after a start that recovers."""
    states = []
    for step in itertools.count(1):
        if not states or states[-1] != OLD:
            dipper.answers("DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS u; DROP TABLE IF EXISTS v;" + TABLES)
        done = dipper.with_fault(CHANGES[change][0], "kill", step)
        assert done.returncode in (0, -signal.SIGKILL), done.stderr
        dipper.with_fault("SELECT 1", "kill", 1 + step % 7)
        states.append(state_of())
        assert states[-1] in (OLD, new_state(change)), step
        if done.returncode == 0:
            break
    assert states[0] == OLD
    assert states[-3:] == [new_state(change)] * 3


class Paused:
    """A query that has begun, and waits for its output to be read."""

    def __init__(self, dipper, query):
        self.process = dipper.start("--threads=1", "-e", query)
        self.first = self.process.stdout.readline()

    def rest(self):
        lines = [self.first, *self.process.stdout]
        assert self.process.communicate()[1] == ""
        return lines


class Writer(threading.Thread):
    """Sends the numbers from 0 to three partitions in turn, until the `with` block ends."""

    def __init__(self, kafka, topic):
        super().__init__()
        self.client, self.topic = producer(kafka, enable_idempotence=True), topic
        self.acknowledged = 0
        self.stopping = threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.join()

    def run(self):
        while not self.stopping.wait(0.02):
            for n in range(self.acknowledged, self.acknowledged + 30):
                self.client.produce(self.topic, json.dumps({"n": n}), partition=n % 3)
            assert self.client.flush(120) == 0
            self.acknowledged += 30


def check_pipe_rows(dipper, writer):
    """Each partition's numbers must be all of its first ones, with at least those that were acknowledged before."""
    least = writer.acknowledged // 3
    query = "SELECT count(*), count(DISTINCT n), max(n DIV 3) + 1 FROM pipe_rows('p') GROUP BY n % 3"
    rows = dipper.rows(query)
    assert len(rows) == 3
    for count, distinct, span in rows:
        assert count == distinct == span
        assert int(count) >= least


def kill_runs(dipper, kafka, source, read_target, wanted):
    """Kills so many runs of the pipe `p` at random moments, while records arrive."""
    chance = random.Random(7)
    kills = 0
    with Writer(kafka, source) as writer:
        wait_until(lambda: writer.acknowledged > 1000, "there was a backlog")
        while kills < wanted or (kills < 3 * wanted and not read_target()):
            with dipper.start("-e", "RUN PIPE p;" * 100) as process:
                time.sleep(chance.uniform(0.05, 0.9 if kills < wanted else 3))
                process.kill()
                assert process.wait() in (0, -signal.SIGKILL), process.stderr.read()
                kills += process.returncode != 0
            check_pipe_rows(dipper, writer)
            if kills % 4 == 0:
                so_far = read_target()
                assert len(set(so_far)) == len(so_far)
    assert read_target(), "no run got as far as a commit"
    dipper.answers("RUN PIPE p")
    assert sorted(read_target()) == list(range(writer.acknowledged))
