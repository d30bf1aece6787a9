"""hive.execution.engine=spark, on a real standalone master with two workers. The local engine is the reference."""

import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from devtools.loopback import free_ports, wait_until
from devtools.release.runtime import RUNTIME
from devtools.server import as_flags
from devtools.spark import descendants
from tests.helpers.avro_files import read_avro, write_avro
from tests.helpers.clustered import ORDERS, QUERIES, SMALL_TASKS, is_alive, spark_events, stock
from tests.helpers.guarding import CHECKED, PLANTED, denial, sessions
from tests.helpers.harness import Dipper, consume, files_in, numbers
from tests.helpers.peers import read_folder, write_parquet
from tests.helpers.random_queries import random_query
from tests.helpers.serving import serve
from tests.helpers.terminal import Terminal

MINE = "CREATE TEMPORARY TABLE mine (id INT, label STRING); INSERT INTO mine VALUES (7, 'a'), (3, 'b'), (NULL, 'c')"
MANY_TASKS = "SET dipper.spark.split.offsets=40"
# Two broadcasts of three tasks each, and then three tasks that do not end.
ENDLESS = "SELECT max(md5(concat(a.id, b.id, c.id))) FROM orders a, orders b, orders c"


@pytest.fixture(scope="module")
def shop(request, tmp_path_factory, kafka):
    program = Dipper(request.config.getoption("dipper"), tmp_path_factory.mktemp("shop") / "home")
    program.orders = stock(program, kafka, "spark_orders")
    program.answers("GRANT ALL ON DATABASE default TO USER boss")
    return program


@pytest.fixture(scope="module")
def event_log(tmp_path_factory):
    return tmp_path_factory.mktemp("events")


@pytest.fixture(scope="module")
def server(shop, spark, event_log):
    settings = {**CHECKED, **spark.settings_with_log(event_log), **SMALL_TASKS, "spark.driver.memory": "500m"}
    with serve(shop, {**settings, "hive.execution.engine": "spark"}, "--memory-limit=500MB", **spark.environment) as up:
        yield up


@pytest.fixture
def connect(server):
    with sessions(server, "binary") as opener:
        yield opener


@pytest.fixture
def remote(connect):
    return connect("boss")


@pytest.fixture
def local(connect):
    connection = connect("boss")
    connection("SET hive.execution.engine=local")
    return connection


def job_of(connection, statement):
    """The newest job whose statement begins so, as a dict."""
    names = ["id", "user", "login", "state", *range(6), "statement", "error", "tasks_done", "tasks", "workers"]
    jobs = [dict(zip(names, row, strict=True)) for row in connection("SHOW JOBS")]
    return next((job for job in reversed(jobs) if job["statement"].startswith(statement[:200])), {"tasks_done": 0})


def tasks_of(event_log, job):
    """Spark's own record of the ends of a job group's tasks."""
    events = spark_events(event_log)
    starts = [event for event in events if event["Event"] == "SparkListenerJobStart"]
    stages = {
        stage for each in starts if each["Properties"].get("spark.jobGroup.id") == job for stage in each["Stage IDs"]
    }
    return [event for event in events if event["Event"] == "SparkListenerTaskEnd" and event["Stage ID"] in stages]


def explain(connection, query):
    return "\n".join(line for (line,) in connection("EXPLAIN " + query))


@pytest.mark.parametrize("query", QUERIES)
def test_gives_the_local_engines_rows(remote, local, query):
    setup = f"{MINE};" if " mine" in query else ""
    arrange = list if re.search(r"ORDER BY [^()]*$", query) else Counter
    expected = arrange(local(setup + query))
    assert arrange(remote(setup + query)) == expected
    # Now the smaller sides are broadcast.
    if re.search(r"JOIN|\(SELECT|WITH ", query):
        assert arrange(remote(f"SET dipper.spark.small.rows=1000; {query}")) == expected


def test_queries_of_random_shapes_give_the_local_engines_rows(remote, local, rounds):
    chance = random.Random(5)
    remote(MINE)
    local(MINE)
    for _ in range(20 * rounds):
        query, rows, size = random_query(chance), chance.choice([0, 10, 1000]), chance.choice([100, 10**6, 10**6])
        script = f"SET dipper.spark.small.rows={rows}; SET dipper.spark.small.bytes={size}; {query}"
        assert Counter(remote(script)) == Counter(local(query)), script


def test_a_broadcast_that_turns_out_large_stays_on_the_driver(remote, local):
    query = "SELECT o.id, c.name FROM orders o JOIN customers c ON o.customer = c.id"
    remote("SET dipper.spark.small.rows=1000; SET dipper.spark.small.bytes=10")
    assert Counter(local(query)) == Counter(remote(query))
    assert "finishes on the driver" in str(remote(f"SHOW LOG FOR JOB '{job_of(remote, query)['id']}'"))


def test_both_workers_scan_and_shuffle_under_the_jobs_id(remote, shop, event_log):
    query = "SELECT customer, sum(quantity) FROM orders GROUP BY customer"
    expected = Counter()
    for order in shop.orders:
        expected[order["customer"]] += order["quantity"]
    wait_until(lambda: remote(query) and len(json.loads(job_of(remote, query)["workers"])) == 2, "both workers worked")
    assert dict(remote(f"{MANY_TASKS}; SET dipper.spark.shuffle.tasks=20; {query}")) == expected

    job = job_of(remote, query)
    assert job["tasks_done"] == job["tasks"] == sum(json.loads(job["workers"]).values()) == ORDERS // 40 + 20
    assert job[4] == ORDERS
    wait_until(lambda: len(tasks_of(event_log, job["id"])) == job["tasks"], "Spark had logged every task")
    kinds = {(task["Task Info"]["Executor ID"], task["Task Type"]) for task in tasks_of(event_log, job["id"])}
    assert Counter(kind for _, kind in kinds) == {"ShuffleMapTask": 2, "ResultTask": 2}
    assert len(list(event_log.iterdir())) == 1, "the server started more than one application"


def test_the_driver_prunes_by_bounds_and_index(remote):
    remote("SET dipper.spark.split.offsets=0; SELECT id FROM orders WHERE `__partition` = 2 AND `__offset` < 5")
    assert job_of(remote, "SELECT id FROM orders")[4] == 5
    remote("CREATE INDEX by_note ON TABLE orders (note)")
    assert remote("SELECT note FROM orders WHERE note = 'none'") == []
    assert job_of(remote, "SELECT note FROM orders")[4] == 0
    remote("DROP INDEX by_note ON orders")


@pytest.mark.parametrize(
    ("query", "small", "pattern"),
    [
        ("SELECT day, sum(id) FROM orders GROUP BY day", 0, r"3 tasks, shuffled by 1 key\n  AGGREGATE\n    KAFKA_SCAN"),
        ("SELECT DISTINCT day, rush FROM orders", 0, r"shuffled by 2 keys\n  DISTINCT"),
        ("SELECT count(DISTINCT day) FROM orders", 0, r"shuffled by 1 key.*to the driver\n  AGGREGATE\n    AGGREGATE"),
        ("SELECT rank() OVER (PARTITION BY day ORDER BY id) FROM orders", 0, r"shuffled by.*to the driver\n  WINDOW"),
        ("SELECT name FROM orders JOIN customers c ON customer = c.id", 0, r"shuffled by.*shuffled by.*JOIN"),
        ("SELECT name FROM orders JOIN customers c ON customer = c.id", 1000, r"JOIN.*EXCHANGE from broadcast"),
        ("SELECT id FROM orders ORDER BY price LIMIT 3", 0, r"to the driver\n  TOP_N.*Driver\n  TOP_N"),
        ("SELECT id FROM orders LIMIT 3", 0, r"to the driver\n  LIMIT.*Driver\n  LIMIT"),
        ("SELECT rank() OVER (ORDER BY id) FROM orders", 0, "It finishes on the driver, because a window has no PART"),
        ("SELECT percentile(id, 0.5) FROM orders", 0, "It finishes on the driver, because an aggregate without GROUP"),
        ("SELECT id FROM orders ORDER BY id", 0, "It finishes on the driver, because ORDER BY has no LIMIT"),
        ("SELECT a.id FROM orders a JOIN orders b ON a.id < b.id", 0, "It finishes on the driver, because a join has"),
    ],
)
def test_explain_shows_the_stages(remote, query, small, pattern):
    remote(f"SET dipper.spark.small.rows={small}")
    plan = explain(remote, query)
    assert re.search(pattern, plan, re.DOTALL), plan
    assert ("finishes on the driver" in plan) == ("finishes" in pattern)


def test_a_result_too_large_for_the_reports_comes_whole_and_in_order(remote, local):
    noise = "concat(" + ", ".join(f"sha2(concat(id, ' ', n, ' {part}'), 512)" for part in range(8)) + ")"
    rows = f"SELECT id, {noise} noise FROM orders LATERAL VIEW posexplode(split(space(if(id < 2000, 11, 0)), ' ')) t AS n, s"
    digest = "SELECT count(*), sum(crc32(concat(id, noise))) FROM kept"
    keep = f"CREATE TEMPORARY TABLE kept AS {rows}; {digest}"
    assert remote(keep) == local(keep)
    places = remote(f"SELECT `__partition`, `__offset`, repeat({noise.replace(', n,', ', id,')}, 1) FROM orders")
    assert [place[:2] for place in places] == sorted(place[:2] for place in places)


WRITES = """
CREATE DATABASE {0}; USE {0};
CREATE TABLE sold PARTITIONED BY (status) AS SELECT id, price, tags, address, status FROM default.orders;
CREATE TABLE totals (customer INT, total DECIMAL(20,2)) STORED AS TEXTFILE;
CREATE TABLE rushed (id INT);
FROM default.orders INSERT INTO totals SELECT customer, sum(price) GROUP BY customer INSERT INTO rushed SELECT id WHERE rush;
INSERT OVERWRITE TABLE sold PARTITION (status = 'new') SELECT id, price + 1, tags, address FROM sold WHERE status = 'new';
MERGE INTO sold s USING (SELECT id + 2500 id, price, status FROM default.orders WHERE id < 900) o ON s.id = o.id
  WHEN MATCHED AND o.price > 150 THEN DELETE WHEN MATCHED THEN UPDATE SET price = o.price
  WHEN NOT MATCHED THEN INSERT (id, price, status) VALUES (o.id, o.price, 'merged');
UPDATE rushed SET id = -id WHERE id % 2 = 0;
DELETE FROM rushed WHERE id IN (SELECT id FROM sold WHERE status = 'paid');
APPLY CHANGES INTO history FROM (SELECT customer, status, id FROM default.orders WHERE customer IS NOT NULL AND id % 2 = 0) e
  KEYS (customer) APPLY AS DELETE WHEN status = '' SEQUENCE BY id STORED AS SCD TYPE 2;
APPLY CHANGES INTO history FROM (SELECT customer, status, id FROM default.orders WHERE customer IS NOT NULL AND id % 2 = 1) e
  KEYS (customer) APPLY AS DELETE WHEN status = '' SEQUENCE BY id STORED AS SCD TYPE 2
"""


def test_writes_give_the_local_engines_tables(remote, local, shop):
    local(WRITES.format("here"))
    remote(WRITES.format("there"))
    for table in ("sold", "totals", "rushed", "history"):
        assert Counter(local(f"SELECT * FROM there.{table}")) == Counter(local(f"SELECT * FROM here.{table}")), table
    assert all(job_of(remote, statement)["tasks"] > 3 for statement in ("FROM", "MERGE", "APPLY"))
    folder = shop.home / "warehouse/there.db"
    assert len(files_in(folder / "sold/status=new")) > 0
    assert len(read_folder(folder / "sold")) == local("SELECT count(*) FROM here.sold")[0][0]
    assert not list(folder.rglob("_dipper"))


def test_workers_write_read_and_change_orc(remote, local):
    remote("CREATE TABLE in_orc STORED AS ORC AS SELECT * FROM orders; UPDATE in_orc SET id = -id WHERE id < 9")
    assert all(job_of(remote, statement)["tasks"] >= 3 for statement in ("CREATE TABLE in_orc", "UPDATE in_orc"))
    query = "SELECT abs(id), placed, day, price, tags, address.zip FROM {} WHERE address.city > '' AND id < 2000"
    assert Counter(remote(query.format("in_orc"))) == Counter(local(query.format("orders"))) != Counter()
    assert remote("SELECT count(*) FROM in_orc WHERE id < 0") == [(8,)]


def test_tasks_write_the_files_and_a_failed_write_leaves_none(remote, shop):
    remote("CREATE TABLE copied (id INT) PARTITIONED BY (part INT); INSERT INTO copied SELECT id, 1 FROM orders")
    before = files_in(shop.home / "warehouse/copied")
    assert len(before) == job_of(remote, "INSERT INTO copied")["tasks"] == 3
    assert "overflows" in denial(remote, "INSERT INTO copied SELECT id * if(id = 2999, 1000000, 1), 2 FROM orders")
    remote("SET hive.exec.max.dynamic.partitions=20")
    for key in ("id", "`__partition` * 10 + id % 10"):
        assert "more than 20 partitions of `copied`" in denial(
            remote, f"INSERT INTO copied SELECT id, {key} FROM orders"
        )
    assert remote("SELECT count(*) FROM copied") == [(ORDERS,)]
    assert {name for name in files_in(shop.home / "warehouse/copied") if "_dipper" not in name} == before


def test_pipes_apply_changes_keep_bad_records_and_write_to_topics(remote, local, kafka, new_topic):
    source = new_topic([{"k": n % 7, "n": "bad" if n == 50 else n} for n in range(100)])
    remote(kafka.table("changes", "k INT, n INT", source, {"dipper.bad.records": "skip"}))
    remote(kafka.table("doubled", "n INT", new_topic()))
    remote(f"""{MANY_TASKS}; CREATE PIPE doubling AS INSERT INTO doubled (n) SELECT 2 * n FROM changes;
        CREATE PIPE tracking PROPERTIES ('dipper.pipe.bad.records.table'='rejected')
        AS APPLY CHANGES INTO newest FROM changes KEYS (k) SEQUENCE BY n STORED AS SCD TYPE 1;
        RUN PIPE tracking; RUN PIPE doubling; RUN PIPE doubling""")
    assert job_of(remote, "RUN PIPE tracking")["tasks"] > 3
    assert sorted(local("SELECT k, n FROM newest")) == sorted((n % 7, n) for n in range(93, 100))
    assert local("SELECT `__offset` FROM rejected") == [(50,)]
    assert local("SELECT n FROM doubled") == [(2 * n,) for n in range(100) if n != 50]


def test_several_sessions_share_the_application(connect, local):
    queries = [query for query in QUERIES if "JOIN" in query and " mine" not in query][:6]
    with ThreadPoolExecutor(len(queries)) as pool:
        answers = list(pool.map(lambda session, query: session(query), [connect("boss") for _ in queries], queries))
    assert list(map(Counter, answers)) == [Counter(local(query)) for query in queries]


def test_a_worker_follows_a_file_that_a_commit_retires(remote, local, shop):
    local(f"CREATE TABLE moving PARTITIONED BY (part) AS SELECT n, floor(sqrt(n / 2.5)) part FROM {numbers(16_000)}")
    # A worker knows a retired file by its size and time. If two were alike, the query would start again.
    assert len({file.stat().st_size for file in shop.home.glob("warehouse/moving/*/*")}) == 80
    query = "SELECT count(*), sum(n) FROM moving"
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(remote, f"SET dipper.spark.split.bytes=1; {query}")
        wait_until(lambda: job_of(local, query)["tasks_done"] > 0, "the scan had begun")
        local("INSERT OVERWRITE TABLE moving SELECT 0, part FROM moving")
        assert job_of(local, query)["tasks_done"] < 80
        assert answer.result() == [(16_000, sum(range(16_000)))]


def test_a_task_that_sees_only_an_odd_file_does_not_fail(remote, shop):
    remote("CREATE TABLE odd (n BIGINT)")
    write_parquet(shop.home / "warehouse/odd/a", {"other": [1]})
    query = "SET dipper.spark.split.bytes=1; SELECT count(*), sum(n) FROM odd"
    with pytest.raises(Exception, match="has `other`"):
        remote(query)
    write_parquet(shop.home / "warehouse/odd/b", {"n": [5]})
    assert remote(query) == [(2, 5)]


def test_workers_read_and_write_avro_and_partitions_of_several_formats(remote, local, shop):
    schema = {"type": "record", "name": "R", "fields": [{"name": "n", "type": ["null", "long"], "default": None}]}
    (url := shop.home.parent / "r.avsc").write_text(json.dumps(schema))
    remote(f"""
        CREATE TABLE mixed PARTITIONED BY (k INT) STORED AS AVRO TBLPROPERTIES ('avro.schema.url' = '{url}');
        INSERT INTO mixed SELECT id, 1 FROM orders; ALTER TABLE mixed SET FILEFORMAT TEXTFILE;
        INSERT INTO mixed SELECT id, 2 FROM orders""")
    assert len(read_avro(shop.home / "warehouse/mixed/k=1")) == ORDERS
    write_avro(shop.home / "warehouse/mixed/k=1/odd", schema | {"fields": [{"name": "o", "type": "int"}]}, [{"o": 1}])
    query = "SELECT k, count(*), sum(n) FROM mixed GROUP BY k ORDER BY k"
    [(total,)] = local("SELECT sum(id) FROM orders")
    assert remote(f"SET dipper.spark.split.bytes=1; {query}") == [(1, ORDERS + 1, total), (2, ORDERS, total)]
    assert job_of(remote, query)["tasks"] > 3


def test_a_statement_that_starts_again_takes_nothing_from_its_first_attempt(remote, local, shop):
    local(f"CREATE TABLE alike PARTITIONED BY (part) AS SELECT 1 n, n part FROM {numbers(80)}")
    # A worker cannot tell these apart once they are retired.
    for file in shop.home.glob("warehouse/alike/*/*"):
        os.utime(file, (1, 1))
    query = "SELECT count(*), sum(n) FROM alike"
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(remote, f"SET dipper.spark.split.bytes=1; {query}")
        wait_until(lambda: job_of(local, query)["tasks_done"] > 0, "the scan had begun")
        local("INSERT OVERWRITE TABLE alike SELECT 2, part FROM alike")
        assert answer.result() == [(80, 160)]


def test_a_write_into_kafka_is_one_transaction_and_keeps_each_partitions_order(remote, kafka, new_topic):
    topic = new_topic()
    remote(kafka.table("sink", "p INT, o BIGINT", topic, {"kafka.write.semantic": "EXACTLY_ONCE"}))
    insert = "INSERT INTO sink (p, o) SELECT `__partition` * {}, `__offset` FROM orders"
    assert "overflows" in denial(remote, insert.format("if(`__partition` = 3, 2000000000, 1)"))
    assert consume(kafka, topic) == []
    remote(insert.format(1))
    records = consume(kafka, topic)
    places = [tuple(json.loads(record.value()).values()) for record in records]
    assert places == sorted(set(places))
    # Each transaction's marker would leave a gap.
    assert len(places) == ORDERS == records[-1].offset() - records[0].offset() + 1


def test_masks_and_filters_hold_in_the_tasks(remote, connect):
    remote(f"""CREATE TABLE cards AS SELECT id, concat('{PLANTED}', id) card, status FROM orders;
        ALTER TABLE cards ALTER COLUMN card SET MASK mask(card); ALTER TABLE cards SET ROW FILTER status = 'paid';
        GRANT SELECT ON cards TO USER ann""")
    ann = connect("ann")
    queries = [
        "SELECT card, status, count(*) FROM cards GROUP BY card, status",
        f"SELECT count(*) FROM cards WHERE card LIKE '{PLANTED}%' OR assert_true(status = 'paid') IS NOT NULL",
        "SELECT a.card FROM cards a JOIN cards b ON a.id = b.id + 1",
    ]
    on_spark = [Counter(ann(query)) for query in queries]
    assert {row[:2] for row in on_spark[0]} == {("xxxxxxxnnnn" + "n" * digits, "paid") for digits in range(1, 5)}
    assert job_of(remote, queries[0])["tasks"] == 0, "the counters of a masked table show"
    ann("SET hive.execution.engine=local")
    assert on_spark == [Counter(ann(query)) for query in queries]


def test_only_administrators_set_sparks_settings(connect, dipper):
    for key in ("spark.pyspark.python", "hiveconf:spark.master", "dipper.spark.small.rows"):
        assert "Permission denied" in denial(connect("ann"), f"SET {key}=1")
    with serve(dipper, {"hive.users.in.admin.role": "root"}) as unchecked, sessions(unchecked) as open_session:
        assert 'only an administrator can set "spark.master"' in denial(open_session("ann"), "SET spark.master=local")
        pipe = "CREATE PIPE p PROPERTIES ('spark.master'='local') AS INSERT INTO t SELECT * FROM s"
        assert 'only an administrator can set "spark.master"' in denial(open_session("ann"), pipe)
        open_session("root")("SET spark.master=local")


def test_workers_ask_the_schema_registry(remote, kafka, registry, new_topic):
    properties = {
        "kafka.serde.class": "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
        "dipper.schema.registry.url": registry.url,
    }
    remote(kafka.table("typed", "id INT, note STRING", new_topic(partitions=2), properties))
    remote("INSERT INTO typed (id, note) SELECT id, note FROM orders")
    assert remote("SELECT id, note FROM typed ORDER BY id") == remote("SELECT id, note FROM orders ORDER BY id")


def test_workers_read_leaves_and_json_paths(remote, kafka, new_topic):
    topic = new_topic([{"order": {"n": n, "size": "not a number"}, "tag": f"t{n % 2}"} for n in range(100)])
    remote(kafka.table("nested", "`order` STRUCT<n:INT, size:INT>", topic))
    query = "SELECT get_json_object(string(`__value`), '$.tag') tag, sum(`order`.n) FROM nested GROUP BY 1 ORDER BY 1"
    assert remote(f"{MANY_TASKS}; SET hive.groupby.position.alias=true; {query}") == [("t0", 2450), ("t1", 2500)]


def test_a_bad_record_gives_the_same_message_and_is_not_shown_to_spark(remote, local, kafka, new_topic, event_log):
    topic = new_topic([{"n": 1}] * 50 + [{"n": PLANTED}] + [{"n": 2}] * 50)
    remote(kafka.table("flawed", "n INT", topic))
    remote(MANY_TASKS)

    def message(connection, query):
        return re.search(r"errorMessage=(.*?)\), operationHandle|errorMessage=(.*)", denial(connection, query))[0]

    for query in ("SELECT sum(n) FROM flawed", "SELECT a.n FROM flawed a JOIN flawed b USING (n) GROUP BY a.n"):
        assert PLANTED in message(local, query)
        assert message(remote, query) == message(local, query)
    assert remote("SET dipper.bad.records=skip; SELECT count(*), sum(n) FROM flawed") == [(100, 150)]
    assert PLANTED not in json.dumps(spark_events(event_log))


def test_kill_query_stops_the_tasks(remote, local, event_log):
    remote("SET dipper.spark.small.rows=10000")
    with ThreadPoolExecutor() as pool:
        failure = pool.submit(denial, remote, ENDLESS)
        wait_until(lambda: job_of(local, ENDLESS).get("tasks", 0) > job_of(local, ENDLESS)["tasks_done"] == 6, "it ran")
        job = job_of(local, ENDLESS)["id"]
        time.sleep(1)
        local(f"KILL QUERY '{job}'")
        assert "killed by boss" in failure.result()

    def has_killed_both():
        """Spark writes its log out at the end of a job."""
        assert remote("SELECT count(*) FROM orders") == [(ORDERS,)]
        return sum(task["Task Info"]["Killed"] for task in tasks_of(event_log, job)) == 2

    wait_until(has_killed_both, "the tasks were killed", 30)


def run_and_kill_a_worker(spark, remote, local, statement, number):
    def has_used_both():
        return len(json.loads(job_of(local, statement).get("workers", "{}"))) == 2

    spark.start_workers()
    wait_until(lambda: remote("SELECT max(id) FROM orders") and "," in job_of(local, "SELECT max")["workers"], "both")
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(remote, f"{MANY_TASKS}; {statement}")
        wait_until(lambda: has_used_both() and job_of(local, statement)["tasks_done"] > 10, "both workers had worked")
        spark.kill_worker(number)
        assert job_of(local, statement)["state"] in ("RUNNING", "FETCHING")
        try:
            return answer.result()
        finally:
            spark.start_workers()


def test_killing_a_worker_changes_no_answer(spark, remote, local, event_log):
    query = "SELECT o.id, o.price, c.name FROM orders o LEFT JOIN customers c ON o.customer = c.id"
    assert Counter(run_and_kill_a_worker(spark, remote, local, query, 0)) == Counter(local(query))
    job = next(row for row in local("SHOW JOBS") if row[10] == query and row[13] > 0)
    assert job[8] == ORDERS
    wait_until(lambda: len(tasks_of(event_log, job[0])) > job[13], "Spark had logged tasks that ran again", 30)


def test_killing_a_worker_duplicates_no_row_of_a_pipe(spark, remote, local, shop):
    local("""CREATE TABLE archive (id INT) PARTITIONED BY (rush BOOLEAN);
        CREATE PIPE archiving AS INSERT INTO archive SELECT id, rush FROM orders""")
    run_and_kill_a_worker(spark, remote, local, "RUN PIPE archiving", 1)
    remote("RUN PIPE archiving")
    assert sorted(id for id, _ in read_folder(shop.home / "warehouse/archive")) == list(range(ORDERS))
    assert local("SELECT count(*), count(DISTINCT id) FROM archive") == [(ORDERS, ORDERS)]


def test_the_shell_shows_tasks_cancels_them_and_leaves_no_process_when_killed(shop, spark):
    settings = {**spark.settings, "hive.execution.engine": "spark", "dipper.spark.split.offsets": 1000}
    with Terminal(shop, "--stats", *as_flags(settings), columns=300, **spark.environment) as shell:
        shell.type(ENDLESS + ";\r")
        wait_until(lambda: re.match(r"6 of 9 tasks, .*; \d on \S+", shell.lines[-1]), "the progress showed")
        shell.type("\x03")
        shell.await_prompt()
        stats = json.loads(
            next(line for line in shell.enter("SELECT day FROM orders GROUP BY day;") if "tasks" in line).partition(
                ',"columns"'
            )[0]
            + "}"
        )
        assert stats["tasks"] == sum(worker["scans"] for worker in stats["workers"].values()) == 3
        processes = descendants(shell.process.pid)
        assert {"python3", "java"} <= {Path(f"/proc/{each}/comm").read_text().strip() for each in processes}
    wait_until(lambda: not any(map(is_alive, processes)), "the driver had ended", 30)


ON_SPARK = """SET hive.execution.engine=spark; SET spark.driver.host=127.0.0.1; SET spark.ui.enabled=false;
              SET dipper.spark.timeout.ms=240000;"""


def test_without_spark_it_says_what_to_set(dipper, tmp_path, spark):
    def failure(**environment):
        done = dipper.call("-e", f"{ON_SPARK} SELECT 1", **{"SPARK_HOME": "", "PYTHONPATH": "", **environment})
        assert (done.returncode, done.stdout) == (1, "")
        return done.stderr

    assert re.search("no Spark was found.*SPARK_HOME.*pip install pyspark", failure(), re.DOTALL)
    assert "has no bin/spark-submit" in failure(SPARK_HOME=str(tmp_path))
    # An installed pyspark is found, and then Java is not.
    installed = str(Path(spark.environment["SPARK_HOME"]).parent)
    assert "Spark needs Java" in failure(PYTHONPATH=installed, JAVA_HOME=str(tmp_path))
    assert "it takes local|spark" in dipper.error("SET hive.execution.engine=sprak")


def test_a_master_that_does_not_serve_is_named(dipper, spark):
    def failure(master, *settings):
        script = f"{ON_SPARK} SET spark.master={master}; {' '.join(settings)} SELECT 1"
        done = dipper.call("-e", script, **spark.environment)
        assert (done.returncode, done.stdout) == (1, "")
        assert "spark." in done.stderr.partition("hint:")[2]
        return done.stderr

    [closed] = free_ports(1)
    assert f"cannot reach Spark's master at spark://127.0.0.1:{closed}" in failure(f"spark://127.0.0.1:{closed}")
    assert "it has no port" in failure("spark://127.0.0.1")
    assert "Spark has no master nonsense" in failure("nonsense")
    for seconds in (15, 45, 135):  # The same limit is on the start, which a busy machine makes long.
        message = failure(spark.url, f"SET spark.executor.memory=1000g; SET dipper.spark.timeout.ms={seconds}000;")
        if "did not start" not in message:
            break
    assert f"{spark.url} has given no executor for {seconds} s" in message
    with socket.create_server(("127.0.0.1", 0)) as silent:
        master = f"spark://127.0.0.1:{silent.getsockname()[1]}"
        assert f"did not start on {master} within 4 s" in failure(master, "SET dipper.spark.timeout.ms=4000;")


def test_without_a_master_it_runs_on_this_machine_and_replaces_a_driver_that_dies(shop, spark):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = shop.command("--showHeader=false", "--stats")
    with subprocess.Popen(command, **pipes, env=os.environ | spark.environment, text=True) as shell:
        print(f"{ON_SPARK} SELECT max(id) FROM orders;", file=shell.stdin, flush=True)
        assert shell.stdout.readline() == f"{ORDERS - 1}\n"
        first = descendants(shell.pid)
        os.kill(next(each for each in first if Path(f"/proc/{each}/comm").read_text() == "java\n"), signal.SIGKILL)
        time.sleep(2)
        rows, counters = shell.communicate("SELECT min(id) FROM orders")
    assert rows == "0\n", counters
    assert json.loads(counters.splitlines()[-1])["workers"] == {"local": {"tasks": 1, "scans": 1, "shuffles": 0}}
    assert not any(map(is_alive, first))


def test_a_worker_of_another_version_is_refused(shop, spark, tmp_path):
    other = tmp_path / "worker"
    subprocess.run(["cp", "-rs", RUNTIME, other], check=True)
    library = next(other.rglob("libdipper.so"))
    for file, content in [
        (library, library.read_bytes().replace(b"task format 3", b"task format 0")),
        (other / "bin/python3", (RUNTIME / "bin/python3").read_bytes()),
    ]:
        mode = file.stat().st_mode
        file.unlink()
        file.write_bytes(content)
        file.chmod(mode)
    script = f"{ON_SPARK} SET spark.pyspark.python={other}/bin/python3; SELECT max(id) FROM orders"
    done = shop.call("-e", script, **spark.environment)
    assert re.search("the driver is Dipper .* format 3 .*, but a worker is Dipper .* format 0", done.stderr), (
        done.stderr
    )
    shutil.rmtree(other)
