"""`dipper serve` itself: jobs, the queue, limits, settings files, schedules and stopping."""

import random
import signal
import socket
import struct
import subprocess
import threading
import time
import urllib.error
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import pytest

from devtools.loopback import wait_until
from tests.helpers.harness import add_partitions, delete_head, numbers, producer, recreate, send
from tests.helpers.proxy import API_VERSIONS, Proxy
from tests.helpers.serving import ENDLESS, NUMBERS, ask, await_jobs, postgres, pyhive, serve

# isort: split
import psycopg
from pyhive import hive
from TCLIService import ttypes
from thrift.transport.TTransport import TTransportException

SUM = "SELECT sum(n) FROM numbers"


def jobs(client):
    cursor = client.execute("SHOW JOBS")
    return [dict(zip([column.name for column in cursor.description], row, strict=True)) for row in cursor]


def begin(client, statement):
    cursor = client.cursor()
    cursor.execute(statement, async_=True)
    return cursor


def raw(port):
    return socket.create_connection(("127.0.0.1", port), timeout=60)


def until_closed(connection):
    with connection, connection.makefile("rb") as stream:
        return stream.read()


def test_jobs_are_seen_and_killed_by_their_user_or_an_administrator(server):
    with (
        closing(pyhive(server, "cy")) as owner,
        postgres(server, "cy") as cy,
        postgres(server, "dee") as dee,
        postgres(server, "boss") as boss,
    ):
        for killer, name in (cy, "cy"), (boss, "boss"):
            cursor = begin(owner, ENDLESS)
            await_jobs(server, running=1)
            [job] = [job for job in jobs(killer) if job["state"] == "RUNNING"]
            assert (job["user"], job["statement"]) == ("cy", ENDLESS)
            assert {job["user"] for job in jobs(dee)} <= {"dee"}
            for statement in "KILL QUERY", "SHOW LOG FOR JOB":
                with pytest.raises(psycopg.Error, match="dee has no job"):
                    dee.execute(f"{statement} '{job['id']}'")
            killer.execute(f"KILL QUERY '{job['id']}'")
            await_jobs(server, running=0)
            assert f"killed by {name}" in cursor.poll().errorMessage
            assert ask(cy, f"SHOW LOG FOR JOB '{job['id']}'")[-1] == (f"CANCELLED: the statement was killed by {name}",)


def test_a_job_shows_its_splits_and_no_secret(dipper, table):
    table("n INT", [{"n": n} for n in range(100)])
    with serve(dipper, {"hive.server2.keystore.password": "planted"}) as server, postgres(server) as client:
        client.execute("SET dipper.kafka.split.offsets=10")
        assert ask(client, "SELECT sum(n) FROM t") == [(4950,)]
        assert jobs(client)[-1].items() >= {"splits_done": 10, "splits": 10, "records_read": 100, "rows": 1}.items()
        client.execute("ALTER TABLE t SET TBLPROPERTIES ('kafka.consumer.sasl.password'='planted')")
        with closing(pyhive(server)) as other:
            shown = ask(other, "SET") + ask(other, "SELECT '${hiveconf:hive.server2.keystore.password}'")
        assert "planted" not in f"{shown} {jobs(client)} {server.log()}"


def test_long_jobs_queue_then_are_refused_and_a_look_up_passes(stocked, kafka, new_topic):
    topic = new_topic([{"n": n} for n in range(2000)])
    limits = {"max.running": 1, "max.queued": 1, "short.query.rows": 1000}
    settings = {f"dipper.server.{key}": value for key, value in limits.items()}
    with (
        serve(stocked, settings, "-b", kafka.servers) as server,
        closing(pyhive(server)) as first,
        closing(pyhive(server)) as second,
        postgres(server) as third,
    ):
        heavy = begin(first, ENDLESS)
        await_jobs(server, running=1)
        waiting = begin(second, SUM)
        await_jobs(server, queued=1)
        assert waiting.poll().operationState == ttypes.TOperationState.PENDING_STATE
        with pytest.raises(psycopg.Error, match="busy: 1 long statements run, and 1 wait"):
            third.execute(f"SELECT sum(n) FROM {topic}")
        assert ask(third, f"SELECT n FROM {topic} WHERE `__partition` = 0 AND `__offset` = 1234") == [(1234,)]
        heavy.cancel()
        assert waiting.fetchall() == [(sum(range(NUMBERS)),)]
        assert any(line.startswith("QUEUED") for line in waiting.fetch_logs())


def test_a_query_out_of_memory_fails_alone(stocked):
    with serve(stocked, {}, "--memory-limit", "100MB") as server, postgres(server) as greedy:
        with closing(pyhive(server)) as other:
            cursor = other.cursor()
            cursor.execute("SELECT n FROM numbers")
            first = cursor.fetchmany(10)
            with pytest.raises(psycopg.Error, match="memory"):
                greedy.execute("SELECT size(collect_list(repeat(n, 2000))) FROM numbers")
            assert sum(n for (n,) in first + cursor.fetchall()) == sum(range(NUMBERS))
        assert ask(greedy, SUM) == [(sum(range(NUMBERS)),)]


def test_connections_share_nothing_but_the_catalog(dipper):
    with serve(dipper) as server, postgres(server) as one, closing(pyhive(server)) as other:
        one.execute("CREATE DATABASE mine; USE mine; CREATE TEMPORARY TABLE default.t (n INT); SET mine=1")
        assert ask(other, "SELECT current_database(), '${hiveconf:mine}'") == [("default", "${hiveconf:mine}")]
        assert ask(other, "SHOW TABLES") == []
        dipper.answers("CREATE TABLE t AS SELECT 1 n")
        assert (ask(other, "SELECT * FROM t"), ask(one, "SELECT * FROM default.t")) == ([(1,)], [])
        dipper.answers("ALTER TABLE t ADD COLUMNS (s STRING); INSERT OVERWRITE TABLE t VALUES (2, 'x')")
        assert ask(other, "SELECT * FROM t") == [(2, "x")]


def site_file(path, body="", **properties):
    entries = [
        f"<property><name>{key.replace('_', '.')}</name><value>\n {value}\n</value></property>"
        for key, value in properties.items()
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(f'\ufeff<?xml version="1.0"?>\r\n<configuration>{body}{"".join(entries)}</configuration>'.encode())


def test_site_files_are_found_and_read_by_the_server_and_the_shell(dipper, tmp_path):
    folder = tmp_path / "conf"
    fixed = "<property><name>fixed</name><value>core</value><final>true</final></property>"
    site_file(folder / "core-site.xml", fixed, city="Tokyo", open="core")
    site_file(folder / "more.xml", hive_server2_thrift_resultset_max_fetch_size=7)
    included = '<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="more.xml"/>'
    site_file(folder / "hive-site.xml", included, hive_local_time_zone="Asia/${city}", fixed="hive", open="a &amp; b")
    query, row = "SELECT from_unixtime(0), '${fixed}', '${open}'", ("1970-01-01 09:00:00", "core", "a & b")
    for flags, variables in [
        (["--config", folder], {}),
        (["--config", folder / "hive-site.xml"], {}),
        ([], {"HIVE_CONF_DIR": str(folder)}),
        ([], {"HIVE_HOME": str(tmp_path)}),
    ]:
        assert dipper.call(*flags, "--showHeader=false", "-e", query, **variables).stdout == "\t".join(row) + "\n"
    with serve(dipper, HIVE_HOME=str(tmp_path)) as server, closing(pyhive(server)) as client:
        assert ask(client, query) == [row]
        cursor = client.cursor()
        cursor.execute(f"SELECT n FROM {numbers(20)}")
        reply = client.client.FetchResults(ttypes.TFetchResultsReq(cursor._operationHandle, maxRows=100))
        assert reply.results.columns[0].i32Val.values == list(range(7))
    (folder / "hive-site.xml").write_text("<configuration>\n<property></configuration>")
    assert "line 2 of" in dipper.call("--config", folder, "-e", "SELECT 1").stderr


def test_it_runs_scheduled_pipes_and_index_refreshes(dipper, kafka, table):
    topic = table("n INT", [{"n": 1}])
    with serve(dipper) as server, postgres(server, "boss") as client:
        dipper.answers("""CREATE TABLE lake (n INT); CREATE PIPE p EVERY SECOND AS INSERT INTO lake SELECT n FROM t;
                          CREATE INDEX i ON TABLE t (n) WITH DEFERRED REBUILD EVERY 1 SECOND""")
        send(producer(kafka), topic, [{"n": 2}])
        wait_until(lambda: ask(client, "SELECT sum(n) FROM lake") == [(3,)], "the pipe had run")
        wait_until(lambda: len({each["text"].split(":")[0] for each in server.events("schedule")}) == 2, "both had run")


def test_broker_connections_stay_warm_and_are_replaced_when_they_break(dipper, kafka, table):
    table("n INT", [{"n": 7}], {"kafka.bootstrap.servers": f"127.0.0.1:{kafka.proxy_port}"})
    breaking = threading.Event()

    def change(_api, version, reply):
        if breaking.is_set() and version > 3:
            breaking.clear()
            raise ConnectionResetError
        return reply

    with Proxy(kafka, change) as proxy, serve(dipper) as server:

        def handshakes_after_queries(count):
            for _ in range(count):
                with postgres(server) as client:
                    assert ask(client, "SELECT n FROM t") == [(7,)]
            return sum(api == API_VERSIONS for api, _ in proxy.requests)

        assert handshakes_after_queries(2) == handshakes_after_queries(5)
        breaking.set()
        handshakes_after_queries(1)
        assert not breaking.is_set()


def test_a_warm_connection_sees_each_change_to_a_topic(dipper, kafka, table):
    topic = table("n INT", [{"n": 1}, {"n": 2}])
    with serve(dipper) as server, postgres(server) as client:
        notices = []
        client.add_notice_handler(lambda notice: notices.append(notice.message_primary))

        def check(*expected):
            for _ in range(2):
                assert ask(client, "SELECT n FROM t ORDER BY n") == [(n,) for n in expected]

        check(1, 2)
        delete_head(kafka, topic, 0, 1)
        check(2)
        add_partitions(kafka, topic, 2)
        send(producer(kafka), topic, [{"n": 3}], partition=1)
        check(2, 3)
        writer = producer(kafka, transactional_id=topic)
        writer.init_transactions()
        writer.begin_transaction()
        send(writer, topic, [{"n": 4}], partition=1)
        check(2, 3)
        assert ["an open transaction holds back" in text for text in notices] == [True, True]
        writer.abort_transaction()
        recreate(kafka, topic)
        send(producer(kafka), topic, [{"n": 5}])
        check(5)


def test_sigterm_lets_jobs_finish_and_takes_no_more(stocked):
    with serve(stocked) as server, closing(pyhive(server)) as reader, postgres(server) as late:
        assert server.page("/healthz") == "ok\n"
        assert [event["door"] for event in server.events("listening")][-1] == "hive"
        cursor = reader.cursor()
        cursor.execute("SELECT n FROM numbers")
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: server.events("draining"), "it drained")
        with pytest.raises(psycopg.Error, match="shutting down"):
            late.execute("SELECT 1")
        with pytest.raises(urllib.error.HTTPError, match="503"):
            server.page("/healthz")
        assert len(cursor.fetchall()) == NUMBERS
        reader.close()
        reader.close = lambda: None
        assert server.process.wait(60) == 0


def test_draining_ends_at_its_timeout(stocked):
    with serve(stocked, {"hive.server2.graceful.stop.timeout": "1s"}) as server:
        _cursor = begin(pyhive(server), ENDLESS)
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
        assert server.events("job")[-1]["error"] == "the server was stopped"


def test_hanging_up_cancels(server):
    with raw(server.pg_port) as connection:
        startup, query = struct.pack(">i", 3 << 16) + b"user\0ann\0\0", ENDLESS.encode() + b"\0"
        connection.sendall(struct.pack(">i", len(startup) + 4) + startup + b"Q" + struct.pack(">i", len(query) + 4))
        connection.sendall(query)
        await_jobs(server, running=1)
    await_jobs(server, running=0)
    client = pyhive(server)
    _cursor = begin(client, ENDLESS)
    await_jobs(server, running=1)
    client._transport.close()
    await_jobs(server, running=0)


def test_idle_results_sessions_and_old_jobs_are_freed(stocked):
    times = {"hive.server2.idle.operation.timeout": "300ms", "dipper.server.jobs.listed.time": "2s"}
    with serve(stocked, times) as server, closing(pyhive(server)) as client, postgres(server) as watcher:
        cursor = client.cursor()
        cursor.execute("SELECT n FROM numbers")
        await_jobs(server, fetching=0)
        with pytest.raises(hive.OperationalError, match="so the result was freed"):
            cursor.fetchall()
        wait_until(lambda: all(job["state"] != "TIMED_OUT" for job in jobs(watcher)), "the job was forgotten")
    with serve(stocked, {"hive.server2.idle.session.timeout": "1s"}) as server, postgres(server) as client:
        stored = set(stocked.home.rglob("*.parquet"))
        over_http = hive.connect("127.0.0.1", server.http_port, scheme="http", username="bea")
        ask(over_http, "CREATE TEMPORARY TABLE mine AS SELECT 1 n")
        assert set(stocked.home.rglob("*.parquet")) > stored
        wait_until(lambda: server.metrics()['dipper_connections{door="postgres"}'] == 0, "the connection was closed")
        wait_until(lambda: set(stocked.home.rglob("*.parquet")) == stored, "the temporary table was dropped")
        with pytest.raises(hive.OperationalError, match="Invalid SessionHandle"):
            ask(over_http, "SELECT 1")
        with pytest.raises(psycopg.OperationalError):
            client.execute("SELECT 1")


def test_strangers_are_capped_in_bytes_time_and_number(stocked):
    settings = {"hive.server2.thrift.login.timeout": "2s", "hive.server2.thrift.max.worker.threads": 3}
    with serve(stocked, settings) as server:
        huge = struct.pack(">i", 1 << 20)
        for port, greeting, answer in [
            (server.port, b"\x01" + huge, b"past the limit"),
            (server.pg_port, huge, b"past 128 KiB"),
            (server.http_port, b"POST /cliservice HTTP/1.1\r\n" + b"A: " + b"b" * 100_000 + b"\r\n", b"400"),
        ]:
            connection = raw(port)
            connection.sendall(greeting)
            assert answer in until_closed(connection)

        # A byte now and then does not buy more time.
        slow = {raw(port): start for port, start in [(server.port, b"\x01\0\0\1\0"), (server.pg_port, b"\0\0\1\0")]}
        slow |= {raw(port): b"GET /" for port in (server.http_port, server.web_port)}
        for connection, start in slow.items():
            connection.sendall(start)
        for _ in range(15):
            time.sleep(0.2)
            for connection in slow:
                with suppress(OSError):
                    connection.sendall(b"a")
        for connection in slow:
            connection.settimeout(1)
            with suppress(ConnectionError):
                until_closed(connection)

        with ExitStack() as stack:
            for _ in range(3):
                stack.enter_context(closing(pyhive(server)))
                stack.enter_context(postgres(server))
            with pytest.raises(TTransportException, match="limit of 3 connections"):
                pyhive(server)
            with pytest.raises(psycopg.OperationalError, match="limit of 3 connections"):
                postgres(server)
        wait_until(lambda: server.metrics()['dipper_connections{door="hive"}'] == 0, "the connections had closed")
        pyhive(server).close()


def test_a_port_in_use_is_named(stocked, server):
    second = serve(stocked, {"hive.server2.thrift.http.port": server.http_port})
    done = subprocess.run(second.command, capture_output=True, text=True, timeout=60)
    assert done.returncode != 0
    assert f"127.0.0.1:{server.http_port}" in done.stderr


def test_one_session_defines_and_writes_at_once_beside_a_temporary_table(dipper):
    """Each statement locks both the session's catalog and the stored one. ThreadSanitizer checks their order."""
    count = 20
    with serve(dipper) as server, closing(pyhive(server)) as client:
        ask(client, "CREATE VIEW v AS SELECT 1")
        ask(client, "CREATE TEMPORARY TABLE marks (n INT)")
        statements = ("INSERT INTO marks VALUES ({0})", "ALTER VIEW v SET TBLPROPERTIES ('key{0}' = '')")
        cursors = [begin(client, statement.format(n)) for n in range(count) for statement in statements]
        await_jobs(server, compiling=0, queued=0, running=0)
        assert {cursor.poll().operationState for cursor in cursors} == {ttypes.TOperationState.FINISHED_STATE}
        assert ask(client, "SELECT n FROM marks ORDER BY n") == [(n,) for n in range(count)]
        assert {row[0] for row in ask(client, "SHOW TBLPROPERTIES v")} >= {f"key{n}" for n in range(count)}


def test_many_clients_at_once_get_their_own_answers(dipper, table, rounds):
    """`./dev test --preset tsan server` runs this under ThreadSanitizer."""
    count, clients, steps = 5000, 8, 12 * rounds
    table("n INT", [{"n": n} for n in range(count)])
    dipper.answers("CREATE TABLE marks (client INT)")

    def work(number):
        chance, written = random.Random(number), 0
        with closing(pyhive(server, f"user{number}")) as thrift, postgres(server, f"user{number}") as wire:
            for _ in range(steps):
                client, n = chance.choice([thrift, wire]), chance.randrange(count)
                match chance.randrange(5):
                    case 0:
                        assert ask(client, f"SELECT n, current_user() FROM t WHERE `__offset` = {n}") == [
                            (n, f"user{number}")
                        ]
                    case 1:
                        assert ask(client, f"SELECT sum(n) FROM t WHERE n <= {n}") == [(sum(range(n + 1)),)]
                    case 2:
                        begin(thrift, "SELECT max(a.n ^ b.n ^ c.n) FROM t a, t b, t c").cancel()
                    case 3:
                        ask(client, f"INSERT INTO marks VALUES ({number})")
                        written += 1
                    case _:
                        assert {job["user"] for job in jobs(wire)} <= {f"user{number}"}
            assert ask(wire, f"SELECT count(*) FROM marks WHERE client = {number}") == [(written,)]

    with serve(dipper) as server:
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(work, range(clients)))
        await_jobs(server, running=0, queued=0, fetching=0)
        metrics = server.metrics()
        assert metrics["dipper_job_seconds_count"] == len(server.events("job")) >= clients * steps
        assert [job for job in server.events("job") if job["state"] == "FAILED"] == []
