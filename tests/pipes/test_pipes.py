"""Pipes: what they copy, where they stand, and what they refuse."""

import json
import signal

import pytest

from devtools.loopback import wait_until
from tests.helpers.harness import add_partitions, consume, delete_head, files_in, producer, recreate, send
from tests.helpers.peers import read_folder

COPY = "CREATE TABLE lake (n INT); CREATE PIPE p {} AS INSERT INTO lake SELECT n FROM t;"


def numbered(*limits):
    return [{"n": n} for n in range(*limits)]


def shown(dipper, name="p"):
    answer = dipper.answer(f"SHOW PIPES LIKE '{name}'")
    return dict(zip(answer.headings, answer.rows[0], strict=True))


def run(dipper, before=""):
    """The counters of a run."""
    done = dipper.call("--stats", "-e", f"{before}RUN PIPE p")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stderr.splitlines()[-1])


def values(dipper, table="lake"):
    return sorted(int(n) for [n] in dipper.rows(f"SELECT n FROM {table}"))


def test_run_reads_only_what_is_new(dipper, kafka, new_topic, table):
    topic = table("n INT", new_topic(numbered(5000), partitions=2))
    dipper.answers(COPY.format(""))
    assert (shown(dipper)["lag"], shown(dipper)["last_run"]) == ("5000", "NULL")
    assert run(dipper)["rows"] == 5000
    before = files_in(dipper.home / "warehouse")
    assert (run(dipper)["bytes_fetched"], files_in(dipper.home / "warehouse")) == (0, before)

    add_partitions(kafka, topic, 3)
    send(producer(kafka), topic, numbered(5000, 5400), partition=1)
    send(producer(kafka), topic, numbered(5400, 6000), partition=2)
    assert run(dipper)["records_read"] == 1000
    assert values(dipper) == list(range(6000))
    assert shown(dipper) | {"last_run": ""} == {
        "name": "p",
        "source": "t",
        "target": "lake",
        "every_seconds": "NULL",
        "state": "idle",
        "position": "0 = 5000, 1 = 400, 2 = 600",
        "lag": "0",
        "last_run": "",
        "last_rows": "1000",
        "rows": "6000",
        "last_error": "NULL",
    }


def test_query_masks_explodes_and_joins_and_pipe_rows_shows_the_same(dipper, kafka, table):
    orders = [{"shop": shop, "card": "1234", "items": ["a", "b"]} for shop in (1, 2, 3)]
    topic = table("shop INT, card STRING, items ARRAY<STRING>", orders)
    table("id INT, city STRING", [{"id": 1, "city": "Oslo"}, {"id": 2, "city": ""}], name="shops")
    done = dipper.call(
        "-e",
        """CREATE VIEW v AS SELECT shop, mask(card) card, items FROM t;
           CREATE TABLE lake (card STRING, item STRING) PARTITIONED BY (city STRING);
           CREATE PIPE p AS WITH s AS (SELECT id, max(city) city FROM shops GROUP BY id)
           INSERT INTO lake SELECT card, item, city FROM v LEFT JOIN s ON shop = id
           LATERAL VIEW explode(items) e AS item WHERE item <> 'b'; RUN PIPE p""",
    )
    assert "each step reads all of `shops`" in done.stderr
    send(producer(kafka), topic, orders)
    expected = [["nnnn", "a", "Oslo"]] * 2 + [["nnnn", "a", "__HIVE_DEFAULT_PARTITION__"]] * 4
    dipper.answers("CREATE VIEW everything AS SELECT p.* FROM pipe_rows('default.P')")
    assert sorted(dipper.rows("SET dipper.plan.copy=true; SELECT * FROM everything")) == expected
    assert dipper.rows("SELECT count(*), (SELECT count(*) FROM t) FROM pipe_rows('p') a WHERE city = 'Oslo'") == [
        ["2", "6"]
    ]
    assert sorted(dipper.rows("RUN PIPE p; SELECT * FROM lake")) == expected


def test_pipe_keeps_its_time_zone_and_database(dipper, table):
    table("n INT", numbered(1))
    dipper.answers("""CREATE DATABASE d; CREATE TABLE lake (at STRING); SET hive.local.time.zone=Asia/Tokyo;
                      CREATE PIPE d.p AS INSERT INTO lake SELECT from_unixtime(n) FROM t""")
    script = "USE d; SELECT * FROM pipe_rows('p'); RUN PIPE p; SELECT * FROM default.lake; SELECT from_unixtime(0)"
    assert [answer.rows[0][0][11:] for answer in dipper.answers(script)] == ["09:00:00", "09:00:00", "00:00:00"]
    assert "is not empty" in dipper.error("DROP DATABASE d")


@pytest.mark.parametrize(
    ("place", "first"),
    [
        ("EARLIEST", 2),
        ("LATEST", 10),
        ("OFFSETS (0 = 7)", 7),
        ("TIMESTAMP '1970-01-01 00:00:01.005'", 5),
        ("'1970-01-01T00:00:01.0041Z'", 5),
        ("1006", 6),
        ("CURRENT_TIMESTAMP - INTERVAL '1' HOUR", 10),
    ],
)
def test_start_and_move(dipper, kafka, new_topic, table, place, first):
    topic = table("n INT", new_topic())
    client = producer(kafka)
    for n in range(10):
        send(client, topic, [{"n": n}], timestamp=1000 + n)
    delete_head(kafka, topic, 0, 2)
    dipper.answers(f"{COPY.format(f'START AT {place}')} RUN PIPE p; ALTER PIPE p MOVE TO {place}; RUN PIPE p")
    assert values(dipper) == sorted(2 * list(range(first, 10)))


def test_pause_and_change_the_body(dipper, kafka, table):
    topic = table("n INT", numbered(2))
    dipper.answers(COPY.format("EVERY 2 MINUTES PROPERTIES ('dipper.pipe.step.offsets'='1')") + "RUN PIPE p")
    assert "is paused" in dipper.error("ALTER PIPE p PAUSE; RUN PIPE p")
    assert (shown(dipper)["state"], shown(dipper)["every_seconds"]) == ("paused", "120")
    send(producer(kafka), topic, numbered(2, 4))
    dipper.answers("ALTER PIPE p AS INSERT INTO lake SELECT -n FROM t; ALTER PIPE p RESUME; RUN PIPE p")
    assert (values(dipper), len(files_in(dipper.home / "warehouse"))) == ([-3, -2, 0, 1], 4)

    text = "\n".join(line for [line] in dipper.rows("SHOW CREATE PIPE p"))
    assert "\n".join(line for [line] in dipper.rows(f"DROP PIPE p; {text}; SHOW CREATE PIPE p")) == text
    script = "ALTER PIPE p UNSCHEDULE; ALTER PIPE p UNSET PROPERTIES ('dipper.pipe.step.offsets'); SHOW CREATE PIPE p"
    assert dipper.rows(script) == [["CREATE PIPE `p`"], ["AS INSERT INTO lake SELECT -n FROM t"]]
    assert dipper.rows("DROP PIPE p; DROP PIPE IF EXISTS p; SHOW PIPES") == []


@pytest.mark.parametrize(
    ("query", "obstacle"),
    [
        ("SELECT count(*) FROM t", "an aggregate"),
        ("SELECT n FROM (SELECT n FROM t GROUP BY n) g", "an aggregate"),
        ("SELECT n FROM ranked", "a window"),
        ("SELECT n FROM t LIMIT 5", "a LIMIT"),
        ("SELECT DISTINCT n FROM t", "DISTINCT"),
        ("SELECT n FROM t WHERE n > (SELECT avg(n) FROM t)", "an aggregate"),
        ("SELECT n FROM lake WHERE n IN (SELECT n FROM t)", "a subquery"),
        ("WITH c AS (SELECT n FROM t) SELECT a.n FROM c a JOIN c b ON a.n = b.n", "a join with itself"),
        ("SELECT t.n FROM lake LEFT JOIN t ON lake.n = t.n", "a join that keeps"),
        ("SELECT n FROM t UNION ALL SELECT 1", "a UNION with other rows"),
        ("SELECT n FROM t EXCEPT SELECT n FROM lake", "a UNION without ALL"),
    ],
)
def test_result_for_each_run_needs_consent(dipper, table, query, obstacle):
    table("n INT", numbered(3))
    dipper.answers("CREATE TABLE lake (n INT); CREATE VIEW ranked AS SELECT rank() OVER (ORDER BY n) n FROM t")
    assert f"`t` goes through {obstacle}" in dipper.error(f"CREATE PIPE p AS INSERT INTO lake {query}")
    consent = "PROPERTIES ('dipper.pipe.per.run'='true', 'dipper.pipe.step.offsets'='1')"
    expected = sorted(int(n) for [n] in dipper.rows(query))
    dipper.answers(f"CREATE PIPE p {consent} AS INSERT INTO lake {query}; RUN PIPE p; RUN PIPE p")
    assert values(dipper) == expected
    assert "gives a result for each run" in dipper.error("SELECT * FROM pipe_rows('p')")


def test_refused(dipper, table):
    table("n INT", numbered(3))
    dipper.answers(COPY.format("") + "CREATE TABLE text (n INT) STORED AS TEXTFILE")
    body = "AS INSERT INTO lake SELECT n FROM t"
    for script, message in {
        f"CREATE PIPE p {body}": "already exists",
        f"CREATE PIPE q EVERY 0 SECONDS {body}": "from 1 second",
        f"CREATE PIPE q EVERY 2 WEEKS {body}": "SECONDS, MINUTES",
        f"CREATE PIPE q START AT 'soon' {body}": "no place in a topic",
        f"CREATE PIPE q START AT OFFSETS (1 = 0) {body}": "has no partition 1",
        f"CREATE PIPE q START AT OFFSETS (0 = 4) {body}": "no offset 4 in partition 0, only 0 to 3",
        f"CREATE PIPE q PROPERTIES ('dipper.pipe.per_run'='true') {body}": "did you mean 'dipper.pipe.per.run'",
        "CREATE PIPE q AS INSERT OVERWRITE TABLE lake SELECT n FROM t": "one INSERT INTO",
        "CREATE PIPE q AS INSERT INTO lake SELECT n, n FROM t": "fills 1 columns",
        "CREATE PIPE q AS INSERT INTO lake SELECT n FROM text": "must read a Kafka table",
        "CREATE PIPE q AS INSERT INTO text SELECT n FROM t": "is a text table",
        "CREATE PIPE q AS INSERT INTO t (n) SELECT n FROM t": "the topic that it reads",
        "CREATE PIPE q AS INSERT INTO lake SELECT n FROM pipe_rows('p')": "cannot read pipe_rows",
        "CREATE TEMPORARY TABLE lake (n INT); RUN PIPE p": "temporary table `lake`",
        "RUN PIPE pp": "there is no pipe `pp`",
    }.items():
        assert message in dipper.error(script), script
    assert [row[0] for row in dipper.rows("SHOW PIPES")] == ["p"]
    assert values(dipper) == []


def test_failed_step_keeps_the_earlier_ones(dipper, table):
    table("n INT", [*numbered(4), {"n": "x"}, {"n": 5}])
    dipper.answers(COPY.format("PROPERTIES ('dipper.pipe.step.offsets'='3')"))
    assert "offset 4" in dipper.error("RUN PIPE p")
    pipe = shown(dipper)
    assert (values(dipper), pipe["position"], pipe["state"]) == ([0, 1, 2], "0 = 3", "failed")
    assert "offset 4" in pipe["last_error"]
    assert run(dipper, "SET dipper.bad.records=skip;")["rows"] == 2
    assert shown(dipper)["last_error"] == "NULL"


def accept(dipper, error):
    dipper.answers(error.split("run: ")[1] + "; RUN PIPE p")


def test_deleted_records_stop_the_pipe_until_the_loss_is_accepted(dipper, kafka, table):
    topic = table("n INT", numbered(3))
    dipper.answers(COPY.format("") + "RUN PIPE p")
    send(producer(kafka), topic, numbered(3, 9))
    delete_head(kafka, topic, 0, 7)
    error = dipper.error("RUN PIPE p")
    assert "offsets 3 to 6 of partition 0" in error
    assert "offsets 3 to 6" in dipper.error("SELECT * FROM pipe_rows('p')")
    assert (values(dipper), shown(dipper)["lag"]) == ([0, 1, 2], "NULL")
    accept(dipper, error)
    assert values(dipper) == [0, 1, 2, 7, 8]

    recreate(kafka, topic)
    send(producer(kafka), topic, numbered(100, 120))
    error = dipper.error("RUN PIPE p")
    assert "was recreated" in error
    assert "(0 = 9)" in error
    accept(dipper, error)
    assert values(dipper)[5:] == list(range(100, 120))


def test_gaps_are_no_loss(dipper, kafka, new_topic, table):
    config = {"cleanup.policy": "compact", "segment.ms": "50", "min.cleanable.dirty.ratio": "0"}
    topic = table("n INT", new_topic(config=config))
    dipper.answers(COPY.format("PROPERTIES ('dipper.pipe.step.offsets'='7')"))
    client = producer(kafka, transactional_id=topic)
    client.init_transactions()
    for first, end in (0, client.commit_transaction), (50, client.abort_transaction):
        client.begin_transaction()
        send(client, topic, numbered(first, first + 20), key="k", timestamp=1000)
        end()
    send(producer(kafka), topic, [{"n": 99}], key="last")
    wait_until(lambda: len(consume(kafka, topic)) == 2, "the log was compacted")
    dipper.answers("RUN PIPE p")
    assert (values(dipper), shown(dipper)["lag"]) == ([19, 99], "0")


def test_bad_records_go_to_their_table(dipper, table):
    topic = table("n INT", [{"n": 0}, b"{", {"n": 2}, {"n": "x"}])
    dipper.answers(COPY.format("PROPERTIES ('dipper.pipe.bad.records.table'='bad', 'dipper.pipe.step.offsets'='2')"))
    assert (values(dipper, "pipe_rows('p')"), run(dipper)["bad_records"], values(dipper)) == ([0, 2], 2, [0, 2])
    query = "SELECT pipe, `__offset`, string(`__value`), `__error` IS NOT NULL FROM bad ORDER BY 2"
    assert dipper.rows(query) == [["p", "1", "{", "true"], ["p", "3", '{"n": "x"}', "true"]], topic


def test_frequent_runs_leave_few_files_and_spare_those_of_others(dipper, kafka, table):
    table("n INT", numbered(120))
    dipper.answers("""CREATE TABLE lake (n INT) PARTITIONED BY (k INT); INSERT INTO lake VALUES (-1, 0);
                      CREATE PIPE p AS INSERT INTO lake SELECT n, n % 2 FROM t""")
    [own] = (dipper.home / "warehouse/lake/k=0").iterdir()
    foreign = own.rename(own.with_name("000000_0"))
    run(dipper, "SET dipper.pipe.step.offsets=2;")
    assert sorted(read_folder(dipper.home / "warehouse/lake")) == [(-1, 0), *((n, n % 2) for n in range(120))]
    assert len(files_in(dipper.home / "warehouse/lake")) < 16
    assert foreign.exists()


class TestIntoTopics:
    def test_records_keep_their_order_and_tombstones_pass(self, dipper, kafka, new_topic, table):
        source = table("n INT", new_topic())
        client = producer(kafka)
        send(client, source, [*numbered(3), None], key="a")
        send(client, source, [{}])
        columns, raw = (table("n INT", new_topic(), name=name) for name in ("columns", "raw"))
        dipper.answers("""CREATE PIPE p AS INSERT INTO columns SELECT n + 1, `__key`, NULL, -1, -1 FROM t;
                          CREATE PIPE q AS INSERT INTO raw (`__key`, `__value`) SELECT `__key`, `__value` FROM t""")
        query = (
            "SELECT n, `__key` FROM pipe_rows('p'); SET dipper.plan.copy=true; SELECT n, `__key` FROM pipe_rows('q')"
        )
        before = [sorted(answer.rows) for answer in dipper.answers(query)]
        dipper.answers("SET dipper.pipe.step.offsets=2; RUN PIPE p; RUN PIPE q; RUN PIPE p")
        assert [record.value() for record in consume(kafka, columns)] == [
            b'{"n":1}',
            b'{"n":2}',
            b'{"n":3}',
            None,
            b'{"n":null}',
        ]
        assert [record.value() for record in consume(kafka, raw)] == [
            record.value() for record in consume(kafka, source)
        ]
        assert [sorted(answer.rows) for answer in dipper.answers(query)] == before
        assert [row[0] for row in before[1]] == ["0", "1", "2", "NULL", "NULL"]

    def test_position_in_kafka_beats_an_older_catalog(self, dipper, kafka, new_topic, table):
        source = table("n INT", numbered(3))
        target = table("n INT", new_topic(partitions=2), name="copy")
        dipper.answers("CREATE PIPE p AS INSERT INTO copy (n) SELECT n FROM t")
        backup = dipper.copy(1)
        dipper.answers("RUN PIPE p")
        send(producer(kafka), source, numbered(3, 5))
        send(producer(kafka), target, [{"n": -1}])
        assert (shown(backup)["position"], values(backup, "pipe_rows('p')")) == ("0 = 3", [-1, 0, 1, 2, 3, 4])
        backup.answers("RUN PIPE p; ALTER PIPE p MOVE TO OFFSETS (0 = 4); RUN PIPE p")
        assert values(dipper, "copy") == [-1, 0, 1, 2, 3, 4, 4]

        def position_topics():
            return {name for name in kafka.admin.list_topics(timeout=30).topics if name.startswith("dipper-pipe-")}

        before = position_topics()
        dipper.answers("DROP PIPE p")
        wait_until(lambda: len(before - position_topics()) == 1, "the position topic was deleted")

    def test_failure_commits_nothing_and_bad_records_commit_with_the_rest(self, dipper, kafka, new_topic, table):
        table("n INT", [*numbered(3000), b"{"])
        target, bad = (table("n INT", new_topic(), name=name) for name in ("copy", "bad"))
        assert "offset 3000" in dipper.error("CREATE PIPE p AS INSERT INTO copy (n) SELECT n FROM t; RUN PIPE p")
        assert (consume(kafka, target), shown(dipper)["position"]) == ([], "0 = 0")
        aside = "ALTER PIPE p SET PROPERTIES ('dipper.pipe.bad.records.table'='{}')"
        assert "cannot commit together" in dipper.error("CREATE TABLE files (n INT);" + aside.format("files"))
        dipper.answers(aside.format("bad") + "; RUN PIPE p")
        [record] = consume(kafka, bad)
        assert (len(consume(kafka, target)), record.value(), dict(record.headers())["dipper.offset"]) == (
            3000,
            b"{",
            b"3000",
        )


def test_scheduler_runs_what_is_due_backs_off_and_stops_cleanly(dipper, kafka, table):
    topic = table("n INT", numbered(3))
    table("n INT", [b"{"], name="broken")
    with dipper.start("pipes") as scheduler:
        dipper.answers(f"""{COPY.format("EVERY 1 SECONDS")}
                           CREATE PIPE failing EVERY SECOND AS INSERT INTO lake SELECT n FROM broken;
                           CREATE PIPE manual AS INSERT INTO lake SELECT -1 FROM t;
                           CREATE PIPE hourly EVERY 1 HOURS AS INSERT INTO lake SELECT 100 FROM t WHERE n IN (0, 3)""")
        wait_until(lambda: len(values(dipper)) == 4, "the first runs had ended")
        send(producer(kafka), topic, numbered(3, 5))
        log = []
        while sum("failing: failed: bad record" in line for line in log) < 3:
            log.append(scheduler.stderr.readline())
        scheduler.send_signal(signal.SIGTERM)
        assert scheduler.wait(60) == 0
    assert values(dipper) == [0, 1, 2, 3, 4, 100]
    assert any("default.p: 2 records read, 2 rows written" in line for line in log)
    assert shown(dipper, "failing")["state"] == "failed"
