"""One suite for local files, S3, HDFS, and HDFS with Kerberos."""

import gzip
import io
import json

import fastavro
import pytest

from tests.helpers.avro_files import read_avro, write_avro
from tests.helpers.crashes import CHANGES, INTO_FILES, Paused, kill_at_each_step, kill_runs
from tests.helpers.harness import files_in, numbers
from tests.helpers.peers import read_folder, write_parquet
from tests.helpers.stores import HdfsPlace, LocalPlace, S3Place

KEYS = ["a b", "c+d", "50%", "%41", "été", "x/y;z?#&=", "'\"\\"]
# A kill costs a second on HDFS, so the short run tries fewer kinds of statement there.
USUAL_CHANGES = {"local": ["overwrite"], "s3": CHANGES, "hdfs": ["overwrite"], "secured_hdfs": ["create"]}


@pytest.fixture(params=["local", "s3", "hdfs", "secured_hdfs"])
def kind(request):
    return request.param


@pytest.fixture
def place(request, kind, dipper):
    if kind == "local":
        return LocalPlace(dipper)
    return (S3Place if kind == "s3" else HdfsPlace)(dipper, request.getfixturevalue(kind))


def literal(text):
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def test_each_statement_leaves_just_its_rows(place):
    def check(script, table, expected):
        assert sorted((int(n), k) for n, k in place.dipper.rows(f"{script}; SELECT * FROM {table}")) == sorted(expected)
        copy = place.copy()
        assert sorted(read_folder(copy / table)) == sorted(expected)
        assert all(name.startswith(f"{table}/k=") for name in files_in(copy))

    rows = list(enumerate(KEYS))
    values = ", ".join(f"({n}, {literal(k)})" for n, k in rows)
    check(f"CREATE TABLE t (n INT) PARTITIONED BY (k STRING); INSERT INTO t VALUES {values}", "t", rows)
    rows = [(n + 10, k) for n, k in rows[1:]]
    check("DELETE FROM t WHERE n = 0; UPDATE t SET n = n + 10", "t", rows)
    rows.append((1, "c+d"))
    check("INSERT INTO t VALUES (1, 'c+d'); ALTER TABLE t CONCATENATE; ALTER TABLE t RENAME TO u", "u", rows)
    rows = [(2, "c+d"), (12, "new"), *rows[3:-1]]
    check(
        """INSERT OVERWRITE TABLE u VALUES (2, 'c+d'); ALTER TABLE u DROP PARTITION (k = '%41');
           ALTER TABLE u PARTITION (k = '50%') RENAME TO PARTITION (k = 'new')""",
        "u",
        rows,
    )
    check("TRUNCATE TABLE u", "u", [])
    assert place.dipper.answers("MSCK TABLE u") == []
    place.dipper.answers("DROP TABLE u")
    assert not files_in(place.copy())


def test_2500_files_of_another_program_with_awkward_names(place, tmp_path):
    for n in range(2500):
        (tmp_path / "made/k=many").mkdir(parents=True, exist_ok=True)
        (tmp_path / f"made/k=many/{n} é+%2{n % 10}.txt").write_text(f"{n}\n")
    for folder in "k=a b", "k=c+d", "k=50%25", "k=été":
        (tmp_path / "made" / folder).mkdir()
        (tmp_path / "made" / folder / "100% ü+ö.gz").write_bytes(gzip.compress(b"7\n"))
        (tmp_path / "made" / folder / "_SUCCESS").write_text("not a row")
    place.upload(tmp_path / "made", "t")
    dipper = place.dipper
    dipper.answers(
        f"CREATE EXTERNAL TABLE t (n INT) PARTITIONED BY (k STRING) LOCATION '{place.uri}/t/'; MSCK REPAIR TABLE t"
    )
    assert dipper.rows("SELECT k, count(DISTINCT n), sum(n) FROM t GROUP BY k ORDER BY k") == [
        ["50%", "1", "7"],
        ["a b", "1", "7"],
        ["c+d", "1", "7"],
        ["many", "2500", str(sum(range(2500)))],
        ["été", "1", "7"],
    ]
    assert dipper.value("SELECT INPUT__FILE__NAME FROM t WHERE k = 'c+d'") == f"{place.uri}/t/k=c+d/100% ü+ö.gz"


def test_large_file_is_written_whole_and_read_in_ranges(place):
    count = 400_000
    place.dipper.answers(
        f"""SET fs.s3a.multipart.size=5M; CREATE TABLE t TBLPROPERTIES ('parquet.compression'='uncompressed')
            AS SELECT n, md5(string(n)) hash FROM {numbers(count)};
            CREATE TABLE lines STORED AS TEXTFILE AS SELECT * FROM t"""
    )
    [file] = place.copy("t").iterdir()
    assert file.stat().st_size > 10 << 20
    assert sorted(n for n, _ in read_folder(file)) == list(range(count))
    for table in "t", "lines":
        assert place.dipper.rows(f"SELECT sum(n), count(*) FROM {table} WHERE hash = md5(string(n))") == [
            [str(sum(range(count))), str(count)]
        ]


def test_files_are_loaded_and_exported(place, tmp_path):
    write_parquet(tmp_path / "here/a+b.parquet", {"n": [1]})
    place.upload(write_parquet(tmp_path / "there/c d.parquet", {"n": [2]}).parent, "incoming")
    place.dipper.answers(
        f"""CREATE TABLE t (n BIGINT); LOAD DATA LOCAL INPATH '{tmp_path}/here' INTO TABLE t;
            LOAD DATA INPATH '{place.uri}/incoming/*.parquet' INTO TABLE t;
            INSERT OVERWRITE DIRECTORY '{place.uri}/out' STORED AS PARQUET SELECT sum(n) total FROM t"""
    )
    assert (place.rows("t"), place.rows("out"), files_in(place.copy("incoming"))) == ([(1,), (2,)], [(3,)], set())


def test_changes_are_applied_with_their_hidden_events(place):
    apply = "APPLY CHANGES INTO d FROM (SELECT * FROM (VALUES {}) s (id, v, seq)) KEYS (id) SEQUENCE BY seq STORED AS SCD TYPE 1;"
    script = apply.format("(1, 'new', 5)") + apply.format("(1, 'late', 4), (2, 'other', 1)")
    assert place.dipper.rows(script + "SELECT id, v FROM d ORDER BY id") == [["1", "new"], ["2", "other"]]


def test_schema_is_read_from_the_store(place, kafka, new_topic, tmp_path):
    schema = {"type": "record", "name": "R", "fields": [{"name": "n", "type": "long"}]}
    (tmp_path / "schemas").mkdir()
    (tmp_path / "schemas/r 1.avsc").write_text(json.dumps(schema))
    place.upload(tmp_path / "schemas", "schemas")
    fastavro.schemaless_writer(value := io.BytesIO(), schema, {"n": 7})
    properties = {"kafka.serde.class": "org.apache.hadoop.hive.serde2.avro.AvroSerDe"}
    topic = new_topic([value.getvalue()])
    declare = kafka.table("t", "", topic, properties | {"avro.schema.url": f"{place.uri}/schemas/r 1.avsc"})
    assert place.dipper.value(f"{declare}; SELECT n FROM t") == "7"
    assert f"{place.path}/none" in place.dipper.error(
        f"ALTER TABLE t SET TBLPROPERTIES ('avro.schema.url'='{place.uri}/none')"
    )


def test_avro_files_with_a_schema_in_the_store(place, tmp_path):
    schema = {"type": "record", "name": "R", "fields": [{"name": "n", "type": "long"}]}
    write_avro(tmp_path / "avro/t/k=1/a", schema, [{"n": 7}], "deflate")
    (tmp_path / "avro/r 1.avsc").write_text(json.dumps(schema))
    place.upload(tmp_path / "avro", "avro")
    script = f"""
        CREATE EXTERNAL TABLE t PARTITIONED BY (k INT) STORED AS AVRO LOCATION '{place.uri}/avro/t'
        TBLPROPERTIES ('avro.schema.url' = '{place.uri}/avro/r 1.avsc'); MSCK REPAIR TABLE t; INSERT INTO t VALUES (8, 1);
        ALTER TABLE t SET FILEFORMAT PARQUET; INSERT INTO t VALUES (9, 2); SELECT sum(n) FROM t"""
    assert place.dipper.value(script) == "24"
    assert sorted(row["n"] for row in read_avro(place.copy("avro/t/k=1"))) == [7, 8]


def test_reader_keeps_its_snapshot(place):
    dipper = place.dipper
    dipper.answers(f"CREATE TABLE t PARTITIONED BY (k) AS SELECT n, n DIV 300000 k FROM {numbers(900_000)}")
    reader = Paused(dipper, "SELECT n FROM t")
    assert dipper.value("INSERT OVERWRITE TABLE t SELECT DISTINCT -1, k FROM t; SELECT sum(n) FROM t") == "-3"
    assert sorted(map(int, reader.rest())) == list(range(900_000))
    assert place.rows("t") == [(-1, 0), (-1, 1), (-1, 2)]
    assert len(files_in(place.copy())) == 3


def test_kill_at_every_step_leaves_the_old_state_or_the_new(place, kind, request):
    def state_of():
        names = [name for [name] in place.dipper.rows("SHOW TABLES")]
        answers = place.dipper.answers("".join(f"SELECT *, INPUT__FILE__NAME FROM {name};" for name in names))
        copy = place.copy()
        assert {f"{place.uri}/{name}" for name in files_in(copy)} == {row[-1] for each in answers for row in each.rows}
        return {name: sorted(read_folder(copy / name)) for name in names}

    for change in CHANGES if request.config.getoption("long") else USUAL_CHANGES[kind]:
        kill_at_each_step(place.dipper, change, state_of)


def test_killed_pipe_runs_leave_each_record_once(place, kafka, new_topic, table, request):
    source = table("n INT", new_topic(partitions=3))
    place.dipper.answers(INTO_FILES.format(600))
    kills = 100 if request.config.getoption("long") else 6
    kill_runs(place.dipper, kafka, source, lambda: [n for n, _ in place.rows("lake")], kills)


def test_parquet_pages_that_are_unpacked_beside_plain_ones(place, tmp_path):
    columns = {"a": range(200_000), "b": [str(n) for n in range(200_000)]}
    split = {"use_dictionary": False, "use_byte_stream_split": ["a"], "compression": "none", "row_group_size": 150_000}
    place.upload(write_parquet(tmp_path / "split/f", columns, **split).parent, "t")
    script = "CREATE EXTERNAL TABLE t (a INT, b STRING); SELECT sum(a) FROM t WHERE string(a) = b"
    assert place.dipper.value(script) == str(sum(range(200_000)))


def test_spark_workers_read_and_write_with_the_drivers_logins(dipper, s3, secured_hdfs, spark):
    bucket, cluster = S3Place(dipper, s3), HdfsPlace(dipper, secured_hdfs)
    keys = {
        "AWS_ACCESS_KEY_ID": s3.settings["fs.s3a.access.key"],
        "AWS_SECRET_ACCESS_KEY": s3.settings["fs.s3a.secret.key"],
    }
    both = cluster.dipper.given(
        {"fs.s3a.endpoint": s3.settings["fs.s3a.endpoint"]}, **bucket.dipper.environment | keys | spark.environment
    )
    both.answers(f"CREATE TABLE a PARTITIONED BY (k) AS SELECT n, n % 3 k FROM {numbers(3000)}")
    settings = "".join(f"SET {key}={value};" for key, value in spark.settings.items())
    answer = both.answer(
        f"""{settings} SET hive.execution.engine=spark; SET dipper.spark.split.bytes=1000; SET dipper.spark.small.rows=0;
            CREATE TABLE b PARTITIONED BY (k) STORED AS PARQUET LOCATION '{bucket.uri}/b' AS SELECT * FROM a;
            CREATE TABLE c AS SELECT * FROM b; SELECT k, count(*) FROM c GROUP BY k ORDER BY k"""
    )
    assert answer.rows == [[str(k), "1000"] for k in range(3)]
    assert answer.stats["tasks"] > 1
    assert bucket.rows("b") == cluster.rows("c") == [(n, n % 3) for n in range(3000)]
    assert not [name for each in (bucket, cluster) for name in files_in(each.copy()) if "_dipper" in name]


def test_a_dropped_table_comes_back_from_the_stores_trash(place):
    dipper = place.dipper.given({"fs.trash.interval": "60"})
    dipper.answers("CREATE TABLE t (n INT) PARTITIONED BY (k STRING); INSERT INTO t VALUES (1, 'a b'), (2, 'c+%')")
    dipper.answers("INSERT OVERWRITE TABLE t VALUES (3, 'a b'); DROP TABLE t")
    assert not files_in(place.copy("t"))
    assert [row[2::3] for row in dipper.rows("SHOW TRASH")] == [["OVERWRITE", "1"], ["DROP", "2"]]
    dipper.answers("UNDROP TABLE t; PURGE TABLE t")
    assert place.rows("t") == [(2, "c+%"), (3, "a b")]
    assert all(name.startswith("t/") for name in files_in(place.copy()))
