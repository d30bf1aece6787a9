"""Masks and row filters: a user who has SELECT under both tries to find a planted value."""

from contextlib import closing

import pytest

from tests.helpers.guarding import CHECKED, DOORS, FAILURES, PLANTED, audit_records, denial, sessions
from tests.helpers.harness import producer, send
from tests.helpers.peers import write_parquet
from tests.helpers.proxy import FETCH, Proxy
from tests.helpers.serving import ask, pyhive, serve

COLUMNS = "n INT, card STRING, name STRING, region STRING"
# The planted value is in the masked column of a row that shows, and all over a row that does not.
ROWS = [
    {"n": 1, "card": PLANTED, "name": "1", "region": "north"},
    {"n": 2**31 - 1, "card": PLANTED, "name": PLANTED, "region": PLANTED},
    {"n": 3, "card": "other", "name": "3", "region": "north"},
]
SHOWN = [(1, "xxxxxxxnnnn", "1", "north"), (3, "xxxxx", "3", "north")]


def guard(name):
    return f"""ALTER TABLE {name} ALTER COLUMN card SET MASK mask(card) EXCEPT ROLE admin, USER auditor;
               ALTER TABLE {name} SET ROW FILTER upper(region) = 'NORTH' EXCEPT ROLE admin;
               GRANT ALL ON {name} TO ROLE public WITH GRANT OPTION;"""


@pytest.fixture
def topic(dipper, kafka, new_topic, table):
    name = new_topic()
    send(producer(kafka), name, ROWS, key=PLANTED, headers={"card": PLANTED})
    table(COLUMNS, name)
    dipper.answers(f"""
        CREATE INDEX i ON TABLE t (card, name); CREATE MACRO peek(x STRING) (SELECT max(card) FROM t WHERE card = x);
        CREATE TABLE parquet PARTITIONED BY (region) AS SELECT n, card, name, region FROM t;
        CREATE TABLE text STORED AS TEXTFILE AS SELECT n, card, name, region FROM t;
        CREATE VIEW seen AS SELECT n, card, name, region FROM parquet;
        CREATE TABLE base AS SELECT * FROM text; GRANT SELECT ON seen TO ROLE public;
        CREATE VIEW lent AS SELECT n, mask(card) card, name, region FROM base WHERE upper(region) = 'NORTH';
        GRANT SELECT ON lent TO ROLE public WITH GRANT OPTION; {guard("t")} {guard("parquet")} {guard("text")}""")
    return name


@pytest.fixture
def running(dipper, kafka, topic):
    with serve(dipper, CHECKED, "-b", kafka.servers) as server:
        yield server


@pytest.fixture
def connect(running):
    with sessions(running) as function:
        yield function


@pytest.mark.parametrize("door", DOORS)
def test_queries_see_only_what_is_shown(running, door):
    with sessions(running, door) as connect:
        ann = connect("ann")
        for name in "t", "parquet", "text", "seen", "lent":
            assert [row[:4] for row in ann(f"SELECT * FROM {name} ORDER BY n")] == SHOWN
            for query, rows in [
                (f"n FROM $ WHERE card = '{PLANTED}' OR name = '{PLANTED}'", []),
                ("n FROM $ WHERE card LIKE '%4111%'", []),
                (f"n FROM $ WHERE region = '{PLANTED}'", []),
                ("n FROM $ WHERE card = 'xxxxx'", [3]),
                ("n FROM $ ORDER BY card, n LIMIT 1", [3]),
                (f"a.n FROM $ a JOIN (SELECT '{PLANTED}' c) b ON a.card = b.c", []),
                ("count(*) FROM $ GROUP BY card ORDER BY 1", [1, 1]),
                ("max(n) FROM $", [3]),
                ("n FROM $ WHERE assert_true(region = 'north') IS NULL ORDER BY n", [1, 3]),
                ("n FROM $ WHERE n + 1 > 2", [3]),
                ("n FROM $ WHERE CAST(n AS TINYINT) > 2", [3]),
                ("a.n FROM $ a JOIN (SELECT 4 m) b ON a.n + 1 = b.m", [3]),
                ("m FROM (SELECT 3 m) b WHERE EXISTS (SELECT 1 FROM $ WHERE n + m = 6)", [3]),
                ("m FROM (SELECT n * 2 m FROM $) s WHERE m > 2", [6]),
                ("x FROM $ LATERAL VIEW explode(array(n + 1)) e AS x WHERE x > 2", [4]),
            ]:
                assert [row[0] for row in ann("SELECT " + query.replace("$", name))] == rows, (name, query)
        raw = "`__key`, `__headers`, `__value`, `__error`"
        assert ann(f"SELECT DISTINCT {raw} FROM t") == [(None,) * 4]
        assert ann("SELECT DISTINCT input__file__name FROM parquet") == [(None,)]
        assert ann("SELECT n FROM t WHERE CAST(`__value` AS STRING) LIKE '%4111%' OR `__key` IS NOT NULL") == []
        assert ann("SELECT n FROM t WHERE assert_true(`__offset` != 1) IS NULL ORDER BY `__offset` DESC LIMIT 1") == [
            (3,)
        ]
        assert ann(f"SELECT peek('{PLANTED}')") == [(None,)]


@pytest.mark.parametrize("door", DOORS)
def test_copies_plans_counters_and_jobs_give_nothing_away(running, door, kafka, topic):
    with sessions(running, door) as connect:
        ann, boss = connect("ann"), connect("boss")
        assert boss(f"SELECT count(*) FROM t WHERE card = '{PLANTED}'") == [(2,)]
        said = []
        for script in [
            "CREATE VIEW v AS SELECT * FROM t; SELECT n, card, name, region, `__key` FROM v",
            "CREATE TEMPORARY TABLE a AS SELECT * FROM text; SELECT * FROM a",
            "CREATE TABLE b AS SELECT * FROM parquet; SELECT * FROM b",
            f"CREATE TABLE c ({COLUMNS}); CREATE PIPE p AS INSERT INTO c SELECT n, card, name, region FROM t; RUN PIPE p; SELECT * FROM c",
            "CREATE TABLE d LIKE c; FROM t INSERT INTO d SELECT n, card, name, region WHERE n + 1 < 3 INSERT INTO d SELECT n, card, name, region WHERE n + 1 > 3; SELECT * FROM d",
            "APPLY CHANGES INTO e FROM text KEYS (n) STORED AS SCD TYPE 1; SELECT * FROM e",
        ]:
            said += (rows := ann(script))
            assert sorted(row[:4] for row in rows) == SHOWN, script
        assert ann("SET dipper.follow=true; SELECT n, card, name, region FROM t LIMIT 2") == SHOWN
        ann("SET dipper.follow=false; GRANT SELECT (name) ON t TO USER bea")
        for statement in [
            "SELECT * FROM pipe_rows('p')",
            "SHOW PARTITIONS parquet",
            "UPDATE parquet SET name = card",
            "DELETE FROM parquet WHERE card LIKE 'p%'",
            "APPLY CHANGES INTO parquet FROM b KEYS (card) STORED AS SCD TYPE 1",
            "ALTER PIPE p SET PROPERTIES ('dipper.pipe.bad.records.table' = 'bad')",
            "CREATE INDEX mine ON TABLE t (card)",
            "GRANT SELECT (`__value`) ON t TO USER ann",
            "ALTER TABLE t ALTER COLUMN card DROP MASK",
            "ALTER TABLE b SET ROW FILTER (SELECT max(card) FROM base) LIKE 'p%'",
            "SET dipper.bad.records=null",
            f"SELECT * FROM kafka.{topic}",
            kafka.table("second", COLUMNS, topic),
        ]:
            assert "Permission denied" in denial(ann, statement), statement
        assert ann(
            "ALTER TABLE b ALTER COLUMN name SET MASK (SELECT min(card) FROM t); SELECT DISTINCT name FROM b"
        ) == [("xxxxx",)]
        assert "withheld" in ann("EXPLAIN SELECT * FROM t WHERE name = 'x'")[0][0]
        assert ann("SHOW INDEXES ON t")[0][3:] == (None,) * 8
        assert ann("SHOW PIPES")[0][5:7] == (None, None)
        said += (jobs := ann("SHOW JOBS")) + ann("DESCRIBE FORMATTED t")
        assert {row[6:9] for row in jobs} == {(0, 0, 0)}
        assert not any(word in str(said) for word in (PLANTED, "end offset", "mask(`card`)"))
        assert "mask(`card`) EXCEPT ROLE admin, USER auditor" in str(boss("DESCRIBE FORMATTED t"))


def test_no_shape_of_a_view_lets_an_expression_past_its_where(connect):
    ann, boss = connect("ann"), connect("boss")
    for source in "t", "base":
        shown = f"FROM {source} WHERE upper(region) = 'NORTH'"
        for body in [
            f"SELECT n {shown} ORDER BY n",
            f"SELECT n {shown} ORDER BY n LIMIT 5",
            f"SELECT DISTINCT n {shown}",
            f"SELECT n {shown} GROUP BY n",
            f"SELECT n {shown} AND n = 1 UNION ALL SELECT n {shown} AND n > 1",
            f"SELECT n FROM {source} QUALIFY row_number() OVER (ORDER BY n) < 3",
            f"WITH w AS (SELECT n {shown}) SELECT a.n FROM w a JOIN w b ON a.n = b.n",
            f"SELECT n FROM {source} JOIN (SELECT 'north' r) k ON region = r",
        ]:
            boss(f"REVOKE ALL ON t FROM ROLE public; CREATE OR REPLACE VIEW v AS {body}; GRANT SELECT ON v TO USER ann")
            assert ann("SELECT n FROM v WHERE n + 1 > 0 ORDER BY n") == [(1,), (3,)], body
            assert ann("WITH w AS (SELECT n FROM v) SELECT max(a.n) FROM w a, w b WHERE a.n + 1 = b.n + 1") == [(3,)]


def test_a_bad_record_is_neither_quoted_nor_an_oracle(connect, kafka, running, topic):
    ann, auditor, boss = connect("ann"), connect("auditor"), connect("boss")
    bad = [f'{{"card": "{PLANTED}", "name": '.encode(), {"n": PLANTED, "name": "bob", "region": "south"}]
    send(producer(kafka), topic, bad)
    boss("CREATE VIEW names AS SELECT n, name FROM t; GRANT SELECT ON names TO USER cy; DROP INDEX i ON t")
    ann("CREATE TABLE c (n INT); CREATE PIPE p AS INSERT INTO c SELECT n FROM t")
    for user, statement in (ann, "SELECT n FROM t"), (ann, "RUN PIPE p"), (connect("cy"), "SELECT * FROM names"):
        message = denial(user, statement)
        assert "met a bad record; the details are withheld" in message
        assert PLANTED not in message + str(user("SHOW JOBS") + user("SHOW PIPES"))
    assert "offset 3" in server_cause(running)
    # Whether a query fails must not tell what the hidden records hold.
    for name in "bob", "nobody":
        assert "bad record" in denial(auditor, f"SELECT n FROM t WHERE `__offset` = 4 AND name = '{name}'")
    boss("ALTER TABLE t DROP ROW FILTER")
    for text in "4111", "4112":
        assert ann(f"SELECT n FROM t WHERE `__offset` = 3 AND name LIKE '%{text}%'") == []


def server_cause(running):
    return [job["withheld"] for job in running.events("job") if "withheld" in job][-1]


def test_bounds_and_partitions_still_prune(dipper, kafka, table):
    padded = [{"n": n, "card": f"{n * 7919:x}" * 100} for n in range(3000)]
    small = {
        "kafka.bootstrap.servers": f"127.0.0.1:{kafka.proxy_port}",
        "kafka.consumer.max.partition.fetch.bytes": "1",
    }
    topic = table("n INT, card STRING", [], small)
    send(producer(kafka, batch_num_messages=100), topic, padded[:2900], timestamp=1000)
    send(producer(kafka, batch_num_messages=100), topic, padded[2900:], timestamp=2000)
    dipper.answers("""ALTER TABLE t SET ROW FILTER n % 2 = 0; ALTER TABLE t ALTER COLUMN card SET MASK NULL;
        CREATE TABLE days PARTITIONED BY (day) AS SELECT 1 n, 'a' AS day UNION ALL SELECT 2, 'b';
        ALTER TABLE days SET ROW FILTER n > 0; GRANT SELECT ON DATABASE default TO USER ann""")
    next(dipper.home.glob("warehouse/days/day=b/*")).write_text("not Parquet")
    sizes = []

    def measure(api, _version, reply):
        sizes.append(len(reply) if api == FETCH else 0)
        return reply

    with Proxy(kafka, measure), serve(dipper, CHECKED) as server, sessions(server) as connect:
        ann = connect("ann")

        def fetched(query, expected):
            sizes.clear()
            assert ann(query) == [(expected,)]
            return sum(sizes)

        whole = fetched("SELECT count(n) FROM t", 1500)
        assert fetched("SELECT n FROM t WHERE `__partition` = 0 AND `__offset` = 2990", 2990) < whole / 5
        assert fetched("SELECT count(n) FROM t WHERE `__timestamp` > 1500", 50) < whole / 5
        assert fetched("SELECT count(n) FROM t WHERE `__partition` = 1", 0) == 0
        assert ann("SELECT n FROM days WHERE day IN ('a', 'c') AND n < 5") == [(1,)]
        assert "withheld" in denial(ann, "SELECT n FROM days")


def test_a_rule_must_bind_and_one_that_stops_binding_closes_the_table(connect):
    ann, boss = connect("ann"), connect("boss")
    for rule, cause in [
        ("ALTER COLUMN nope SET MASK 1", "has no column `nope`"),
        ("ALTER COLUMN card SET MASK mask(nope)", "no column `nope`"),
        ("ALTER COLUMN card SET MASK array(1)", "gives array<int>, not string"),
        ("ALTER COLUMN n SET MASK max(n)", "is an aggregate"),
        ("SET ROW FILTER region", "gives string, not boolean"),
        ("SET ROW FILTER true EXCEPT ROLE nope", "no role `nope`"),
        ("SET ROW FILTER n IN (SELECT n FROM text)", "refers to itself"),
    ]:
        assert cause in denial(boss, f"ALTER TABLE text {rule}")
    assert sorted(ann("SELECT * FROM text")) == SHOWN
    for old, new in ("card", "pan"), ("region", "place"):
        boss(f"ALTER TABLE text CHANGE {old} {new} STRING")
        assert " of default.text" in denial(ann, "SELECT n FROM text")
        boss(f"ALTER TABLE text CHANGE {new} {old} STRING; ALTER TABLE text RENAME TO u; ALTER TABLE u RENAME TO text")
        assert sorted(ann("SELECT * FROM text")) == SHOWN


def test_a_filter_reads_its_authors_tables_and_not_the_readers_settings(connect):
    ann, boss = connect("ann"), connect("boss")
    boss("""CREATE TABLE allowed AS SELECT 'ann' who, 3 n;
            ALTER TABLE base SET ROW FILTER n IN (SELECT n FROM allowed WHERE who = current_user())
              AND hour(from_unixtime(0)) = 0; GRANT SELECT ON base TO USER ann; GRANT SELECT (`__key`) ON t TO USER ann""")
    ann("CREATE TEMPORARY TABLE allowed AS SELECT 'ann' who, 1 n; SET hive.local.time.zone=Asia/Tokyo")
    assert ann("SELECT n FROM base") == [(3,)]
    assert ann("SELECT DISTINCT `__key`, `__value` FROM t") == [(PLANTED.encode(), None)]


def test_an_application_gets_each_users_masks_and_the_trail_names_both(dipper, running):
    for user, card in ("auditor", "other"), ("ann", "xxxxx"):
        with closing(pyhive(running, "portal", configuration={"hive.server2.proxy.user": user})) as client:
            assert ask(client, "SELECT card FROM t WHERE n = 3") == [(card,)]
            with pytest.raises(FAILURES, match=rf"user \[{user}\]"):
                ask(client, "DROP TABLE t")
    trail = [(each["reqUser"], each["realUser"], each["access"], each["resource"]) for each in audit_records(dipper)]
    assert trail[-4:] == [
        ("ann", "portal", "SELECT", "default/t/n,card"),
        ("ann", "portal", "ROW_FILTER", "default/t"),
        ("ann", "portal", "CUSTOM", "default/t/card"),
        ("ann", "portal", "DROP", "default/t"),
    ]


@pytest.mark.parametrize("door", DOORS)
def test_masks_follow_the_topic(dipper, kafka, running, topic, door):
    dipper.answers(
        f"""GRANT SELECT ON DATABASE kafka TO ROLE public; CREATE VIEW raw AS SELECT card FROM kafka.{topic};
            GRANT SELECT ON raw TO ROLE public""",
        "-b",
        kafka.servers,
    )
    with sessions(running, door) as connect:
        ann = connect("ann")
        for form in "SELECT * FROM kafka.$", "SELECT * FROM $", "DESCRIBE kafka.$", "SELECT * FROM raw":
            assert "`default.t` masks or filters this topic" in denial(ann, form.replace("$", topic.upper()))
        assert connect("boss")(f"SELECT count(*) FROM kafka.{topic}") == [(len(ROWS),)]


def test_a_joins_keys_do_not_choose_which_hidden_rows_are_read(dipper, tmp_path):
    """If they did, the failure of the hidden row's bad value would confirm a guess of that row's pin."""
    # A filter on one column would run in the scan, which then never reads the hidden row's value.
    write_parquet(tmp_path / "pins/part-0", {"id": [1, 2, 3], "pin": [1, 4711, 9000], "x": [1, 2**40, 3]})
    dipper.answers(f"""
        CREATE EXTERNAL TABLE pins (id BIGINT, pin BIGINT, x INT) STORED AS PARQUET LOCATION '{tmp_path / "pins"}';
        ALTER TABLE pins SET ROW FILTER id % 2 = 1 OR pin < 0; CREATE TABLE guesses (n BIGINT);
        INSERT INTO guesses VALUES (4711), (4712); GRANT SELECT ON DATABASE default TO USER ann""")
    with serve(dipper, CHECKED) as server, sessions(server) as connect:
        ann = connect("ann")
        for guess in 4711, 4712:
            query = f"SELECT x FROM pins JOIN (SELECT max(n) n FROM guesses WHERE n = {guess}) g ON pin = n"
            assert "details are withheld" in denial(ann, query)
        assert ann("SELECT pin FROM pins ORDER BY pin DESC LIMIT 1") == [(9000,)]
        assert ann("SELECT id FROM pins JOIN (SELECT max(pin) n FROM pins) g ON pin = n") == [(3,)]
