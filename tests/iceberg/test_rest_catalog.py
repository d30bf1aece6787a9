"""The tables of a real REST catalog, beside PyIceberg and Spark."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.helpers.harness import files_in, producer, send
from tests.helpers.iceberg import rows_of
from tests.helpers.peers import pa
from tests.helpers.rest_catalog import Gateway, json_reply, new_namespace, peer_of, refusal
from tests.helpers.spark_iceberg import IcebergSpark


@pytest.fixture(scope="module")
def peer(rest):
    return peer_of(rest)


@pytest.fixture
def shop(peer):
    return new_namespace(peer)


@pytest.fixture
def dipper(dipper, rest):
    return dipper.given(rest.settings())


def fill(peer, name, location=None, **columns):
    rows = pa.table(columns)
    peer.create_table(name, rows.schema, location).append(rows)


def folder_of(table):
    return Path(urlsplit(table.location()).path)


def test_both_directions_with_pyiceberg(dipper, peer, shop):
    fill(peer, (shop, "orders"), id=[1, 2, 3], city=["Oslo", "Bergen", "Tromsø"])
    orders = f"rest.{shop}.orders"
    assert dipper.rows(f"SELECT o.city FROM {orders} o WHERE id > 1 ORDER BY id") == [["Bergen"], ["Tromsø"]]
    assert [" ".join(row).split() for row in dipper.rows(f"DESCRIBE {orders}")] == [
        ["id", "bigint"],
        ["city", "string"],
    ]
    dipper.answers(f"""
        INSERT INTO {orders} VALUES (4, 'Bodø');
        ALTER TABLE {orders} ADD COLUMNS (total DOUBLE);
        ALTER TABLE {orders} SET PARTITION SPEC (bucket(2, id));
        ALTER TABLE {orders} SET TBLPROPERTIES ('team'='sales');
        DELETE FROM {orders} WHERE id = 1;
        MERGE INTO {orders} o USING (SELECT 2 id UNION ALL SELECT 5) s ON o.id = s.id
        WHEN MATCHED THEN UPDATE SET total = 2.5 WHEN NOT MATCHED THEN INSERT VALUES (s.id, 'Moss', 1)""")
    table = peer.load_table((shop, "orders"))
    assert sorted(rows_of(table)) == [(2, "Bergen", 2.5), (3, "Tromsø", None), (4, "Bodø", None), (5, "Moss", 1)]
    assert (table.properties["team"], str(table.spec().fields[0].transform)) == ("sales", "bucket[2]")
    first = table.snapshots()[0].snapshot_id
    assert dipper.value(f"SELECT sum(id) FROM {orders} FOR SYSTEM_VERSION AS OF {first}") == "6"
    assert dipper.value(f"SELECT count(*) FROM {orders}.snapshots") == str(len(table.snapshots()))
    dipper.answers(f"ALTER TABLE {orders} EXECUTE ROLLBACK({first})")
    assert len(rows_of(peer.load_table((shop, "orders")))) == 3


def test_creating_renaming_and_dropping(dipper, peer, shop):
    inner = f"rest.{shop}.eu"
    dipper.answers(f"""
        CREATE DATABASE {inner} COMMENT 'Europe'; CREATE DATABASE IF NOT EXISTS {inner}; USE {inner};
        CREATE TABLE empty (id INT, s STRUCT<a: ARRAY<INT>>, ts TIMESTAMP) PARTITIONED BY SPEC (day(ts));
        CREATE TABLE IF NOT EXISTS empty (other INT);
        CREATE TABLE copy PARTITIONED BY SPEC (truncate(2, t)) AS SELECT named_struct('a', array(1)) s, 'abc' t;
        CREATE TABLE none AS SELECT * FROM copy WHERE false;
        ALTER TABLE copy RENAME TO rest.{shop}.moved""")
    assert peer.load_namespace_properties((shop, "eu"))["comment"] == "Europe"
    assert dipper.rows(f"DESCRIBE DATABASE {inner}") == [[inner, "Europe", ""]]
    assert [inner] in dipper.rows("SHOW DATABASES")
    assert dipper.rows(f"SHOW TABLES IN {inner}") == [["empty"], ["none"]]
    assert str(peer.load_table((shop, "eu", "empty")).spec().fields[0].transform) == "day"
    moved = peer.load_table((shop, "moved"))
    assert rows_of(moved) == [({"a": [1]}, "abc")]

    assert "already exists" in dipper.error(f"CREATE TABLE {inner}.empty (n INT)")
    assert "is not empty" in dipper.error(f"DROP DATABASE {inner}")
    assert "another catalog" in dipper.error(f"ALTER TABLE {inner}.empty RENAME TO default.empty")
    assert "only Iceberg tables" in dipper.error(f"CREATE VIEW {inner}.v AS SELECT 1")
    assert (
        "assert_true"
        in dipper.error(
            f"CREATE TABLE {inner}.bad AS SELECT assert_true(t = '') IS NULL b FROM rest.{shop}.moved"
        ).lower()
    )
    assert not peer.table_exists((shop, "eu", "bad"))
    dipper.answers(f"CREATE TABLE rest.{shop}.purged AS SELECT 1 n")
    purged = folder_of(peer.load_table((shop, "purged")))
    dipper.answers(f"DROP DATABASE {inner} CASCADE; DROP TABLE rest.{shop}.moved; DROP TABLE rest.{shop}.purged PURGE")
    assert peer.list_namespaces(shop) == peer.list_tables(shop) == []
    assert [any(name.endswith(".parquet") for name in files_in(each)) for each in (folder_of(moved), purged)] == [
        True,
        False,
    ]


def test_a_home_keeps_no_trace_that_shows_without_the_catalog(dipper, peer, shop):
    fill(peer, (shop, "t"), n=[1])
    assert dipper.value(f"SELECT n FROM rest.{shop}.t") == "1"
    dipper.settings = {}
    assert dipper.rows("SHOW DATABASES") == [["default"]]
    assert "iceberg.catalog.rest.type" in dipper.error(f"SELECT n FROM rest.{shop}.t")
    assert "there is no REST catalog `rest`" in dipper.error("CREATE DATABASE rest.other")


def test_names_in_any_letter_case_and_with_any_character(dipper, peer, shop, rounds, tmp_path):
    chance = random.Random(rounds)
    for number in range(4 * rounds):
        inner, name = (f"{number}" + "".join(chance.choices("aZÉø +%/?#&=-", k=5)) + "x" for _ in range(2))
        peer.create_namespace((shop, inner))
        fill(peer, (shop, inner, name), f"file://{tmp_path}/{number}", n=[number])
        table = f"REST.{shop}.`{inner}`.`{name}`"
        assert dipper.value(f"INSERT INTO {table} VALUES (100); SELECT sum(n) FROM {table}") == str(number + 100), table
        assert dipper.rows(f"SHOW TABLES IN rest.{shop}.`{inner}`") == [[name.lower()]]
    for number, name in enumerate(("Twin", "TWIN", "Pair", "pair")):
        fill(peer, (shop, name), n=[number])
    assert 'both "TWIN" and "Twin"' in dipper.error(f"SELECT * FROM rest.{shop}.twin")
    assert dipper.value(f"SELECT n FROM rest.{shop}.PAIR") == "3"
    assert "did you mean 'pair'" in dipper.error(f"SELECT * FROM rest.{shop}.pairs")
    assert "there is no table" in dipper.error(f"SELECT * FROM rest.{shop}.`..`")


def test_hives_property_links_a_table(dipper, peer, shop):
    fill(peer, (shop, "Orders"), n=[1])
    dipper.answers(f"""
        CREATE EXTERNAL TABLE linked STORED BY ICEBERG TBLPROPERTIES ('iceberg.catalog'='rest', 'name'='{shop}.Orders');
        INSERT INTO linked VALUES (2); DROP TABLE linked;
        CREATE DATABASE {shop};
        CREATE TABLE {shop}.made (n INT) STORED BY ICEBERG TBLPROPERTIES ('iceberg.catalog'='rest');
        INSERT INTO {shop}.made VALUES (3)""")
    assert sorted(rows_of(peer.load_table((shop, "Orders")))) == [(1,), (2,)]
    assert rows_of(peer.load_table((shop, "made"))) == [(3,)]
    dipper.answers(f"DROP TABLE {shop}.made")
    assert not peer.table_exists((shop, "made"))


def test_writers_that_race_lose_no_row(dipper, peer, shop):
    fill(peer, (shop, "t"), n=[0])
    scripts = ["".join(f"INSERT INTO rest.{shop}.t VALUES ({n});" for n in range(start, 13, 3)) for start in (1, 2, 3)]
    dipper.answers("SHOW TABLES")
    with ThreadPoolExecutor() as threads:
        list(threads.map(dipper.answers, scripts))
    assert sorted(rows_of(peer.load_table((shop, "t")))) == [(n,) for n in range(13)]


def test_a_pipe_goes_on_in_another_home(dipper, peer, shop, kafka, new_topic):
    topic = new_topic([{"n": 1}, {"n": 2}])
    pipe = f"CREATE PIPE p AS INSERT INTO rest.{shop}.t SELECT n FROM kafka.{topic}; RUN PIPE p"
    dipper.answers(f"CREATE TABLE rest.{shop}.t (n BIGINT); {pipe}", "-b", kafka.servers)
    send(producer(kafka), topic, [{"n": 3}])
    dipper.elsewhere().answers(pipe, "-b", kafka.servers)
    assert sorted(rows_of(peer.load_table((shop, "t")))) == [(1,), (2,), (3,)]


def test_configuration_headers_and_pages(dipper, rest, peer, shop):
    def answer(request, forward):
        if request.headers.get("Realm") != "north":
            return refusal(400, "no realm")
        if request.url == "/v1/config?warehouse=a%20b":
            overrides = {"prefix": "main|w%2F1", "uri": "http://127.0.0.1:1"}
            return json_reply({"defaults": {"prefix": "no", "rest-page-size": "9"}, "overrides": overrides})
        assert request.url.startswith("/v1/main%7Cw%2F1/")
        request.url = request.url.replace("main%7Cw%2F1/", "")
        return forward(request)

    for number in range(5):
        peer.create_table((shop, f"t{number}"), pa.schema([("n", pa.int64())]))
    with Gateway(rest, answer) as gateway:
        options = {"warehouse": "a b", "header.Realm": "north", "rest-page-size": "2", "prefix": "mine"}
        assert dipper.given(gateway.settings(options, "Paged")).rows(f"SHOW TABLES IN paged.{shop}") == [
            [f"t{n}"] for n in range(5)
        ]
    pages = [parse_qs(urlsplit(request.url).query) for request in gateway.seen if "/tables?" in request.url]
    assert [page["pageSize"] for page in pages] == [["2"]] * 3


def test_a_query_costs_one_request_and_an_insert_two(dipper, rest, peer, shop):
    fill(peer, (shop, "t"), n=[1])
    with Gateway(rest) as gateway:
        dipper.given(gateway.settings()).answers(f"SELECT * FROM rest.{shop}.t; INSERT INTO rest.{shop}.t VALUES (2)")
    methods = [request.method for request in gateway.seen if "/config" not in request.url]
    assert methods.count("POST") == 1
    assert len(methods) <= 5, "a slow machine may load the table again"
    assert {each["type"] for each in json.loads(gateway.seen[-1].body)["requirements"]} == {
        "assert-table-uuid",
        "assert-ref-snapshot-id",
    }


@pytest.mark.long
def test_both_directions_with_spark(dipper, rest, shop, tmp_path):
    theirs, ours = f"rest.{shop}.theirs", f"rest.{shop}.ours"
    with IcebergSpark(tmp_path / "spark") as spark:
        spark.add_catalog("rest", {"type": "rest", "uri": rest.uri, "cache-enabled": "false"})
        spark.sql(
            f"""CREATE TABLE {theirs} USING iceberg PARTITIONED BY (bucket(3, id))
                TBLPROPERTIES ('write.delete.mode'='merge-on-read') AS SELECT id, string(id) s FROM range(100)""",
            f"DELETE FROM {theirs} WHERE id % 7 = 0",
            f"ALTER TABLE {theirs} RENAME COLUMN s TO label",
        )
        dipper.answers(f"""
            UPDATE {theirs} SET label = 'even' WHERE id % 2 = 0;
            CREATE TABLE {ours} PARTITIONED BY SPEC (truncate(10, id)) AS SELECT * FROM {theirs};
            ALTER TABLE {ours} ADD COLUMNS (more INT); INSERT INTO {ours} VALUES (100, 'last', 1);
            OPTIMIZE TABLE {theirs} REWRITE DATA; ALTER TABLE {theirs} EXECUTE EXPIRE_SNAPSHOTS RETAIN LAST 1""")
        expected = [(n, str(n) if n % 2 else "even") for n in range(100) if n % 7]
        assert spark.sql(f"SELECT * FROM {theirs} ORDER BY id") == expected
        assert spark.sql(f"SELECT * FROM {ours} ORDER BY id") == [(*row, None) for row in expected] + [(100, "last", 1)]
        spark.sql(f"INSERT INTO {ours} VALUES (101, 'Spark', 2)", f"CALL rest.system.rewrite_data_files('{shop}.ours')")
        assert dipper.rows(f"SELECT count(*), sum(more) FROM {ours}") == [[str(len(expected) + 2), "3"]]
