"""Clients that stop reading, ask for too much memory, or send what takes long to plan. Each hurts only itself."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from devtools.bench.workload import numbers
from devtools.server import Server
from tests.helpers.harness import Dipper, producer, send
from tests.helpers.serving import ask, await_jobs, postgres, pyhive, serve
from tests.helpers.web import Api

# isort: split
import psycopg
from pyhive.exc import OperationalError

ROWS = 400_000
LIMIT = 400 << 20
MOST = 1.25 * LIMIT
LIMITED = f"--memory-limit={LIMIT}", "--threads=2"
GREEDY = f"SELECT max(size(s)) FROM (SELECT collect_set(repeat(n, 20)) s FROM {numbers(20_000_000)} GROUP BY n DIV 3) g"
# DuckDB's optimiser takes minutes over this many joins.
SLOW_TO_PLAN = "SELECT count(*) FROM w w0 " + " ".join(f"JOIN w w{n + 1} ON w{n + 1}.n = w{n}.n" for n in range(900))


@pytest.fixture(scope="module")
def home(request, tmp_path_factory):
    dipper = Dipper(request.config.getoption("dipper"), tmp_path_factory.mktemp("careless") / "home")
    dipper.answers(
        f"""CREATE TABLE wide AS SELECT n, repeat(md5(string(n)), 32) text FROM {numbers(ROWS)};
            CREATE TABLE w AS SELECT 0 n"""
    )
    return dipper


def open_cursor(stack, server, query="SELECT * FROM wide"):
    cursor = stack.enter_context(closing(pyhive(server))).cursor(arraysize=1)
    cursor.execute(query)
    cursor.fetchone()
    cursor.arraysize = 10_000
    return cursor


def test_clients_that_stop_reading_hold_no_slot(home):
    with serve(home, {"dipper.server.max.running": 1}) as server, ExitStack() as stack, postgres(server) as writer:
        cursors = [open_cursor(stack, server, "SELECT n FROM wide") for _ in range(4)]
        for form in "csv", "events":
            stack.enter_context(closing(Api(server).begin("query", "SELECT * FROM wide", format=form)))
        stream = stack.enter_context(closing(postgres(server))).pgconn
        stream.send_query(b"SELECT * FROM wide")
        await_jobs(server, fetching=7)
        writer.execute("SET statement_timeout = 60000; INSERT INTO w VALUES (0)")
        assert ask(writer, "SELECT sum(n) FROM wide") == [(sum(range(ROWS)),)]
        assert [len(cursor.fetchall()) for cursor in cursors] == [ROWS - 1] * 4


def test_a_result_that_has_begun_goes_on_while_every_slot_is_taken(home):
    with serve(home, {"dipper.server.max.running": 1}) as server, ExitStack() as stack:
        cursor = open_cursor(stack, server, "SELECT n FROM wide")
        endless = stack.enter_context(closing(pyhive(server))).cursor()
        endless.execute("SELECT max(a.n ^ b.n ^ c.n) FROM wide a, wide b, wide c", async_=True)
        await_jobs(server, running=1)
        assert len(cursor.fetchall()) == ROWS - 1


def test_unfetched_results_stay_within_the_limit_and_the_oldest_make_room(home):
    with serve(home, {}, *LIMITED) as server, ExitStack() as stack, postgres(server) as client:
        cursors = [open_cursor(stack, server) for _ in range(60)]
        assert ask(client, "SELECT count(DISTINCT n) FROM wide") == [(ROWS,)]
        assert len(cursors[-1].fetchmany(20_000)) == 20_000
        with pytest.raises(OperationalError, match=r"freed while it waited.*--memory-limit"):
            cursors[0].fetchall()
        assert server.peak_bytes() < MOST


@pytest.mark.parametrize(
    "greedy",
    [
        GREEDY,
        f"SELECT percentile(n, 0.5) FROM {numbers(200_000_000)}",
        "SELECT max(length(repeat(text, 1000))) FROM wide",
        f"SELECT max(length(concat(text, '{'x' * 1_000_000}'))) FROM wide",
        "SELECT size(split(space(50000000 + n), ' ')) FROM w",
        f"SELECT size(collect_list(text)) FROM wide, {numbers(1000)}",
        "SELECT max(size(s)) FROM (SELECT collect_set(substr(text, 1, 200)) OVER (ORDER BY n) s FROM wide) x",
    ],
    ids=["groups", "one group", "long values", "a long constant", "one large value", "a list", "a window"],
)
def test_a_greedy_query_fails_alone_and_within_the_limit(home, greedy):
    with serve(home, {}, *LIMITED) as server, ExitStack() as stack, ThreadPoolExecutor() as pool:
        cursor = open_cursor(stack, server, "SELECT n FROM wide")
        failing = pool.submit(ask, stack.enter_context(postgres(server)), greedy)
        with postgres(server) as client:
            while not failing.done():
                assert ask(client, "SELECT n % 2, count(*) FROM wide WHERE n < 10 GROUP BY n % 2 ORDER BY 1") == [
                    (0, 5),
                    (1, 5),
                ]
        with pytest.raises(psycopg.Error, match="needs more memory than it may use"):
            failing.result()
        assert len(cursor.fetchall()) == ROWS - 1
        assert server.peak_bytes() < MOST


def test_the_groups_that_a_query_never_returned_are_freed(home):
    query = f"SELECT size(collect_set(repeat(n, 100))) FROM {numbers(100_000)} GROUP BY n LIMIT 1"
    with serve(home, {}, *LIMITED) as server, postgres(server) as client:
        for _ in range(20):
            assert ask(client, query) == [(1,)]
        assert server.peak_bytes() < 0.8 * LIMIT


def test_the_shell_keeps_to_the_limit_too(dipper):
    assert "raise --memory-limit" in dipper.error(GREEDY, *LIMITED)


def test_the_librdkafka_reader_holds_few_records_however_well_they_compress(dipper, kafka, new_topic, table):
    topic = new_topic(config={"max.message.bytes": str(20 << 20)})
    client = producer(kafka, compression_type="zstd", message_max_bytes=20 << 20)
    send(client, topic, [{"text": "x" * 10_000_000}] * 60)
    table("text STRING", topic, {"dipper.kafka.reader": "librdkafka"})
    with serve(dipper, {}, "--threads=2") as server, postgres(server) as client:
        assert ask(client, "SELECT count(*), sum(length(text)) FROM t") == [(60, 600_000_000)]
        assert server.peak_bytes() < LIMIT


@pytest.mark.parametrize("rows", [2_000_000, pytest.param(10_000_000, marks=pytest.mark.long)])
def test_a_first_load_of_a_dimension_spills(dipper, rows):
    load = f"""APPLY CHANGES INTO d FROM (SELECT n id, concat('user_', n) name, concat('city_', n % 997) city, 0 seq
               FROM {numbers(rows)}) KEYS (id) SEQUENCE BY seq STORED AS SCD TYPE 2"""
    with serve(dipper, {}, *LIMITED) as server, postgres(server) as client:
        assert ask(client, load) == [(rows, 0, 0, 0)]
        assert ask(client, "SELECT sum(id) FROM d") == [(sum(range(rows)),)]
        assert server.peak_bytes() < MOST


def test_the_limit_follows_the_cgroup(dipper):
    files = "/sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes"
    script = f"""mount -t tmpfs none /sys/fs/cgroup && mkdir /sys/fs/cgroup/memory &&
                 echo 1000000000 | tee {files} >/dev/null && exec "$@" """
    with Server(["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *dipper.command()]) as server:
        assert server.metrics()["dipper_memory_limit_bytes"] == 800_000_000


def test_compiling_ends_at_a_timeout_a_kill_and_a_hang_up(home):
    assert "past its timeout" in home.error(f"SET hive.query.timeout.seconds=1; {SLOW_TO_PLAN}")
    with serve(home) as server, postgres(server) as client, ThreadPoolExecutor() as pool:
        with postgres(server) as impatient, pytest.raises(psycopg.Error, match="past its timeout"):
            impatient.execute(f"SET statement_timeout = 1000; {SLOW_TO_PLAN}")
        with postgres(server) as victim:
            running = pool.submit(victim.execute, SLOW_TO_PLAN)
            await_jobs(server, compiling=1)
            [job] = [row[0] for row in ask(client, "SHOW JOBS") if row[3] == "COMPILING"]
            client.execute(f"KILL QUERY '{job}'")
            with pytest.raises(psycopg.Error, match="killed by ann"):
                running.result(30)
        with closing(Api(server).begin("query", SLOW_TO_PLAN)):
            await_jobs(server, compiling=1)
        await_jobs(server, compiling=0)
        ended = [event for event in server.events("job") if event["statement"].startswith(SLOW_TO_PLAN[:50])]
        assert [event["state"] for event in ended] == ["TIMED_OUT", "CANCELLED", "CANCELLED"]
        assert ask(client, "SELECT max(n) FROM w") == [(0,)]
