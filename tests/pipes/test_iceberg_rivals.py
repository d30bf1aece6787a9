"""A pipe into a REST catalog's table, among other writers and through lost answers."""

import random
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from devtools.loopback import wait_until
from tests.helpers.crashes import Writer
from tests.helpers.iceberg import pyiceberg, rows_of
from tests.helpers.iceberg_files import needed_files
from tests.helpers.peers import pa
from tests.helpers.rest_catalog import Gateway, is_commit, new_namespace, peer_of, refusal
from tests.helpers.spark_iceberg import IcebergSpark, SparkError


class Lake:
    """A table in the catalog, and the script that makes a pipe into it in any home."""

    def __init__(self, rest, dipper, kafka, topic, step):
        self.client = peer_of(rest)
        self.name = f"{new_namespace(self.client)}.lake"
        self.dipper = dipper.given(rest.settings())
        self.script = f"""{kafka.table("t", "n INT", topic)};
            CREATE PIPE p PROPERTIES ('dipper.pipe.step.offsets'='{step}') AS INSERT INTO rest.{self.name} SELECT n FROM t"""
        self.client.create_table(self.name, pa.schema([("n", pa.int32())]))
        self.dipper.answers(self.script)

    def load(self):
        return self.client.load_table(self.name)

    def rows(self):
        return sorted(n for (n,) in rows_of(self.load()))


def test_two_homes_share_the_work_while_pyiceberg_appends(rest, dipper, kafka, new_topic):
    lake = Lake(rest, dipper, kafka, new_topic([{"n": n} for n in range(300)]), 10)
    other = lake.dipper.elsewhere()
    other.answers(lake.script)
    appended = []
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(each.answers, "RUN PIPE p") for each in (lake.dipper, other)]
        while not appended or not all(run.done() for run in runs):
            try:
                lake.load().append(pa.table({"n": pa.array([-1], pa.int32())}))
                appended.append(-1)
            except pyiceberg("exceptions").CommitFailedException:
                continue
    assert [run.result() for run in runs] == [[], []]
    assert lake.rows() == appended + list(range(300))
    assert [each.rows("SHOW PIPES")[0][5:7] for each in (lake.dipper, other)] == [["0 = 300", "0"]] * 2


@pytest.mark.parametrize("fate", ["carried out", "dropped", "late"])
def test_a_commit_whose_answer_is_lost_counts_once(rest, dipper, kafka, new_topic, fate):
    lake = Lake(rest, dipper, kafka, new_topic([{"n": n} for n in range(6)]), 2)
    commits = []

    def answer(request, forward):
        if is_commit(request):
            commits.append(lambda: forward(request))
        if not is_commit(request) or len(commits) != 2:
            return forward(request)
        if fate == "carried out":
            forward(request)
        return refusal(504, "the catalog took too long")

    with Gateway(rest, answer) as gateway:
        done = dipper.given(gateway.settings()).call("-e", "RUN PIPE p")
    assert done.returncode == 0 or (fate != "carried out" and "run the pipe again" in done.stderr), done.stderr
    if fate == "late":
        commits[1]()
    lake.dipper.answers("RUN PIPE p")
    assert commits[1]().status != 200
    assert lake.rows() == list(range(6))


def work_with_spark(spark, name, stopping):
    """Appends, compacts and expires until told to stop. Returns how often each succeeded."""
    table = f"rest.{name}"
    expire = (
        "spark.sql(f\"CALL rest.system.expire_snapshots(table => '{name}', retain_last => 3, "
        "older_than => TIMESTAMP '{datetime.datetime.now() - datetime.timedelta(seconds=10)}')\").collect()"
    )
    jobs = {
        "append": lambda: spark.sql(f"INSERT INTO {table} VALUES (-1)"),
        "compact": lambda: spark.sql(
            f"CALL rest.system.rewrite_data_files('{name}', options => map('rewrite-all', 'true'))"
        ),
        "expire": lambda: spark.python(f"import datetime\n{expire}", name=name),
    }
    done = dict.fromkeys(jobs, 0)
    while not stopping.is_set():
        for job, work in jobs.items():
            try:
                work()
                done[job] += 1
            except SparkError as error:
                if "CommitFailedException" not in str(error) and "ValidationException" not in str(error):
                    raise
    return done


@pytest.mark.long
def test_200_kills_while_spark_appends_compacts_and_expires(rest, dipper, kafka, new_topic, tmp_path):
    topic = new_topic(partitions=3)
    lake = Lake(rest, dipper, kafka, topic, 150)
    chance, stopping, kills = random.Random(11), threading.Event(), 0
    with IcebergSpark(tmp_path / "spark") as spark, ThreadPoolExecutor(1) as pool:
        spark.add_catalog("rest", {"type": "rest", "uri": rest.uri})
        rival = pool.submit(work_with_spark, spark, lake.name, stopping)
        try:
            wait_until(lambda: lake.load().snapshots(), "Spark had appended")
            with Writer(kafka, topic) as writer:
                while kills < 200 and not rival.done():
                    with lake.dipper.start("-e", "RUN PIPE p;" * 1000) as process:
                        time.sleep(chance.uniform(0.05, 1.2))
                        process.kill()
                        assert process.wait() == -signal.SIGKILL, process.stderr.read()
                    if (kills := kills + 1) % 50 == 25:
                        shutil.rmtree(lake.dipper.home)
                        lake.dipper.answers(lake.script)
        finally:
            stopping.set()
        done = rival.result()
        copied_before = sum(n >= 0 for n in lake.rows())
        lake.dipper.answers("RUN PIPE p")
        expected = [-1] * done["append"] + list(range(writer.acknowledged))
        assert sorted(n for (n,) in spark.sql(f"SELECT n FROM rest.{lake.name}")) == lake.rows() == expected
    print(f"{kills} kills, {writer.acknowledged} records of which killed runs copied {copied_before}; Spark: {done}")
    assert min(done.values()) > 0
    assert copied_before > writer.acknowledged / 2
    assert all(path.exists() for path in needed_files(lake.load()))
