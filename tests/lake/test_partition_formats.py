"""Tables whose partitions differ in format, in the home's catalog."""

import pytest

from tests.helpers.avro_files import read_avro, schema_property, write_avro
from tests.helpers.guarding import CHECKED, PLANTED, denial, sessions
from tests.helpers.peers import read_folder
from tests.helpers.schemas import record
from tests.helpers.serving import serve
from tests.helpers.text_files import COMMAS

SERDES = "org.apache.hadoop.hive.serde2"
MIXED = f"""
    CREATE TABLE t (n INT, s STRING) PARTITIONED BY (k INT) {COMMAS}; INSERT INTO t VALUES (1, 'a', 1);
    ALTER TABLE t SET SERDE '{SERDES}.lazy.LazySimpleSerDe' WITH SERDEPROPERTIES ('field.delim' = '|');
    INSERT INTO t VALUES (2, 'b,', 2);
    ALTER TABLE t SET SERDE '{SERDES}.OpenCSVSerde'; INSERT INTO t VALUES (3, 'c', 3);
    ALTER TABLE t SET FILEFORMAT AVRO; INSERT INTO t VALUES (4, 'd', 4);
    ALTER TABLE t SET FILEFORMAT PARQUET; INSERT INTO t VALUES (5, 'e', 5);"""
ROWS = [["1", "a", "1"], ["2", "b,", "2"], ["3", "c", "3"], ["4", "d", "4"], ["5", "e", "5"]]
ALL = "SELECT * FROM t ORDER BY k, n"


@pytest.fixture
def mixed(dipper):
    dipper.answers(MIXED)
    return dipper.home / "warehouse/t"


def test_each_partition_keeps_the_format_that_it_was_written_in(dipper, mixed):
    assert [next((mixed / f"k={k}").iterdir()).read_text() for k in (1, 2)] == ["1,a\n", "2|b,\n"]
    assert (read_avro(mixed / "k=4"), read_folder(mixed / "k=5")) == ([{"n": 4, "s": "d"}], [(5, "e")])
    answer = dipper.answer(ALL)
    assert (answer.rows, answer.types) == (ROWS, ["int", "string", "int"])
    assert (
        dipper.value("SELECT count(*) FROM t a JOIN t b USING (n) WHERE a.input__file__name = b.input__file__name")
        == "5"
    )
    assert (
        dipper.rows("CREATE VIEW v AS SELECT * FROM t; CREATE TABLE u AS SELECT * FROM v; SELECT * FROM u ORDER BY k")
        == ROWS
    )
    assert "AvroSerDe" in str(dipper.rows("DESCRIBE FORMATTED t PARTITION (k = 4)"))


def test_pruned_partitions_are_not_opened(dipper, mixed):
    for k in 1, 5:
        (mixed / f"k={k}/bad").write_bytes(b"Obj\x01\0")
    assert dipper.rows("SELECT * FROM t WHERE k BETWEEN 2 AND 4 ORDER BY k") == ROWS[1:4]
    assert dipper.rows("SELECT * FROM t WHERE k % 2 = 0 ORDER BY k") == ROWS[1::2]


def test_a_format_follows_its_partition(dipper, mixed, tmp_path):
    script = """
        ALTER TABLE t PARTITION (k = 4) RENAME TO PARTITION (k = 6); ALTER TABLE t RENAME TO u; ANALYZE TABLE u COMPUTE STATISTICS;
        DROP TABLE u; UNDROP TABLE u; ALTER TABLE u RENAME TO t; MSCK REPAIR TABLE t; ALTER TABLE t ADD COLUMNS (more INT);
        SELECT n, s, k FROM t ORDER BY k"""
    assert dipper.rows(script) == [*ROWS[:3], ROWS[4], ["4", "d", "6"]]
    assert ["numRows", "5"] in dipper.rows("SHOW TBLPROPERTIES t")
    (mixed / "k=6").rename(tmp_path / "moved")
    assert (
        dipper.value(f"ALTER TABLE t PARTITION (k = 6) SET LOCATION '{tmp_path}/moved'; SELECT s FROM t WHERE k = 6")
        == "d"
    )


def test_writes_are_right_or_refused(dipper, mixed):
    for statement in (
        "INSERT INTO t PARTITION (k = 4) VALUES (0, 'x')",
        "INSERT INTO t VALUES (0, 'x', 4), (0, 'x', 5)",
        "UPDATE t SET s = 'x' WHERE k = 4",
        "DELETE FROM t WHERE k > 3",
        "MERGE INTO t USING (SELECT 4 n) o ON t.n = o.n AND t.k = 4 WHEN MATCHED THEN DELETE",
        "ALTER TABLE t PARTITION (k = 4) CONCATENATE",
    ):
        assert "the partition k=4 of `t` has another format" in dipper.error(statement), statement
    assert "has another format" in dipper.error("ALTER TABLE t CHANGE s text STRING")
    assert dipper.rows(ALL) == ROWS
    assert dipper.value("UPDATE t SET n = (SELECT sum(n) FROM t) WHERE k = 5; SELECT n FROM t WHERE k = 5") == "15"
    rows = dipper.rows(f"INSERT OVERWRITE TABLE t SELECT * FROM t; DELETE FROM t WHERE n = 15; {ALL}")
    assert rows == ROWS[:4]
    assert sorted(read_folder(mixed)) == [(int(n), s, int(k)) for n, s, k in rows]


def test_columns_keep_their_names_and_places_while_formats_find_them_differently(dipper):
    dipper.answers("""
        CREATE TABLE t (n INT, s STRING) PARTITIONED BY (k INT); INSERT INTO t VALUES (1, 'a', 1);
        ALTER TABLE t SET FILEFORMAT TEXTFILE; INSERT INTO t VALUES (2, 'b', 2)""")
    for change in "CHANGE s text STRING", "CHANGE s s STRING FIRST", "REPLACE COLUMNS (s STRING)":
        assert "columns can only be added" in dipper.error(f"ALTER TABLE t {change}")
    rows = dipper.rows(f"ALTER TABLE t CHANGE n n BIGINT; ALTER TABLE t ADD COLUMNS (x INT); {ALL}")
    assert rows == [["1", "a", "NULL", "1"], ["2", "b", "NULL", "2"]]


def test_one_partitions_format_is_set_and_loaded(dipper, tmp_path):
    file = write_avro(tmp_path / "a.avro", record("R", ("n", "int")), [{"n": 7}])
    load = f"LOAD DATA LOCAL INPATH '{file}' INTO TABLE t PARTITION (k = 1)"
    dipper.answers("CREATE TABLE t (n INT) PARTITIONED BY (k INT); ALTER TABLE t ADD PARTITION (k = 1)")
    assert "as Parquet" in dipper.error(load)
    assert dipper.rows(f"ALTER TABLE t PARTITION (k = 1) SET FILEFORMAT AVRO; {load}; SELECT * FROM t") == [["7", "1"]]
    # The partition is an ordinary one again as soon as the two formats agree.
    assert dipper.value("ALTER TABLE t SET FILEFORMAT AVRO; INSERT INTO t VALUES (1, 1); SELECT sum(n) FROM t") == "8"
    for statement, message in {
        "PARTITION (k = 1) SET FILEFORMAT RCFILE": "cannot read or write RCFile",
        "PARTITION (k = 1) SET SERDE 'no.Such'": "is not supported",
        "PARTITION (k = 2) SET FILEFORMAT PARQUET": "no partition",
        "SET FILEFORMAT CSV": "is not supported",
    }.items():
        assert message in dipper.error(f"ALTER TABLE t {statement}")


def test_columns_come_from_the_avro_schema_in_every_partition(dipper):
    schema = record("R", ("n", "long"), {"name": "added", "type": ["null", "string"], "default": None})
    answer = dipper.answer(f"""
        CREATE TABLE t (n INT) PARTITIONED BY (k INT); INSERT INTO t VALUES (1, 1); ALTER TABLE t SET FILEFORMAT AVRO;
        ALTER TABLE t SET {schema_property(schema)}; INSERT INTO t VALUES (2, 'b', 2); {ALL}""")
    assert (answer.rows, answer.types) == ([["1", "NULL", "1"], ["2", "b", "2"]], ["bigint", "string", "int"])


def test_table_without_partitions_only_changes_how_it_reads(dipper, tmp_path):
    write_avro(tmp_path / "t/a", record("R", ("n", "int")), [{"n": 7}])
    assert "STORED AS AVRO" in dipper.error(f"CREATE EXTERNAL TABLE t (n INT) LOCATION '{tmp_path}/t'; SELECT * FROM t")
    assert "not converted" in dipper.call("-e", "ALTER TABLE t SET FILEFORMAT AVRO").stderr
    assert dipper.value("SELECT * FROM t") == "7"
    assert "a view" in dipper.error("CREATE VIEW v AS SELECT 1 n; ALTER TABLE v SET FILEFORMAT AVRO")


@pytest.mark.parametrize("settings", [CHECKED, {"hive.users.in.admin.role": "boss"}], ids=["grants", "masks alone"])
def test_masks_and_filters_cover_every_format(dipper, mixed, settings):
    dipper.answers(f"""
        ALTER TABLE t ALTER COLUMN s SET MASK concat('{PLANTED}', n); ALTER TABLE t SET ROW FILTER n <> 3;
        GRANT SELECT ON t TO ROLE public""")
    with serve(dipper, settings) as server, sessions(server) as connect:
        ann = connect("ann")
        assert ann(ALL) == [(n, f"{PLANTED}{n}", n) for n in (1, 2, 4, 5)]
        # Another separator would move the masked text into a column that shows.
        for change in "PARTITION (k = 2) SET SERDEPROPERTIES ('field.delim' = ',')", "SET FILEFORMAT TEXTFILE":
            assert "denied" in denial(ann, f"ALTER TABLE t {change}").lower()
