"""Homes that releases have made open whole, and one from a later release is left as it is."""

import json
import shutil
import sqlite3
import tarfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from devtools.broker import Kafka
from tests.helpers.avro_files import write_avro
from tests.helpers.guarding import CHECKED
from tests.helpers.harness import CASES, consume, producer, send
from tests.helpers.serving import serve
from tests.helpers.web import Api

HOMES = CASES / "homes"
ORDERS = 5_000


def send_orders(kafka, numbers):
    orders = [{"id": n, "card": f"card{n:05}", "region": ["north", "a/b"][n % 2], "total": n / 2} for n in numbers]
    send(producer(kafka, compression_type="zstd"), "orders", orders)


def add_library(dipper):
    """It is no part of what a home stores."""
    dipper.home.mkdir(0o700, exist_ok=True)
    return Path(shutil.copy(Path(dipper.program).parent.parent / "examples/functions.so", dipper.home))


def record(dipper, archive):
    folder = dipper.home.parent
    with Kafka() as kafka:
        for topic in "orders", "copies":
            kafka.create_topic(topic)
        send_orders(kafka, range(ORDERS))
        library = add_library(dipper)
        variables = [f"--hivevar=brokers={kafka.servers}", f"--hivevar=home={dipper.home}"]
        dipper.answers((HOMES / "statements.sql").read_text(), *variables)
        library.unlink()
        with serve(dipper, CHECKED) as server:
            assert Api(server, "cy").query("SELECT id FROM shop.orders").status == 403
        kafka.keep_data(folder / "broker")
    with tarfile.open(archive, "w:xz") as tar:
        for name in "home", "broker":
            tar.add(
                folder / name, name, filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False)
            )


def version_of(dipper):
    return dipper.call("--version").stdout.split()[-1]


def test_this_version_has_left_a_home(request, dipper):
    archive = HOMES / f"{version_of(dipper)}.tar.xz"
    if request.config.getoption("record_home"):
        record(dipper, archive)
    assert archive.exists(), "run ./dev test upgrade --record-home"


def unpack(archive, dipper):
    with tarfile.open(archive) as tar:
        tar.extractall(dipper.home.parent, filter="tar")


@contextmanager
def reopened(archive, dipper):
    """Gives the broker, which has another port than it had."""
    unpack(archive, dipper)
    add_library(dipper)
    kafka = Kafka()
    kafka.earlier_data = dipper.home.parent / "broker"
    with kafka:
        for table in "orders", "copies":
            dipper.answers(
                f"ALTER TABLE shop.{table} SET TBLPROPERTIES ('kafka.bootstrap.servers' = '{kafka.servers}')"
            )
        yield kafka


@pytest.mark.parametrize("archive", sorted(HOMES.glob("*.tar.xz")), ids=lambda path: path.name)
def test_a_releases_home_opens_whole(dipper, archive):
    def ask(script):
        return dipper.answer(script, "--database", "shop")

    with reopened(archive, dipper) as kafka:
        assert "Kept for upgrades" in ask("DESCRIBE DATABASE shop").rows[0]
        assert ask("DESCRIBE orders").rows[0][2].strip() == "it's unique"
        assert ask("SELECT * FROM notes").rows == [["é", '["a","b"]']]
        assert ask("SELECT id, twice(id), initials('Kept Whole') FROM large").rows == [["4999", "9998", "KW"]]
        assert ask("SHOW PARTITIONS archive").rows == [["region=a%2Fb"], ["region=north"]]
        statistics = [[cell.strip() for cell in row] for row in ask("DESCRIBE FORMATTED archive").rows]
        assert ["", "numRows", str(ORDERS)] in statistics

        assert [row[:6] for row in ask("SHOW INDEXES ON orders").rows] == [
            ["by_card", "NGRAM", "`card`", "NULL", "current", str(ORDERS)],
            ["by_id", "BLOOM", "`id`", "32400", "current", str(ORDERS)],
        ]
        for condition in "id = 4321", "card LIKE '%d04321%'":
            found = ask(f"SELECT id FROM orders WHERE {condition}")
            assert (found.rows, found.stats["records_read"] <= 2048) == ([["4321"]], True)

        send_orders(kafka, range(ORDERS, ORDERS + 10))
        states = [(row[0], row[3], row[4], row[6]) for row in ask("SHOW PIPES").rows]
        assert states == [
            ("archiving", "NULL", "idle", "10"),
            ("copying", "NULL", "idle", "10"),
            ("resting", "7200", "paused", "5010"),
        ]
        copied = ask("RUN PIPE archiving; RUN PIPE copying; SELECT count(*), sum(id), sum(total) * 2 FROM archive").rows
        assert copied == [["5010", str(sum(range(5010))), f"{sum(range(5010))}.00"]]
        dipper.answers("INSERT INTO shop.copies (id) VALUES (-2)")
        assert [each.value() for each in consume(kafka, "copies")] == [
            b'{"id":%d}' % n for n in [-1, *range(0, 5001, 1000), -2]
        ]
        assert len(list(dipper.home.glob("writers/*"))) == 1

        # Only the events that were kept beside the table can tell where these late ones belong.
        assert ask("""APPLY CHANGES INTO cities FROM (SELECT * FROM (VALUES (1, 'Bonn', 20), (2, 'Pisa', 5)) e (id, city, seen))
                      KEYS (id) APPLY AS DELETE WHEN city = 'gone' SEQUENCE BY seen STORED AS SCD TYPE 2;
                      SELECT id, city, valid_from, valid_to FROM cities ORDER BY id, valid_from""").rows == [
            ["1", "Oslo", "10", "20"],
            ["1", "Bonn", "20", "30"],
            ["1", "Lyon", "30", "NULL"],
            ["2", "Pisa", "5", "20"],
        ]

        with serve(dipper, CHECKED) as server:
            ann = Api(server, "ann", database="shop")
            assert ann.rows("SELECT id, card FROM orders WHERE id IN (42, 43)") == [[42, "xxxxnnn42"]]
            assert ann.query("SELECT total FROM orders").status == 403
            assert Api(server, "bea").rows("SELECT count(*) FROM shop.notes") == [[1]]
            denied = "SET ROLE admin; SELECT reqUser FROM sys.audit WHERE result = 0 ORDER BY evtTime"
            assert Api(server, "boss").rows(denied) == [["cy"], ["ann"]]


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_later_releases_home_is_refused_untouched(dipper, journal):
    def contents():
        paths = sorted(dipper.home.rglob("*"))
        return [(path, path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths]

    unpack(HOMES / f"{version_of(dipper)}.tar.xz", dipper)
    (dipper.home / "scratch/left-by-a-killed-process").mkdir(parents=True)
    with closing(sqlite3.connect(dipper.home / "catalog.db")) as catalog:
        catalog.executescript(f"PRAGMA journal_mode = {journal}; PRAGMA user_version = 99")
    before = contents()
    for arguments in ["-e", "DROP DATABASE shop CASCADE"], ["pipes"], ["serve", "--port=0", "--web-port=0"]:
        done = dipper.call(*arguments)
        assert (done.returncode, "its format is version 99" in done.stderr, "upgrade Dipper" in done.stderr) == (
            1,
            True,
            True,
        )
    assert contents() == before


def test_avro_table_that_an_earlier_release_kept_for_spark_becomes_readable(dipper, tmp_path):
    """The definition has the form in which 0.1.0 stored Spark's CREATE EXTERNAL TABLE ... STORED AS AVRO."""
    unpack(HOMES / "0.1.0.tar.xz", dipper)
    schema = {"type": "record", "name": "R", "fields": [{"name": "n", "type": "int"}]}
    write_avro(tmp_path / "kept/a", schema, [{"n": 7}])
    classes = "org.apache.hadoop.hive.ql.io.avro.AvroContainer"
    definition = {
        "id": 900,
        "database": "default",
        "name": "kept",
        "kind": "files",
        "columns": [{"name": "n", "type": "int"}],
        "location": str(tmp_path / "kept"),
        "serde": "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
        "external": True,
        "unreadable": "a table of Avro files",
        "input_format": classes + "InputFormat",
        "output_format": classes + "OutputFormat",
    }
    with closing(sqlite3.connect(dipper.home / "catalog.db")) as catalog, catalog:
        catalog.execute("INSERT INTO tables VALUES (900, 'default', 'kept', ?)", [json.dumps(definition)])
    assert dipper.value("INSERT INTO kept VALUES (1); SELECT sum(n) FROM kept") == "8"
