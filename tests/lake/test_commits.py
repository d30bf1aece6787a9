"""Commits through kills, full disks and other processes."""

import itertools
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from devtools.loopback import wait_until
from tests.helpers.crashes import CHANGES, OLD, TABLES, Paused, new_state
from tests.helpers.harness import files_in, numbers
from tests.helpers.peers import read_folder, write_parquet


def state_of(dipper):
    """Each table's rows at the next start, which must be all that pyarrow and the folders have."""
    warehouse = dipper.home / "warehouse"
    names = [name for [name] in dipper.rows("SHOW TABLES")]
    assert sorted(path.name for path in warehouse.iterdir()) == names
    assert not list(warehouse.rglob("_*"))
    answers = dipper.answers("".join(f"SELECT *, INPUT__FILE__NAME FROM {name};" for name in names))
    assert {f"file:{warehouse}/{name}" for name in files_in(warehouse)} == {
        row[-1] for each in answers for row in each.rows
    }
    state = {
        name: sorted(tuple(map(int, row[:-1])) for row in each.rows) for name, each in zip(names, answers, strict=True)
    }
    assert state == {name: sorted(read_folder(warehouse / name)) for name in names}
    if state == OLD:
        assert sorted(path.name for path in (warehouse / "t").iterdir()) == ["k=1", "k=2"]
    return state


@pytest.mark.parametrize("change", CHANGES)
def test_kill_at_every_step_leaves_the_old_state_or_the_new(dipper, change):
    dipper.answers(TABLES)
    statement = CHANGES[change][0]
    steps = dipper.copy(0).with_fault(statement, "trace").stderr.count("step ")

    def outcome(step):
        copy = dipper.copy(step)
        assert copy.with_fault(statement, "kill", step).returncode == -signal.SIGKILL
        # The start that is to finish or undo it is killed too, at one of its own steps.
        copy.with_fault("SELECT 1", "kill", 1 + step % 11)
        return state_of(copy)

    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(outcome, range(1, steps + 1)))
    assert [state for state, _ in itertools.groupby(outcomes)] == [OLD, new_state(change)]


@pytest.mark.parametrize("change", ["multi-insert", "create"])
def test_disk_that_fills_at_any_step_leaves_what_the_statement_reports(dipper, change):
    dipper.answers(TABLES)
    failures = 0
    for step in itertools.count(1):
        copy = dipper.copy(step)
        done = copy.with_fault(CHANGES[change][0], "full", step)
        assert state_of(copy) == (OLD if done.returncode else new_state(change)), step
        if done.returncode:
            failures += 1
            assert (done.returncode, "free some space" in done.stderr) == (1, True), done.stderr
        elif not done.stderr:
            break
    assert failures > 5


def test_files_and_folders_reach_the_disk_in_order(dipper):
    dipper.answers(TABLES)
    trace = dipper.with_fault("INSERT OVERWRITE TABLE u VALUES (5)", "trace").stderr.splitlines()
    kinds = {
        ("sync", "catalog.db-wal"): "log",
        ("sync", "added-0"): "file",
        ("rename", ".parquet"): "publish",
        ("sync", "warehouse/u"): "folder",
        ("rename", "removed-0"): "retire",
    }
    steps = [kind for line in trace for (call, end), kind in kinds.items() if call in line and line.endswith(end)]
    order = " ".join(kind for kind, _ in itertools.groupby(steps))
    assert "file log publish folder log retire folder log" in order


@pytest.mark.parametrize(
    "change",
    [
        "INSERT OVERWRITE TABLE t SELECT -1, k FROM t",
        "DELETE FROM t WHERE n % 2 = 0; UPDATE t SET n = 0",
        "ALTER TABLE t RENAME TO x; ALTER TABLE x RENAME TO t",
        "DROP TABLE t; CREATE TABLE t AS SELECT 1",
    ],
)
def test_reader_keeps_its_snapshot(dipper, change):
    dipper.answers(f"CREATE TABLE t PARTITIONED BY (k) AS SELECT n, n % 8 k FROM {numbers(800_000)}")
    reader = Paused(dipper, "SELECT n FROM t")
    dipper.answers(change)
    assert list((dipper.home / "warehouse").rglob("removed-*"))
    assert sorted(map(int, reader.rest())) == list(range(800_000))
    assert not list((dipper.home / "warehouse").rglob("_dipper"))
    assert dipper.value("SELECT count(*) > 0 FROM t") == "true"


def test_killed_reader_holds_no_files(dipper):
    dipper.answers(f"CREATE TABLE t AS SELECT n FROM {numbers(800_000)}")
    with Paused(dipper, "SELECT n FROM t").process as reader:
        dipper.answers("TRUNCATE TABLE t")
        reader.kill()
    dipper.answers("SELECT 1")
    assert not list((dipper.home / "warehouse/t").iterdir())


def test_recovery_spares_a_file_that_another_engine_wrote_under_an_old_name(dipper):
    dipper.answers("CREATE TABLE u (n INT)")
    write_parquet(dipper.home / "warehouse/u/000000_0", {"n": [1]})
    statement = "INSERT OVERWRITE TABLE u VALUES (2)"
    trace = dipper.copy(0).with_fault(statement, "trace").stderr.splitlines()
    dipper.with_fault(statement, "kill", 1 + next(step for step, line in enumerate(trace) if "removed-0" in line))
    write_parquet(dipper.home / "warehouse/u/000000_0", {"n": [3, 4]})
    assert dipper.value("SELECT sum(n) FROM u") == "9"


def test_writer_waits_for_another_and_says_when_it_gives_up(dipper):
    dipper.answers(TABLES)
    endless = (
        f"INSERT OVERWRITE TABLE u SELECT a.n FROM {numbers(9000, 'a')}, {numbers(9000, 'b')}, {numbers(9000, 'c')}"
    )
    with dipper.start("--threads=1", "-e", endless) as holder:
        wait_until(lambda: list(dipper.home.rglob("added-0")), "the first writer has begun")
        holder.send_signal(signal.SIGSTOP)
        assert "another writer of `u` has not ended within 50 ms" in dipper.error(
            "SET dipper.lock.timeout.ms=50; DELETE FROM u"
        )
        assert dipper.value("INSERT INTO t VALUES (9, 9); SELECT * FROM u") == "1"
        with dipper.start("-e", "UPDATE u SET n = 2") as waiter:
            assert "waiting for another writer of `u`" in waiter.stderr.readline()
            holder.kill()
            assert waiter.wait(60) == 0
    assert state_of(dipper)["u"] == [(2,)]


def test_four_writers_and_a_reader(dipper, rounds):
    """Every commit keeps the sum at 0, so a reader that saw half of one would find another."""
    count = 15 * rounds
    dipper.answers("""CREATE TABLE t (id STRING, n BIGINT) PARTITIONED BY (k INT); CREATE TABLE u (n BIGINT);
                      INSERT INTO t VALUES ('up', 0, 0), ('down', 0, 1); INSERT INTO u VALUES (0)""")
    merge = """MERGE INTO t USING (VALUES ('up', 1), ('down', -1)) s (id, n) ON t.id = s.id
               WHEN MATCHED THEN UPDATE SET n = t.n + s.n;"""
    append = "FROM (SELECT 1) one INSERT INTO t SELECT 'x', 5, {0} INSERT INTO t SELECT 'x', -3, {0} + 1 INSERT INTO u SELECT -2;"
    script = "".join(
        merge + append.format(step % 20) + "ALTER TABLE t CONCATENATE;" * (step % 5 == 4) for step in range(count)
    )
    writers = [subprocess.Popen(dipper.command("-e", script)) for _ in range(4)]
    seen = set()
    while any(writer.poll() is None for writer in writers):
        for answer in dipper.answers(
            "SELECT sum(n), count(*) FROM (SELECT n FROM t UNION ALL SELECT n FROM u) a;" * 10
        ):
            assert answer.rows[0][0] == "0"
            seen.add(answer.rows[0][1])
    assert [writer.wait() for writer in writers] == [0] * 4
    assert len(seen) > 1
    assert dipper.rows("SELECT id, count(*), sum(n) FROM t GROUP BY id ORDER BY id") == [
        ["down", "1", str(-4 * count)],
        ["up", "1", str(4 * count)],
        ["x", str(8 * count), str(8 * count)],
    ]
    assert len(read_folder(dipper.home / "warehouse/t")) == 2 + 8 * count
    assert not list(dipper.home.rglob("_dipper"))
