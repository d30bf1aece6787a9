"""No statement changes the rows of a table that it does not name, and neither does restoring a copy of the home."""

import itertools
import random
import shutil
import signal
import threading

import pytest

from tests.helpers.crashes import Paused
from tests.helpers.harness import Dipper, files_in, numbers
from tests.helpers.peers import read_folder, write_parquet
from tests.helpers.stores import HdfsPlace

SHARED = "also rows of"


def external(name, folder, more=""):
    return f"CREATE EXTERNAL TABLE {name} (n INT) {more} STORED AS PARQUET LOCATION '{folder}';"


@pytest.mark.parametrize("inner", ["", "/inner"])
def test_tables_that_share_files_can_only_be_read(dipper, tmp_path, inner):
    for name in "ab":
        write_parquet(tmp_path / f"t{inner}/{name}", {"n": [1]})
    dipper.answers(external("a", tmp_path / "t") + external("b", f"{tmp_path}/t{inner}") + "CREATE TABLE c (n INT)")
    for statement in (
        "INSERT OVERWRITE TABLE b VALUES (2)",
        "INSERT INTO b VALUES (2)",
        "UPDATE a SET n = 2",
        "DELETE FROM b",
        "ALTER TABLE a CONCATENATE",
        f"INSERT OVERWRITE DIRECTORY '{tmp_path}/t{inner}' SELECT 2",
        f"LOAD DATA INPATH '{tmp_path}/t{inner}/a' INTO TABLE c",
    ):
        assert SHARED in dipper.error(statement), statement
    assert dipper.rows("SELECT sum(n) FROM a UNION ALL SELECT sum(n) FROM b") == [["2"], ["2"]]
    assert dipper.value("DROP TABLE b; UPDATE a SET n = 2; SELECT sum(n) FROM a") == "4"


def test_a_partition_at_its_tables_root(dipper, tmp_path):
    dipper.answers(f"""CREATE TABLE t (n INT) PARTITIONED BY (k INT) STORED AS PARQUET LOCATION '{tmp_path}/t';
                       INSERT INTO t VALUES (1, 1); ALTER TABLE t ADD PARTITION (k = 0) LOCATION '{tmp_path}/t'""")
    for statement in "INSERT OVERWRITE TABLE t PARTITION (k = 0) VALUES (2)", "INSERT INTO t VALUES (2, 2)":
        assert "another partition" in dipper.error(statement)
    for key in 0, 1:
        assert "also holds the files" in dipper.error(f"ALTER TABLE t DROP PARTITION (k = {key})")
    assert read_folder(tmp_path / "t") == [(1, 1)]


def test_a_folder_that_is_no_partition_yet_can_be_written(dipper, tmp_path):
    assert dipper.rows(f"""{external("t", tmp_path / "t", "PARTITIONED BY (k INT)")}
        INSERT OVERWRITE DIRECTORY '{tmp_path}/t/k=1' STORED AS PARQUET SELECT 7 n;
        MSCK REPAIR TABLE t; SELECT * FROM t""") == [["7", "1"]]
    assert SHARED in dipper.error(f"INSERT OVERWRITE DIRECTORY '{tmp_path}/t/k=1' STORED AS PARQUET SELECT 8 n")


def test_two_spellings_of_one_folder_in_hdfs(dipper, hdfs):
    place = HdfsPlace(dipper, hdfs)
    web = hdfs.settings["dfs.namenode.http-address.lake.nn0"].replace("localhost", "127.0.0.1")
    place.dipper.answers(external("a", f"{place.uri}/t") + "INSERT INTO a VALUES (1);")
    place.dipper.answers(external("b", f"webhdfs://{web}{place.path}/t"))
    assert SHARED in place.dipper.error("INSERT OVERWRITE TABLE a VALUES (2)")


def test_comparisons_leave_the_null_partition(dipper):
    dipper.answers("CREATE TABLE t (n INT) PARTITIONED BY (d INT); INSERT INTO t VALUES (1, 3), (2, 4), (3, NULL)")
    assert dipper.rows("ALTER TABLE t DROP PARTITION (d != 3); SELECT n FROM t ORDER BY n") == [["1"], ["3"]]


def test_a_home_that_was_copied_at_any_step_of_a_write_destroys_nothing(dipper, tmp_path):
    """A kill gives the catalog of each moment, and the test then does to the folder what the write would have."""
    outcomes = set()
    for step in itertools.count(1):
        folder = tmp_path / f"t{step}"
        write_parquet(folder / "a", {"n": [1]})
        dipper.answers("DROP TABLE IF EXISTS t;" + external("t", folder))
        if dipper.with_fault("INSERT OVERWRITE TABLE t VALUES (2)", "kill", step).returncode == 0:
            break
        if not any(folder.glob("part-*")):
            continue
        copy = dipper.copy(step)
        # What committing and clearing away leave of the folder.
        (folder / "a").unlink(missing_ok=True)
        shutil.rmtree(folder / "_dipper", ignore_errors=True)
        done = copy.call("--showHeader=false", "-e", "SELECT * FROM t")
        assert (done.stdout, read_folder(folder)) == ("2\n", [(2,)]), step
        outcomes.add("after this catalog was copied" in done.stderr)
    assert outcomes == {True, False}


def test_backup_is_of_one_moment(dipper, tmp_path):
    dipper.answers(f"""CREATE TABLE a AS SELECT n FROM {numbers(50_000)}; CREATE TABLE b AS SELECT 0 n;
                       CREATE TABLE c AS SELECT 0 n""")
    reader = Paused(dipper, "SELECT * FROM a")
    both = "FROM b INSERT OVERWRITE TABLE b SELECT n + 1 INSERT OVERWRITE TABLE c SELECT n + 1;"
    writer = threading.Thread(target=dipper.answers, args=[both * 60])
    writer.start()
    copies = []
    while writer.is_alive():
        copies.append(Dipper(dipper.program, tmp_path / f"backup{len(copies)}"))
        assert dipper.call("backup", copies[-1].home).returncode == 0
    reader.rest()
    for copy in copies[:: 1 + len(copies) // 8]:
        assert copy.home.stat().st_mode & 0o777 == 0o700
        assert len(files_in(copy.home / "warehouse")) == 3
        assert copy.rows("SELECT b.n - c.n, (SELECT count(*) FROM a) FROM b, c") == [["0", "50000"]]
    for wrong in copies[0].home, dipper.home / "inside":
        assert dipper.call("backup", wrong).returncode == 2


class Model:
    """Runs random statements. Each must leave the other tables as they were, and its own as SQL says, or fail whole."""

    FOLDERS = ("x", "y", "x/inner", "x/k=1", "z")

    def __init__(self, dipper, root, seed):
        self.dipper, self.root, self.chance = dipper, root, random.Random(seed)
        self.column, self.managed, self.tables = {}, set(), {}
        self.values = itertools.count(1)

    def read(self, dipper=None):
        dipper = dipper or self.dipper
        names = [name for (name,) in dipper.rows("SHOW TABLES")]
        answers = dipper.answers(";".join(f"SELECT * FROM {name}" for name in names))
        return {name: sorted(map(tuple, answer.rows)) for name, answer in zip(names, answers, strict=True)}

    def create(self, name):
        kind = self.chance.choice(["EXTERNAL", "EXTERNAL", ""])
        place = (
            f"LOCATION '{self.root / self.chance.choice(self.FOLDERS)}'" if kind or self.chance.random() < 0.3 else ""
        )
        columns = self.chance.choice(["(n INT, s STRING, k INT)", "(n INT, s STRING) PARTITIONED BY (k INT)"])
        self.column[name] = "s"
        (self.managed.discard if place else self.managed.add)(name)
        return f"CREATE {kind} TABLE {name} {columns} STORED AS PARQUET {place}", None

    def change(self, name):
        """A statement, and the rows that it should leave, or None if it may show other files."""
        rows, n, k = self.tables[name], str(next(self.values)), self.chance.choice("12")
        victim, folder = self.chance.choice(rows or [("0",)])[0], self.root / self.chance.choice(self.FOLDERS)
        choices = [
            *[(f"INSERT INTO {name} VALUES ({n}, 'v{n}', {k})", [*rows, (n, f"v{n}", k)])] * 3,
            (f"INSERT OVERWRITE TABLE {name} SELECT * FROM {name}", rows),
            (f"DELETE FROM {name} WHERE n = {victim}", [row for row in rows if row[0] != victim]),
            (f"UPDATE {name} SET n = {n} WHERE n = {victim}", [(n, *r[1:]) if r[0] == victim else r for r in rows]),
            (f"ALTER TABLE {name} CONCATENATE", rows),
            (f"TRUNCATE TABLE {name}", []),
            (f"INSERT OVERWRITE DIRECTORY '{folder}' STORED AS PARQUET SELECT {n} n, 'v' s, 1 k", rows),
            (f"ALTER TABLE {name} ADD PARTITION (k = {k}) LOCATION '{folder}'", None),
            (f"ALTER TABLE {name} DROP PARTITION (k = {k})", [row for row in rows if row[2] != k]),
            (f"DROP TABLE {name}", None),
        ]
        if name in self.managed:
            choices.append((f"ALTER TABLE {name} CHANGE {self.column[name]} s{n} STRING", rows))
        return self.chance.choice(choices)

    def step(self):
        name = self.chance.choice("abcd")
        statement, expected = self.change(name) if name in self.tables else self.create(name)
        kill_at = self.chance.randrange(1, 60) if self.chance.random() < 0.2 else 0
        done = self.dipper.with_fault(statement, "kill", kill_at)
        assert done.returncode in (0, 1, -signal.SIGKILL), done.stderr
        before, self.tables = self.tables, self.read()
        if " CHANGE " in statement:
            self.column[name] = self.dipper.rows(f"DESCRIBE {name}")[1][0].strip()
        if done.returncode != 0 and self.tables == before:
            return
        assert done.returncode != 1, statement
        assert {**self.tables, name: None} == {**before, name: None}, statement
        # A partition that an INSERT adds takes in the files that its folder already has.
        if expected is not None and statement.startswith("INSERT INTO"):
            assert set(self.tables[name]) >= set(expected), statement
        elif expected is not None:
            assert self.tables[name] == sorted(expected), statement

    def restore(self, number):
        copy = Dipper(self.dipper.program, self.root / f"backup{number}")
        assert self.dipper.call("backup", copy.home).returncode == 0
        assert self.read(copy) == self.tables
        self.dipper = copy


def test_random_statements_change_only_what_they_name(dipper, tmp_path, rounds):
    for seed in range(2 * rounds):
        model = Model(Dipper(dipper.program, tmp_path / f"{seed}/home"), tmp_path / str(seed), seed)
        for step in range(1, 46):
            model.step()
            if step % 15 == 0:
                model.restore(step)
