"""Partitions: their folders, MSCK, and pruning."""

import random
import shutil

import pytest

from tests.helpers.harness import files_in, numbers
from tests.helpers.peers import write_parquet


@pytest.fixture
def folder(dipper, tmp_path):
    """The folder of the external table `t`."""
    path = tmp_path / "data"
    dipper.answers(
        f"CREATE EXTERNAL TABLE t (n BIGINT) PARTITIONED BY (d STRING, h INT) STORED AS PARQUET LOCATION '{path}'"
    )
    return path


def partitions(dipper):
    return [row[0] for row in dipper.rows("SHOW PARTITIONS t")]


def test_msck_reports_adds_and_drops(dipper, folder):
    for name in "d=a/h=1", "d=a/h=2":
        write_parquet(folder / name / "000000_0", {"n": [1]})
    dipper.answers("ALTER TABLE t ADD PARTITION (d='gone', h=1)")
    shutil.rmtree(folder / "d=gone")
    report = [
        ["Partitions not in metastore:\tt:d=a/h=1\tt:d=a/h=2"],
        ["Partitions missing from filesystem:\tt:d=gone/h=1"],
    ]
    assert dipper.rows("MSCK TABLE t") == report
    assert partitions(dipper) == ["d=gone/h=1"]
    assert dipper.rows("MSCK REPAIR TABLE t DROP PARTITIONS")[2:] == [
        ["Repair: Dropped partition from metastore t:d=gone/h=1"]
    ]
    assert dipper.rows("MSCK REPAIR TABLE t")[1:] == [
        [f"Repair: Added partition to metastore t:d=a/h={h}"] for h in (1, 2)
    ]
    (folder / "d=a/h=1").rename(folder / "d=a/h=3")
    dipper.answers("MSCK REPAIR TABLE t SYNC PARTITIONS")
    assert partitions(dipper) == ["d=a/h=2", "d=a/h=3"]
    assert dipper.answers("ALTER TABLE t RECOVER PARTITIONS") == []


def test_msck_takes_other_spellings_and_passes_over_hidden_names(dipper, folder):
    for n, name in enumerate(["D=x/h=04", "d=a%2fb%/h=1/deeper", "d=NULL/h=__HIVE_DEFAULT_PARTITION__"]):
        write_parquet(folder / name / "f", {"n": [n]})
    for hidden in "_SUCCESS", "_temporary/0/f", "D=x/.f.crc", "D=x/h=04/.f.crc", "D=x/h=04/_staging/f":
        (folder / hidden).parent.mkdir(parents=True, exist_ok=True)
        (folder / hidden).write_text("not Parquet")
    (folder / "D=x/h=04/empty").touch()
    assert dipper.rows("MSCK REPAIR TABLE t; SELECT * FROM t ORDER BY n") == [
        ["0", "x", "4"],
        ["1", "a/b%", "1"],
        ["2", "NULL", "NULL"],
    ]
    assert dipper.rows("INSERT INTO t VALUES (5, 'x', 4); SELECT n FROM t WHERE d = 'x' AND h = 4") == [["0"], ["5"]]
    assert not (folder / "d=x").exists()


@pytest.mark.parametrize(
    ("stray", "message"),
    [
        ("f", "is not a folder named d=value"),
        ("d=a/other=1/f", "is not a folder named h=value"),
        ("d=a/h=noon/f", "has no int for the key `h`"),
        ("d=a/h=99999999999/f", "has no int for the key `h`"),
    ],
)
def test_msck_names_what_is_no_partition(dipper, folder, stray, message):
    for name in stray, "d=a/h=1/f":
        write_parquet(folder / name, {"n": [1]})
    assert message in dipper.error("MSCK REPAIR TABLE t")
    assert message in dipper.call("-e", "SET hive.msck.path.validation=skip; MSCK REPAIR TABLE t").stderr
    assert partitions(dipper) == ["d=a/h=1"]


def test_two_folders_for_one_partition_are_refused(dipper, folder):
    for name in "d=a/h=1", "d=a/h=01":
        write_parquet(folder / name / "f", {"n": [1]})
    assert "are the partition d=a/h=1" in dipper.error("MSCK REPAIR TABLE t")


def test_notices_about_folders_that_are_not_partitions(dipper, folder):
    assert dipper.call("-e", "SELECT * FROM t").stderr == ""
    write_parquet(folder / "d=a/h=1/f", {"n": [1]})
    assert "MSCK REPAIR TABLE t" in dipper.call("-e", "SELECT * FROM t WHERE d = 'a'").stderr
    flat = f"CREATE EXTERNAL TABLE flat (n BIGINT) STORED AS PARQUET LOCATION '{folder}'; SELECT * FROM flat"
    done = dipper.call("--showHeader=false", "-e", flat)
    assert (done.stdout, "has no PARTITIONED BY" in done.stderr) == ("1\n", True)
    assert dipper.call("-e", "MSCK REPAIR TABLE t; SELECT * FROM t WHERE d = 'b'").stderr == ""


def test_any_value_stays_inside_the_table_and_reads_back(dipper, folder, tmp_path):
    values = ["../x", "..", "/etc", "a\\\\b", "%2F", "_x", "a\\nb", "a\\0b", "日本", "'||'", "*"]
    rows = ", ".join(f'({n}, "{value}", 1)' for n, value in enumerate(values))
    query = "SELECT hex(d) FROM t ORDER BY n"
    assert dipper.rows(f"INSERT INTO t VALUES {rows}; {query}") == dipper.rows(
        f"SELECT hex(col2) FROM (VALUES {rows}) v ORDER BY col1"
    )
    assert {path.name for path in tmp_path.iterdir()} == {"data", "home"}
    assert all(name.count("/") == 2 for name in files_in(folder))
    assert "a folder's name" in dipper.error("INSERT INTO t VALUES (1, 'ok', 1), (1, repeat('x', 300), 1)")
    assert len(partitions(dipper)) == len(files_in(folder)) == len(values)


def test_partition_with_a_location_of_its_own(dipper, folder, tmp_path):
    first, second = (write_parquet(tmp_path / name / "f", {"n": [n]}) for n, name in enumerate(["first", "second"]))
    assert dipper.value(f"ALTER TABLE t ADD PARTITION (d='a', h=1) LOCATION '{first.parent}'; SELECT n FROM t") == "0"
    dipper.answers(f"ALTER TABLE t PARTITION (d='a', h=1) SET LOCATION '{second.parent}'; UPDATE t SET n = n + 10")
    dipper.answers("ALTER TABLE t PARTITION (d='a', h=1) RENAME TO PARTITION (d='b', h=2)")
    assert dipper.rows("SELECT * FROM t") == [["11", "b", "2"]]
    dipper.answers("ALTER TABLE t DROP IF EXISTS PARTITION (h >= 2)")
    assert (first.exists(), len(files_in(second.parent)), files_in(folder)) == (True, 1, set())


def test_renamed_external_partition_does_not_share_its_folder(dipper, folder):
    dipper.answers(
        "INSERT INTO t VALUES (1, 'a', 1); ALTER TABLE t PARTITION (d='a', h=1) RENAME TO PARTITION (d='b', h=1)"
    )
    assert dipper.answers("MSCK REPAIR TABLE t") == []
    assert "the location of another partition" in dipper.error("INSERT OVERWRITE TABLE t VALUES (2, 'a', 1)")


def test_managed_partitions_move_and_go_with_their_folders(dipper):
    folder = dipper.home / "warehouse/t"
    dipper.answers("""CREATE TABLE t (n INT) PARTITIONED BY (d STRING, h INT); INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 1);
                      ALTER TABLE t PARTITION (d='a', h=1) RENAME TO PARTITION (d='c', h=1); ALTER TABLE t DROP PARTITION (d='b')""")
    assert [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_dir()] == ["d=c", "d=c/h=1"]
    shared = "ALTER TABLE t ADD PARTITION (d='z', h=1) LOCATION 'd=c'; ALTER TABLE t DROP PARTITION (d='z')"
    assert "also holds the files of the partition d=c/h=1" in dipper.error(shared)


def test_set_location_leaves_the_partitions_where_they_are(dipper, folder, tmp_path):
    dipper.answers(f"INSERT INTO t VALUES (1, 'a', 1); ALTER TABLE t SET LOCATION '{tmp_path}/new'")
    assert dipper.value("INSERT INTO t VALUES (2, 'a', 1), (4, 'b', 1); SELECT sum(n) FROM t") == "7"
    assert (len(files_in(folder)), len(files_in(tmp_path / "new"))) == (2, 1)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT n FROM t WHERE d = 'a'",
        "SELECT n FROM t WHERE upper(d) LIKE 'A%' AND n < 5",
        "SELECT n FROM (SELECT n, concat(d, h) k FROM t) v WHERE k = 'a1'",
        "SELECT n FROM (SELECT * FROM t) v LEFT JOIN (SELECT 1 x) o ON n = x WHERE h + 1 = '2'",
        "SELECT n FROM t LATERAL VIEW explode(array(1)) e AS x WHERE ascii(d) = 97",
        "SELECT n FROM t WHERE (h = 1 AND n = 1) OR (h = 7 AND n = 2)",
        "WITH x AS (SELECT * FROM t) SELECT a.n FROM x a JOIN x b ON a.n = b.n WHERE a.d = 'a' AND b.d = 'a'",
        "DELETE FROM t WHERE d = 'a' AND n = 5; SELECT 1",
    ],
)
def test_pruned_folder_is_never_listed(dipper, folder, query):
    dipper.answers("INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2)")
    shutil.rmtree(folder / "d=b/h=2")
    (folder / "d=b/h=2").touch()
    assert "cannot list" in dipper.error("SELECT * FROM t")
    assert dipper.value(query) == "1"


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("SELECT x FROM (SELECT 1 x) o LEFT JOIN t ON n = x WHERE upper(d) IS NULL", []),
        ("SELECT x FROM t FULL JOIN (SELECT 1 x) o ON n = x WHERE upper(d) IS NULL", []),
        ("SELECT n FROM (SELECT * FROM t ORDER BY n LIMIT 1) v WHERE upper(d) = 'B'", []),
        ("SELECT c FROM (SELECT d, count(*) OVER () c FROM t) v WHERE upper(d) = 'B'", [["2"]]),
    ],
)
def test_filter_does_not_prune_rows_that_affect_others(dipper, folder, query, rows):
    assert dipper.rows(f"INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2); {query}") == rows


def test_join_reads_only_the_partitions_that_its_keys_reach(dipper, folder):
    dipper.answers(f"INSERT INTO t SELECT n, 'a', n % 50 FROM {numbers(5000)}; CREATE TABLE wanted AS SELECT 7 h")
    answer = dipper.answer("SELECT count(*) FROM t JOIN wanted ON t.h = wanted.h")
    assert (answer.rows, answer.stats["files_read"]) == ([["100"]], 2)
    assert "partitions: 3, files: 3" in str(dipper.rows("EXPLAIN SELECT n FROM t WHERE h < 3"))


@pytest.mark.parametrize("stored_as", ["PARQUET", "TEXTFILE"])
def test_pruning_never_changes_an_answer(dipper, stored_as, rounds):
    """Random filters, against the same filters worked out in Python."""
    chance = random.Random(6)
    domains = {"n": [0, 1, 2, None], "a": [1, 2, 10, 11, None], "b": ["x", "xy", "y/z"]}
    rows = [{"n": n, "a": a, "b": b} for n in domains["n"] for a in domains["a"] for b in domains["b"]]
    compare = {"=": "__eq__", "<>": "__ne__", "<": "__lt__", ">=": "__ge__"}

    def sql(value):
        return "NULL" if value is None else repr(value)

    def condition(depth):
        if depth == 0 or chance.random() < 0.3:
            column, sign = chance.choice("naab"), chance.choice(["=", "=", *compare])
            value = chance.choice(domains[column])
            if value is None:
                return f"{column} IS NULL", lambda row: row[column] is None
            test = lambda row: None if row[column] is None else getattr(row[column], compare[sign])(value)  # noqa: E731
            return f"{column} {sign} {sql(value)}", test
        (left, first), (right, second) = condition(depth - 1), condition(depth - 1)
        word = chance.choice(["AND", "AND", "OR", "NOT"])
        if word == "NOT":
            return f"NOT ({left})", lambda row: None if first(row) is None else not first(row)
        order = [False, None, True].index
        return f"({left}) {word} ({right})", lambda row: (min if word == "AND" else max)(
            first(row), second(row), key=order
        )

    values = ", ".join(f"({index}, {', '.join(map(sql, row.values()))})" for index, row in enumerate(rows))
    dipper.answers(
        f"CREATE TABLE t (id INT, n INT) PARTITIONED BY (a INT, b STRING) STORED AS {stored_as}; INSERT INTO t VALUES {values}"
    )
    conditions = [condition(3) for _ in range(150 * rounds)]
    answers = dipper.answers("".join(f"SELECT id FROM t WHERE {text} ORDER BY id;" for text, _ in conditions))
    for (text, test), answer in zip(conditions, answers, strict=True):
        wanted = [index for index, row in enumerate(rows) if test(row)]
        assert answer.rows == [[str(index)] for index in wanted], text
        if "n " not in text:
            assert answer.stats["files_read"] == len({(rows[index]["a"], rows[index]["b"]) for index in wanted}), text
