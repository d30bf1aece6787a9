"""The wheel, installed in a new virtual environment: DB-API, Arrow, functions, and the data source for PySpark."""

import datetime
import importlib
import json
import math
import os
import re
import signal
import subprocess
import sys
import sysconfig
import threading
import venv
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pytest

from devtools.cache import ROOT
from devtools.release.wheel import build_wheel
from tests.helpers.clustered import ORDERS, stock
from tests.helpers.harness import Dipper, numbers
from tests.helpers.peers import pa, spark_session
from tests.helpers.serving import ENDLESS, EVERY_TYPE, NUMBERS, STORED, TEXT, UNSTORED


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    venv.create(folder)
    install = ["--python", folder / "bin/python", "install", "--quiet", "--no-compile", build_wheel(folder), "pandas"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return folder


@pytest.fixture(scope="module")
def packages(environment):
    return environment / Path(sysconfig.get_path("purelib")).relative_to(sys.prefix)


@pytest.fixture(scope="module")
def db(packages):
    sys.path.append(str(packages))
    yield importlib.import_module("dipper")
    sys.path.remove(str(packages))


@pytest.fixture
def connection(db, stocked):
    with db.connect(stocked.home, settings={"hive.local.time.zone": "UTC"}) as opened:
        yield opened


def run_script(environment, script, folder, **options):
    clean = {"HOME": str(folder), "PATH": os.defpath, "AWS_EC2_METADATA_DISABLED": "true"}
    clean |= options.pop("variables", {})
    command = [environment / "bin/python", "-c", script]
    return subprocess.Popen(command, cwd=folder, env=clean, stdout=subprocess.PIPE, text=True, **options)


def test_the_manuals_query_gives_a_frame_with_only_the_wheels_libraries(environment, kafka, new_topic, tmp_path):
    topic = new_topic([{"country": "NO", "added": 3}, {"country": "NO", "added": 4}])
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1]
    example = example.replace("edits", topic)
    script = f"""import pandas, pyarrow\n{example.replace("localhost:9092", kafka.servers)}
print(frame.to_json(orient="values")); print(open("/proc/self/maps").read())"""
    with run_script(environment, script, tmp_path) as process:
        rows, maps = process.stdout.read().split("\n", 1)
    assert (process.returncode, json.loads(rows)) == (0, [["NO", 7]])
    ours = set(re.findall(r"\S*lib(?:dipper|duckdb|rdkafka|sasl2)\S*", maps))
    assert len(ours) == 4
    assert all(Path(path).is_relative_to(environment) for path in ours)


def test_a_program_in_c_runs_a_query(stocked):
    def run(query):
        command = [ROOT / "build/examples/query", stocked.home, query]
        return subprocess.run(command, capture_output=True, text=True).stdout

    assert run("SELECT n, array(string(n)) FROM numbers") == f"int array<string> {NUMBERS}\n"
    assert run("SELECT * FROM nothing").startswith("error: there is no table `nothing`")


def test_every_type_arrives_as_pythons_own(db, connection):
    cursor = connection.execute(EVERY_TYPE)
    assert [column[:2] for column in cursor.description] == [(name, kind) for name, kind, *_ in STORED]
    own = {"single": pytest.approx(0.1), "fixed": "ab", "list": [1, None], "pairs": [(7, "x")], "record": {"id": 4}}
    assert cursor.fetchall() == [tuple(own.get(name, value) for name, *_, value in STORED), (None,) * len(STORED)]
    families = {"money": db.NUMBER, "short": db.STRING, "bytes": db.BINARY, "moment": db.DATETIME}
    for name, code, *_ in cursor.description:
        assert name not in families or [code == each for each in families.values()].count(True) == 1
    assert connection.execute(UNSTORED).fetchone() == (
        datetime.datetime(2031, 4, 9, 7, 5, 0, 250000, datetime.UTC),
        18,
        datetime.timedelta(2, 3 * 3600 + 0.5),
        {"tag": 0, "field0": -(2**31), "field1": None},
        None,
    )


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, 0, -(2**31), 2**31, -(2**63), 2**63, -2.5e-300, math.inf, -math.inf),
        *(Decimal("-12345.6780"), Decimal("0.001"), Decimal("1E+3"), TEXT, "", "'; DROP TABLE numbers; -- ? ${x}\0"),
        *(b"", b"\x00\xff", datetime.date(2031, 4, 9), datetime.datetime(2031, 4, 9, 7, 5, 0, 1)),
        datetime.datetime(2031, 4, 9, tzinfo=datetime.timezone(datetime.timedelta(hours=5.5))),
    ],
    ids=repr,
)
def test_a_parameter_stays_a_value(connection, value):
    assert connection.execute("SELECT ?, '?' -- ?", [value]).fetchall() == [(value, "?")]


def test_mistakes_raise_db_apis_errors(db, connection, stocked):
    for kind, pattern, *call in [
        (db.ProgrammingError, "no table `number`.*\nhint: .*numbers", "SELECT * FROM number"),
        (db.ProgrammingError, r"no value was given for the parameter \? number 2", "SELECT ?, ?", [1]),
        (db.ProgrammingError, "2 values were given for 1 parameters", "SELECT ?, '?'", [1, 2]),
        (db.ProgrammingError, "must be a sequence", "SELECT ?", "text"),
        (db.ProgrammingError, "must be a sequence", "SELECT ?", {"name": 1}),
        (db.NotSupportedError, "cannot be a list", "SELECT ?", [[1]]),
        (db.DataError, "does not fit a DECIMAL", "SELECT ?", [10**40]),
        (db.DataError, "overflows the type int", "SELECT n * n FROM numbers ORDER BY 1"),
        (db.OperationalError, "nests more than", "SELECT " + "(" * 100_000),
    ]:
        with pytest.raises(kind, match=pattern):
            connection.execute(*call)
    with pytest.raises(db.ProgrammingError, match="no rows to fetch"):
        connection.execute("SET x=1").fetchone()
    with pytest.raises(db.ProgrammingError, match="no setting"):
        db.connect(stocked.home, settings={"dipper.nothing": 1})
    with pytest.warns(db.Warning, match="no temporary function"):
        connection.execute("DROP TEMPORARY FUNCTION nothing")


def test_closing_ends_results_and_cursors(db, dipper):
    connection = db.connect(dipper.home)
    cursor = connection.execute(f"SELECT a.n FROM {numbers(3000, 'a')}, {numbers(3000, 'b')}")
    connection.close()
    connection.close()
    for call in (cursor.fetchall, connection.cursor, connection.commit, lambda: cursor.execute("SELECT 1")):
        with pytest.raises(db.InterfaceError, match="closed"):
            call()


def test_statements_count_the_rows_that_they_write(connection):
    cursor = connection.execute("CREATE TEMPORARY TABLE t (n INT, s STRING)")
    assert cursor.description is None
    assert cursor.executemany("INSERT INTO t VALUES (?, ?), (9, NULL)", [(1, "a"), (2, None)]).rowcount == 4
    assert cursor.execute("DELETE FROM t WHERE n > ?", [5]).rowcount == 2
    assert cursor.execute("SELECT * FROM t ORDER BY n LIMIT ?", [5]).rowcount == -1
    assert list(cursor) == [(1, "a"), (2, None)]


def test_rows_stream_and_can_be_fetched_in_any_mix_of_ways(connection):
    cursor = connection.execute("SELECT n FROM numbers ORDER BY n")
    other = connection.execute("SELECT a.n FROM numbers a, numbers b")
    assert (cursor.fetchone(), cursor.fetchmany(), cursor.fetchmany(2)) == ((0,), [(1,)], [(2,), (3,)])
    assert cursor.to_arrow()["n"].to_pylist() == list(range(4, NUMBERS))
    assert (cursor.fetchone(), cursor.fetchall()) == (None, [])
    assert len(other.batches().read_next_batch()) > 0
    assert other.progress.rows <= 3 * 65_536


def test_pandas_and_polars_take_arrows_memory(connection):
    query = "SELECT nullif(n + 9007199254740992L, 9007199254740992L) big FROM numbers WHERE n < 2 ORDER BY n"
    before = pa.total_allocated_bytes()
    frame = connection.execute("SELECT n, string(n) s FROM numbers").to_pandas()
    assert len(frame) == NUMBERS
    assert pa.total_allocated_bytes() - before < 1000
    assert connection.execute(query).to_pandas()["big"][1] == 2**53 + 1
    assert importlib.import_module("polars").DataFrame(connection.execute(query)).rows() == [(None,), (2**53 + 1,)]


def test_a_frame_becomes_a_temporary_table(db, connection, stocked):
    pandas, polars = map(importlib.import_module, ["pandas", "polars"])
    moment = datetime.datetime(2031, 4, 9, 7, 5, 0, 250000)
    columns = {
        "N": [1, 2],
        "it's `odd`": ["é", None],
        "at": [moment, None],
        "tags": [["a"], []],
        "pair": [{"x": 1}] * 2,
    }
    for frame in (
        pandas.DataFrame(columns).astype({"it's `odd`": "category"}),
        polars.DataFrame(columns),
        pa.table(columns),
    ):
        connection.register("frame", frame)
        rows = connection.execute("SELECT f.* FROM frame f JOIN numbers USING (n) ORDER BY f.n").fetchall()
        assert rows == list(zip(*columns.values(), strict=True))
    connection.register("numbers", pa.table({"n": pa.array([2**64 - 1], pa.uint64()), "none": [None]}))
    assert connection.execute("SELECT * FROM numbers").fetchall() == [(2**64 - 1, None)]
    assert stocked.value("SELECT count(*) FROM numbers") == str(NUMBERS)
    connection.register("empty", pa.table({"n": pa.array([], pa.int8())}))
    assert connection.execute("SELECT count(*) FROM empty").fetchall() == [(0,)]
    with pytest.raises(db.NotSupportedError, match="`t` is time64"):
        connection.register("times", pa.table({"t": [datetime.time(1)]}))


def test_a_function_takes_batches(db, connection):
    compute = importlib.import_module("pyarrow.compute")
    sizes = []
    connection.create_function("Twice", lambda n: sizes.append(len(n)) or compute.multiply(n, 2), ["bigint"], "bigint")
    assert connection.execute("SELECT sum(twice(n)) FROM numbers").fetchall() == [(NUMBERS * (NUMBERS - 1),)]
    assert sum(sizes) == NUMBERS > 1000 * len(sizes)
    assert connection.execute("DESCRIBE FUNCTION twice").fetchone() == ("twice(bigint) -> bigint",)

    for name, kind, *_ in STORED:
        if "char" not in kind:
            connection.create_function("same", lambda _, value: value, ["string", kind], kind)
            rows = connection.execute(f"SELECT same('constant', `{name}`), `{name}` FROM shop.every_type").fetchall()
            assert [row[0] for row in rows] == [row[1] for row in rows]

    for function, pattern in [
        (lambda n: 1 / 0, r"the function f failed: ZeroDivisionError: division by zero \(line \d+ of .*test_python"),
        (lambda n: [1], r"the function f failed: it gave 1 values for \d+ rows"),
        (lambda n: ["text"] * len(n), "the function f failed: ArrowInvalid"),
    ]:
        connection.create_function("f", function, ["int"], "int")
        with pytest.raises(db.ProgrammingError, match=pattern):
            connection.execute("SELECT max(f(n)) FROM numbers")
    with pytest.raises(db.ProgrammingError, match="built-in"):
        connection.create_function("sum", sum, ["int"], "int")
    connection.execute("DROP TEMPORARY FUNCTION f")
    with pytest.raises(db.ProgrammingError, match="no function `f`"):
        connection.execute("SELECT f(1)")


def test_a_function_works_in_a_query_that_follows(db, dipper, table):
    table("n INT", [{"n": n} for n in range(3)])
    with db.connect(dipper.home, settings={"dipper.follow": "true"}) as following:
        following.create_function("twice", lambda n: [2 * each for each in n.to_pylist()], ["int"], "int")
        assert following.execute("SELECT twice(n) FROM t LIMIT 3").fetchall() == [(0,), (2,), (4,)]


def test_progress_is_reported_and_can_stop_a_statement(connection, db, dipper, table):
    table("n INT", [{"n": n} for n in range(500)])
    seen = []
    with db.connect(dipper.home) as topics:
        assert topics.execute("SELECT count(n) FROM t", on_progress=seen.append).fetchall() == [(500,)]
    assert (seen[-1].records_read, seen[-1].records_planned) == (500, 500)
    with pytest.raises(ZeroDivisionError):
        connection.execute(ENDLESS, on_progress=lambda progress: 1 / (progress.seconds < 0.3))
    assert [job[3] for job in connection.execute("SHOW JOBS")] == ["CANCELLED"]


def test_other_threads_run_meanwhile_and_can_cancel(db, connection):
    started = threading.Event()
    with ThreadPoolExecutor() as pool:
        endless = pool.submit(connection.execute, ENDLESS, on_progress=lambda _: started.set())
        started.wait()
        assert connection.execute("SELECT max(n) FROM numbers").fetchall() == [(NUMBERS - 1,)]
        connection.cancel()
        with pytest.raises(db.OperationalError, match="cancelled"):
            endless.result()


def test_ctrl_c_stops_the_statement_and_keeps_the_connection(environment, stocked, tmp_path):
    script = f"""import dipper
connection = dipper.connect({str(stocked.home)!r})
unread = connection.execute("SELECT a.n FROM numbers a, numbers b")
try:
    connection.execute({ENDLESS!r}, on_progress=lambda _: print("working", flush=True))
except KeyboardInterrupt:
    print([job[3] for job in connection.execute("SHOW JOBS")])"""
    with run_script(environment, script, tmp_path) as process:
        assert process.stdout.readline() == "working\n"
        process.send_signal(signal.SIGINT)
        assert process.stdout.read().splitlines()[-1] == "['CANCELLED', 'FETCHING']"
    assert process.returncode == 0


@pytest.fixture(scope="module")
def shop(request, tmp_path_factory, kafka):
    program = Dipper(request.config.getoption("dipper"), tmp_path_factory.mktemp("shop") / "home")
    program.orders = stock(program, kafka, "python_orders")
    return program


def test_the_wheel_sends_itself_to_sparks_workers(environment, shop, spark, tmp_path):
    script = f"""import dipper, pyarrow.compute
with dipper.connect({str(shop.home)!r}, settings={{**{spark.settings}, "hive.execution.engine": "spark"}}) as connection:
    connection.create_function("minus", pyarrow.compute.negate, ["int"], "int")
    cursor = connection.execute("SELECT count(*), min(minus(id)) FROM orders WHERE id > ?", [9])
    print(cursor.fetchall(), cursor.progress.tasks_done)
    print(connection.execute("EXPLAIN SELECT minus(a.id) FROM orders a, orders b").fetchall()[-1])"""
    with run_script(
        environment, script, tmp_path, variables=spark.environment | {"JAVA_HOME": os.environ["JAVA_HOME"]}
    ) as process:
        rows, reason = process.stdout.read().splitlines()
    assert rows == f"[({ORDERS - 10}, {1 - ORDERS})] 1"
    assert "a function that only the driver has" in reason


@pytest.fixture(scope="module")
def session(db, packages, tmp_path_factory):
    with spark_session(tmp_path_factory.mktemp("spark"), {"spark.executorEnv.PYTHONPATH": str(packages)}) as opened:
        importlib.import_module("dipper.spark").register(opened)
        yield opened


def test_the_data_source_gives_the_rows_that_sql_gives(db, session, shop):
    reader = session.read.format("dipper").option("home", str(shop.home)).option("dipper.spark.split.offsets", 1000)
    for table in ("orders", "customers", "regions", "big_orders"):
        reader.load(table).createOrReplaceTempView(table)
    assert session.table("orders").rdd.getNumPartitions() == 3
    queries = [
        "SELECT id, price, weight, rush, day, placed, note, tags, extras['a'], address.zip, `__offset` FROM orders",
        "SELECT count(*) FROM orders",
        "SELECT count(*), max(title) FROM regions, customers",
        "SELECT id FROM orders WHERE status = 'paid' AND price >= 100.5 AND (day < DATE '2031-04-03' OR rush IS NULL)",
        "SELECT id FROM orders WHERE note LIKE 'Café%' AND customer IN (1, 2, 3, 5, 8, 13, 21, NULL) OR address.zip = 9",
        "SELECT id FROM orders WHERE placed > CAST('2031-12-09 07:05' AS TIMESTAMP_NTZ) AND NOT rush AND weight < 9",
        "SELECT region, sum(price) FROM orders JOIN customers c ON customer = c.id WHERE region > 'm' GROUP BY region",
        "SELECT sum(quantity) FROM big_orders",
    ]
    with db.connect(shop.home) as connection:
        for query in queries:
            expected = connection.execute(query.replace("_NTZ", "").replace("07:05'", "07:05:00'")).fetchall()
            assert sorted(map(repr, map(tuple, session.sql(query).collect()))) == sorted(map(repr, expected)), query
            assert expected


def test_the_data_source_decodes_only_the_columns_and_records_that_are_asked_for(session, kafka, dipper, table):
    topic = table("n INT, s STRING", [{"n": 1, "s": "a%"}, {"n": "bad", "s": "ab"}, {"n": 3, "s": "c"}])
    frame = session.read.format("dipper").options(home=str(dipper.home), table="default.t").load()
    assert [row.s for row in frame.select("s").collect()] == ["a%", "ab", "c"]
    assert [row.n for row in frame.where("`__offset` > 1").collect()] == [3]
    assert [row.s for row in frame.where(frame.s.startswith("a%")).select("s").collect()] == ["a%"]
    with pytest.raises(Exception, match="offset 1"):
        frame.collect()

    options = {"home": str(dipper.home), "topic": topic, "kafka.bootstrap.servers": kafka.servers}
    assert session.read.format("dipper").options(**options).load().where("s = 'c'").count() == 1
    dipper.answers("CREATE VIEW totals AS SELECT s, count(*) c FROM t GROUP BY s")
    with pytest.raises(Exception, match="cannot be read in parts"):
        session.read.format("dipper").option("home", str(dipper.home)).load("totals").collect()


def test_the_data_source_sends_a_secret_only_where_spark_encrypts_it(db, session, dipper, table):
    table("n INT", [{"n": 1}], {"dipper.schema.registry.bearer.auth.token": "hunter2"})
    options = {"home": str(dipper.home), "table": "t"}
    assert session.read.format("dipper").options(**options).load().count() == 1

    def plan(settings):
        from_spark = {"spark-filters": "[]", "spark-slots": "1", "spark-settings": json.dumps(settings)}
        scan = importlib.import_module("dipper.spark.source").Scan(options | from_spark)
        return scan.reader(scan.schema()).splits

    cluster = {"spark.master": "spark://127.0.0.1:7077"}
    assert plan(cluster | {"spark.authenticate": "true", "spark.network.crypto.enabled": "true"})
    with pytest.raises(db.OperationalError, match="unencrypted"):
        plan(cluster)
