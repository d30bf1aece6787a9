"""Pipes through kills, full disks, restarts and each other."""

import itertools
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from devtools.broker import Kafka
from devtools.loopback import wait_until
from tests.helpers.crashes import INTO_FILES, Writer, check_pipe_rows, kill_runs
from tests.helpers.harness import consume, producer, send
from tests.helpers.peers import read_folder

TOTALS = "SELECT count(*), count(DISTINCT n), coalesce(sum(n), 0) FROM pipe_rows('p')"
INTO_TOPIC = "CREATE PIPE p PROPERTIES ('dipper.pipe.step.offsets'='{}') AS INSERT INTO copy (n) SELECT n FROM t"


@pytest.fixture(scope="module")
def other_kafka():
    with Kafka() as broker:
        yield broker


@pytest.fixture(params=["files", "topic"])
def copied(request, dipper, kafka, other_kafka, new_topic, table):
    """Makes the pipe, and returns its source's topic and a function that reads its target as another program does."""
    source = table("n INT", new_topic(partitions=3))
    if request.param == "files":
        dipper.answers(INTO_FILES.format(150))
        return source, lambda: [n for n, _ in read_folder(dipper.home / "warehouse/lake")]
    other_kafka.create_topic(source, 3)
    dipper.answers(f"{other_kafka.table('copy', 'n INT', source)}; {INTO_TOPIC.format(150)}")
    return source, lambda: [json.loads(record.value())["n"] for record in consume(other_kafka, source)]


def test_killed_runs_leave_each_record_once(dipper, kafka, copied, request):
    source, read_target = copied
    kill_runs(dipper, kafka, source, read_target, 200 if request.config.getoption("long") else 12)


def test_runs_at_once_take_turns_and_pipe_rows_stays_exact(dipper, kafka, copied):
    source, read_target = copied
    with Writer(kafka, source) as writer, ThreadPoolExecutor(3) as pool:
        wait_until(lambda: writer.acknowledged > 300, "there were records")
        runs = [pool.submit(dipper.answers, "RUN PIPE p;" * 4) for _ in range(3)]
        while not all(each.done() for each in runs):
            check_pipe_rows(dipper, writer)
    assert [each.result() for each in runs] == [[]] * 3
    dipper.answers("RUN PIPE p")
    assert sorted(read_target()) == list(range(writer.acknowledged))


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_fault_at_every_step_of_a_run(dipper, table, fault):
    table("n INT", [{"n": 1}, b"{", {"n": 2}])
    dipper.answers(INTO_FILES.format(9) + "; ALTER PIPE p SET PROPERTIES ('dipper.pipe.bad.records.table'='bad')")
    failures = 0
    for step in itertools.count(1):
        copy = dipper.copy(step)
        done = copy.with_fault("RUN PIPE p", fault, step)
        failures += done.returncode != 0
        both = "SELECT count(*) FROM lake UNION ALL SELECT 2 * count(*) FROM bad"
        totals, before, after = copy.answers(f"{TOTALS}; {both}; RUN PIPE p; {both}")
        assert totals.rows == [["2", "2", "3"]]
        assert before.rows in ([["0"], ["0"]], [["2"], ["2"]])
        assert (after.rows, sorted(read_folder(copy.home / "warehouse/lake"))) == ([["2"], ["2"]], [(1, 1), (2, 0)])
        if done.returncode == 0 and "space" not in done.stderr:
            break
    assert failures > 10


def test_full_disk_after_a_commit_to_kafka_repeats_nothing(dipper, kafka, new_topic, table):
    table("n INT", [{"n": n} for n in range(6)])
    target = table("n INT", new_topic(), name="copy")
    dipper.answers(INTO_TOPIC.format(2))
    assert dipper.with_fault("RUN PIPE p", "full", 1).returncode == 1
    assert (len(consume(kafka, target)), dipper.rows(TOTALS)) == (2, [["6", "6", "15"]])
    dipper.answers("RUN PIPE p")
    assert [json.loads(record.value())["n"] for record in consume(kafka, target)] == list(range(6))


def test_broker_restart_under_a_scheduler_and_a_follower(dipper, other_kafka):
    for topic in "restarted", "copy":
        other_kafka.create_topic(topic, 3)
    declare = f"{other_kafka.table('t', 'n INT', 'restarted')}; {other_kafka.table('copy', 'n INT')}"
    dipper.answers(f"{declare}; {INTO_FILES.format(50)}; {INTO_TOPIC.format(50).replace('PIPE p', 'PIPE q')}")
    dipper.answers("ALTER PIPE p EVERY 1 SECONDS; ALTER PIPE q EVERY 1 SECONDS")
    with dipper.start("pipes") as scheduler, dipper.start("--follow", "-e", "SELECT n FROM t WHERE n < 0") as follower:
        try:
            with Writer(other_kafka, "restarted") as writer:
                wait_until(lambda: consume(other_kafka, "copy"), "the copy had begun")
                # A lone broker that dies between a commit and its markers can lose those, as docs/pipes.md says.
                scheduler.send_signal(signal.SIGSTOP)
                time.sleep(0.5)
                other_kafka.stop(0)
                scheduler.send_signal(signal.SIGCONT)
                other_kafka.start(0)
                stopped_at = writer.acknowledged
                wait_until(lambda: writer.acknowledged > stopped_at + 300, "the broker was back")
            send(producer(other_kafka), "restarted", [{"n": -1}])
            assert follower.stdout.readline() == "-1\n"
            wait_until(lambda: [row[6] for row in dipper.rows("SHOW PIPES")] == ["0", "0"], "the pipes had caught up")
        finally:
            scheduler.terminate()
            follower.terminate()
    expected = list(range(-1, writer.acknowledged))
    assert sorted(n for n, _ in read_folder(dipper.home / "warehouse/lake")) == expected
    assert sorted(json.loads(record.value())["n"] for record in consume(other_kafka, "copy")) == expected
