"""Files in FROM: formats, patterns, folders, streams, and the statements that read them."""

import bz2
import datetime
import gzip
import importlib
import json
import os
import subprocess
import threading
import uuid
from decimal import Decimal

import fastavro
import pytest

from tests.helpers.clustered import SMALL_TASKS
from tests.helpers.harness import producer, send
from tests.helpers.iceberg import sql_catalog
from tests.helpers.peers import pa, pq, write_parquet
from tests.helpers.stores import HdfsPlace, S3Place

orc = importlib.import_module("pyarrow.orc")
AVRO_TYPES = {int: "long", str: "string", float: "double"}


def write_avro(path, rows):
    fields = [{"name": name, "type": ["null", AVRO_TYPES[type(value)]]} for name, value in rows[0].items()]
    with path.open("wb") as out:
        fastavro.writer(out, {"type": "record", "name": "r", "fields": fields}, rows, codec="deflate")


def as_csv(rows):
    return "".join(",".join(map(str, line)) + "\n" for line in [rows[0], *(row.values() for row in rows)]).encode()


def as_json(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


WRITERS = {
    "parquet": lambda path, rows: pq.write_table(pa.Table.from_pylist(rows), path),
    "orc": lambda path, rows: orc.write_table(pa.Table.from_pylist(rows), path),
    "avro": write_avro,
    "csv": lambda path, rows: path.write_bytes(as_csv(rows)),
    "json": lambda path, rows: path.write_bytes(as_json(rows)),
    "array": lambda path, rows: path.write_text(json.dumps(rows, indent=2)),
    "gzip": lambda path, rows: path.write_bytes(gzip.compress(as_json(rows))),
    "bzip2": lambda path, rows: path.write_bytes(bz2.compress(as_csv(rows))),
    "zstd": lambda path, rows: path.write_bytes(pa.compress(as_csv(rows), "zstd", asbytes=True)),
    "lz4": lambda path, rows: path.write_bytes(pa.compress(as_json(rows), "lz4", asbytes=True)),
}


def write(path, rows, kind="csv"):
    path.parent.mkdir(parents=True, exist_ok=True)
    WRITERS[kind](path, rows)


def described(answer):
    return [(row[0].strip(), row[1].strip()) for row in answer.rows]


@pytest.mark.parametrize("kind", WRITERS)
def test_content_tells_the_format_and_columns_unite_by_name(dipper, tmp_path, kind):
    write(tmp_path / "in/a", [{"id": 1, "name": "Ann", "n": 5}], kind)
    write(tmp_path / "in/b.gz", [{"n": 2.5, "city": "Oslo", "id": 2}], kind)
    one, both = dipper.answers(f"SELECT a.name FROM '{tmp_path}/in/a'; SELECT * FROM '{tmp_path}/in' ORDER BY id")
    assert one.rows == [["Ann"]]
    assert both.types == ["bigint", "string", "double", "string"]
    assert both.rows == [["1", "Ann", "5.0", "NULL"], ["2", "NULL", "2.5", "Oslo"]]
    done = dipper.call("-e", "SELECT name FROM '/dev/stdin'", stdin=(tmp_path / "in/a").read_bytes())
    assert done.stdout.split()[1:] == ["Ann"], done.stderr


def test_parquets_types(dipper, tmp_path):
    moment = datetime.datetime(2031, 4, 9, 7, 5)
    instant = ("timestamp with local time zone", "2031-04-09 07:05:00.0 UTC")
    cases = [
        (pa.array([255], pa.uint8()), "smallint", "255"),
        (pa.array([2**32 - 1], pa.uint32()), "bigint", str(2**32 - 1)),
        (pa.array([2**64 - 1], pa.uint64()), "decimal(20,0)", str(2**64 - 1)),
        (pa.array([1.5], pa.float32()), "float", "1.5"),
        (pa.array([Decimal("1.25")], pa.decimal128(9, 2)), "decimal(9,2)", "1.25"),
        (pa.array([Decimal(10**45)], pa.decimal256(50, 0)), "string", str(10**45)),
        (pa.array([moment], pa.timestamp("ms")), "timestamp", "2031-04-09 07:05:00"),
        (pa.array([moment], pa.timestamp("ns")), "timestamp", "2031-04-09 07:05:00"),
        (pa.array([moment], pa.timestamp("us", "UTC")), *instant),
        (pa.array([moment], pa.timestamp("ns", "UTC")), *instant),
        (pa.array([moment.time()]), "string", "07:05:00"),
        (pa.array([uuid.UUID(int=1).bytes], pa.uuid()), "string", str(uuid.UUID(int=1))),
        (pa.array([b"ab"]), "binary", "ab"),
        (pa.array([None]), "string", "NULL"),
        (pa.array(["x"]).dictionary_encode(), "string", "x"),
        (pa.array([[{"Ab": 1}]]), "array<struct<ab:bigint>>", '[{"ab":1}]'),
        (
            pa.array([[("k", [1])]], pa.map_(pa.string(), pa.list_(pa.int8()))),
            "map<string,array<tinyint>>",
            '{"k":[1]}',
        ),
    ]
    pq.write_table(pa.table({f"C {n}": case[0] for n, case in enumerate(cases)}), tmp_path / "a")
    answer = dipper.answer(f"SELECT * FROM '{tmp_path}/a'")
    assert list(zip(answer.types, answer.rows[0], strict=True)) == [case[1:] for case in cases]


def test_files_that_disagree(dipper, tmp_path):
    query = f"SELECT * FROM '{tmp_path}/in' ORDER BY 1"
    write_parquet(tmp_path / "in/a", {"ID": pa.array([1], pa.int32()), "s": [{"x": 1}]})
    write_parquet(tmp_path / "in/b", {"id": [2**40], "s": [{"Y": "y"}]})
    assert dipper.rows(query) == [["1", '{"x":1,"y":null}'], [str(2**40), '{"x":null,"y":"y"}']]
    write_parquet(tmp_path / "in/c", {"id": ["three"]})
    assert f"`id` is bigint in {tmp_path}/in/b, but string in {tmp_path}/in/c" in dipper.error(query)
    write_parquet(tmp_path / "in/c", {"id": [1], "Id": [2]})
    assert 'both "id" and "Id"' in dipper.error(query)
    write(tmp_path / "in/c", [{"id": 1}], "json")
    assert f"{tmp_path}/in/a is Parquet, but {tmp_path}/in/c is JSON" in dipper.error(query)
    (tmp_path / "in/c").write_bytes((tmp_path / "in/a").read_bytes()[:-20])
    assert f"cannot read {tmp_path}/in/c as Parquet" in dipper.error(query)
    (tmp_path / "a.parquet").write_text("Access denied")
    assert "a.parquet is not Parquet" in dipper.error(f"SELECT * FROM '{tmp_path}/a.parquet'")


def test_json_past_the_sample(dipper, tmp_path):
    write(tmp_path / "a", [{"id": n, "at": {"City": "Oslo"}} for n in range(100)] + [{"id": 2.5, "late": 1}], "json")
    query = f"SELECT * FROM '{tmp_path}/a' WHERE id = 2.5"
    assert dipper.rows(query) == [["2.5", "NULL", "1"]]
    error = dipper.error(f"SET dipper.path.sample.bytes=200; {query}")
    assert all(part in error for part in ("a key that first appears later", "column `id`", "SET dipper.bad.records"))
    (tmp_path / "a.jsonl").write_text('// today\n{"id": 1}\n')
    assert "a.jsonl at byte 0" in dipper.error(f"SELECT * FROM '{tmp_path}/a.jsonl'")


def test_a_copy_misses_no_late_key(dipper, tmp_path):
    write(tmp_path / "a", [{"text": "x" * 5000}] * 1000 + [{"late": 7}], "json")
    assert "a key that first appears later" in dipper.error(f"SELECT late FROM '{tmp_path}/a'")
    assert dipper.value(f"CREATE TABLE t AS SELECT * FROM '{tmp_path}/a'; SELECT max(late) FROM t") == "7"


def test_patterns(dipper, tmp_path):
    names = ["a1.csv", "a2.csv", "b1.csv", "[b]1.csv", "x/a3.csv", "x/y/a4.csv", "_x/a5.csv", ".a6.csv", "z.csv/part"]
    for name in names:
        write(tmp_path / "in" / name, [{"id": 1, "name": name}])
    (tmp_path / "in/x/loop").symlink_to(tmp_path / "in")
    wanted = {
        "a*.csv": [0, 1],
        "?1.csv": [0, 2],
        "[ab]1.csv": [0, 2],
        "[b]1.csv": [3],
        "{a{1,2},x/a3,a1}.csv": [0, 1, 4],
        "**/a?.csv": [0, 1, 4, 5],
        "x/**/*.csv": [4, 5],
        "*/a*": [4],
        "_*/*": [6],
        "z*": [8],
        "": [0, 1, 2, 3, 4, 5, 8],
    }
    answers = dipper.answers(";".join(f"SELECT name FROM '{tmp_path}/in/{pattern}'" for pattern in wanted))
    for (pattern, places), answer in zip(wanted.items(), answers, strict=True):
        assert sorted(name for [name] in answer.rows) == sorted(names[place] for place in places), pattern
    assert "no file matches" in dipper.error(f"SELECT * FROM '{tmp_path}/in/*.orc'")
    assert "did you mean 'a1.csv'" in dipper.error(f"SELECT * FROM '{tmp_path}/in/a1.cvs'")
    assert "takes quotes, as in 'a1.csv'" in dipper.error("SELECT * FROM a1.csv")
    assert "a column after a space" in dipper.error("DESCRIBE shop.orders.id")
    assert "choices" in dipper.error(f"SELECT * FROM '{tmp_path}/{'{a,b}' * 40}'")
    assert "no versions" in dipper.error(f"SELECT * FROM '{tmp_path}/in' FOR SYSTEM_VERSION AS OF 1")
    (tmp_path / "in/_delta_log").mkdir()
    assert "a Delta table" in dipper.error(f"SELECT * FROM '{tmp_path}/in'")


def stock_keyed(folder, kind):
    for n, name in enumerate(["2031-04-09/N=1/m=01", "2031-04-10/N=2/m=a%2Fb", "__HIVE_DEFAULT_PARTITION__/N=10/m=03"]):
        write(folder / f"day={name}/part", [{"n": -1, "id": n}], kind)
    (folder / "_SUCCESS").touch()


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_folders_give_typed_keys_that_prune(dipper, tmp_path, kind):
    stock_keyed(tmp_path / "in", kind)
    everything, columns = dipper.answers(f"SELECT * FROM '{tmp_path}/in' ORDER BY n; DESCRIBE '{tmp_path}/in/*'")
    assert everything.rows == [
        ["0", "2031-04-09", "1", "01"],
        ["1", "2031-04-10", "2", "a/b"],
        ["2", "NULL", "10", "03"],
    ]
    assert described(columns)[:4] == [("id", "bigint"), ("day", "date"), ("n", "bigint"), ("m", "string")]
    (tmp_path / "in/day=2031-04-09/N=1/m=01/part").write_bytes(b"PAR1\0damaged")
    pruned = dipper.answer(f"SELECT id FROM '{tmp_path}/in' WHERE day > '2031-04-09'")
    assert (pruned.rows, pruned.stats["files_read"]) == ([["1"]], 1)
    assert "m=01/part" in dipper.error(f"SELECT id FROM '{tmp_path}/in'")


@pytest.mark.parametrize("store", ["s3", pytest.param("hdfs", marks=pytest.mark.long)])
def test_stores(request, dipper, tmp_path, store):
    place = (S3Place if store == "s3" else HdfsPlace)(dipper, request.getfixturevalue(store))
    for kind in ("parquet", "gzip"):
        stock_keyed(tmp_path / "up" / kind, kind)
    place.upload(tmp_path / "up", "in")
    paths = ["parquet", "gzip/**/p*", "{gzip,none}/day=2031-04-10", "parquet/day=2031-04-10/N=2/m=a%2Fb/part"]
    answers = place.dipper.answers(";".join(f"SELECT id, m FROM '{place.uri}/in/{path}' WHERE n = 2" for path in paths))
    assert [answer.rows for answer in answers] == [[["1", "a/b"]]] * len(paths)
    assert "there is no file or folder" in place.dipper.error(f"SELECT * FROM '{place.uri}/in/none'")


def test_spark(dipper, spark, tmp_path):
    for n in range(4):
        (tmp_path / f"k={n}").mkdir()
        text = "Report\n\nid;price\n" + "".join(f"{row};{n},5\n" for row in range(500))
        (tmp_path / f"k={n}/part").write_bytes(gzip.compress(text.encode("utf-16")))
    clustered = dipper.given(spark.settings | SMALL_TASKS | {"hive.execution.engine": "spark"}, **spark.environment)
    query = f"SELECT k, sum(price) FROM '{tmp_path}/k=*' JOIN '/dev/stdin' USING (id) GROUP BY k ORDER BY k"
    done = clustered.call("--stats", "--showHeader=false", "-e", query, stdin=b"id\n1\n2\n")
    assert done.stdout == "0\t1.0\n1\t3.0\n2\t5.0\n3\t7.0\n", done.stderr
    assert json.loads(done.stderr.splitlines()[-1])["tasks"] > 1


def test_iceberg(dipper, tmp_path):
    rows = pa.table({"id": [1, 2, 3]})
    table = sql_catalog(tmp_path).create_table("default.t", rows.schema)
    table.append(rows)
    first, earlier = table.current_snapshot().snapshot_id, table.metadata_location
    table.delete("id = 2")
    sources = [f"'{table.location()}'", f"'{earlier}'", f"'{table.metadata_location}' FOR SYSTEM_VERSION AS OF {first}"]
    answers = dipper.answers(";".join(f"SELECT sum(id) FROM {source}" for source in sources))
    assert [answer.rows for answer in answers] == [[["4"]], [["6"]], [["6"]]]
    assert described(dipper.answer(f"DESCRIBE '{earlier}'")) == [("id", "bigint")]
    dipper.answers(f"CREATE TABLE own STORED BY ICEBERG AS SELECT * FROM '{earlier}'; DELETE FROM own WHERE id = 1")
    done = dipper.call("--showHeader=false", "-e", f"SELECT sum(id) FROM '{dipper.home}/warehouse/own'")
    assert (done.stdout, done.stderr) == ("5\n", "")


def test_streams(dipper, tmp_path):
    twice = "SELECT count(*) FROM '/dev/stdin' a JOIN '/dev/stdin' b USING (id); SELECT sum(stdin.id) FROM '/dev/stdin'"
    assert dipper.call("--showHeader=false", "-e", twice, stdin=b"id\n1\n2\n").stdout == "2\n3\n"
    assert list(dipper.home.glob("scratch/*/*")) == []
    assert "holds the statements" in dipper.error("SELECT * FROM '/dev/stdin'")
    assert "holds the statements" in dipper.error("SELECT * FROM '/dev/stdin'", "-f", "/dev/stdin")
    assert "is empty" in dipper.error("", "-e", "SELECT * FROM '/dev/stdin'")
    assert "only once" in dipper.error("id\n1\n", "-e", "CREATE VIEW v AS SELECT * FROM '/dev/stdin'")
    os.mkfifo(tmp_path / "fifo")
    threading.Thread(target=(tmp_path / "fifo").write_text, args=["id\n7\n"], daemon=True).start()
    assert dipper.value(f"SELECT id FROM '{tmp_path}/fifo'") == "7"
    shell = ["bash", "-c", """"$@" -e "SELECT id FROM '"<(printf 'id\\n8\\n')"'" """, "bash"]
    assert subprocess.check_output([*shell, *dipper.command("--showHeader=false")], text=True) == "8\n"


def test_statements_keep_a_relative_paths_meaning(dipper, kafka, table, tmp_path, monkeypatch):
    topic = table("id INT", [{"id": 1}, {"id": 2}])
    write(tmp_path / "it's [here]/Ids.csv", [{"id": 2, "name": "Bo"}])
    monkeypatch.chdir(tmp_path / "it's [here]")
    joined = dipper.rows("""
        CREATE TABLE copied AS SELECT * FROM 'Ids.csv'; INSERT INTO copied SELECT * FROM './I*';
        MERGE INTO copied USING 'Ids.csv' s ON copied.id = s.id + 1 WHEN NOT MATCHED THEN INSERT VALUES (3, s.name);
        CREATE VIEW v AS SELECT name FROM 'I*.csv' WHERE id IN (SELECT * FROM (SELECT id FROM 'Ids.csv') i);
        CREATE TABLE named (name STRING);
        CREATE PIPE p AS INSERT INTO named SELECT ids.name FROM t JOIN 'Ids.csv' ON t.id = ids.id; RUN PIPE p;
        APPLY CHANGES INTO latest FROM 'Ids.csv' KEYS (id) STORED AS SCD TYPE 1;
        SELECT (SELECT sum(id) FROM copied), name FROM latest""")
    assert joined == [["7", "Bo"]]
    write(tmp_path / "it's [here]/Ids.csv", [{"name": "Cy", "id": 3}])
    send(producer(kafka), topic, [{"id": 3}])
    monkeypatch.chdir(tmp_path)
    viewed, piped = dipper.answers("RUN PIPE p; SELECT * FROM v; SELECT * FROM named ORDER BY name")[-2:]
    assert (viewed.rows, piped.rows) == ([["Cy"]], [["Bo"], ["Cy"]])


@pytest.mark.parametrize("kind", ["parquet", "orc", "avro"])
def test_like_file(dipper, tmp_path, kind):
    write(tmp_path / "in/a", [{"Id": 1, "name": "Ann"}], kind)
    like = f"LIKE FILE {kind} '{tmp_path}/in/a'"
    over, keyed, empty = dipper.answers(f"""
        CREATE EXTERNAL TABLE over {like} LOCATION '{tmp_path}/in'; SELECT * FROM over;
        CREATE TABLE keyed {like} PARTITIONED BY (id INT) STORED AS TEXTFILE; DESCRIBE keyed;
        CREATE TABLE ice {like} STORED BY ICEBERG; SELECT * FROM ice""")
    assert over.rows == [["1", "Ann"]]
    assert described(keyed)[:2] == [("name", "string"), ("id", "int")]
    assert (empty.types, empty.rows) == (["bigint", "string"], [])
    assert f"is {kind.upper()}, not JSONFILE" in dipper.error(f"CREATE TABLE t LIKE FILE JSONFILE '{tmp_path}/in/a'")
