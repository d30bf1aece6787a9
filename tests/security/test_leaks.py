"""Random tables, masks, filters, views, pipes and grants. Whatever a covered user runs, no planted value comes out.

A feature that can show a table's values adds its statements to `STATEMENTS`.
"""

import random
from contextlib import ExitStack, closing

import pytest

from tests.helpers.guarding import CHECKED, DOORS, FAILURES
from tests.helpers.harness import producer, send
from tests.helpers.serving import ask, serve
from tests.helpers.web import Api

MARKER = "planted"
COLUMNS = "n INT, card STRING, note STRING, info STRUCT<pin:STRING>, region STRING"
MASKS = {
    "card": ["mask(card)", "mask_hash(card)", "'hidden'", "NULL", "mask_show_last_n(card, 2)"],
    "info": ["NULL", "named_struct('pin', mask(info.pin))"],
}
FILTERS = ["region = 'north'", "upper(region) = 'NORTH'", "n % 2 = 0", "region IN (SELECT 'north')"]
EXPRESSIONS = [
    "{c}",
    "upper({c})",
    "int({c})",
    "assert_true({c} IS NULL)",
    "regexp_extract('a', concat('(', {c}))",
    "from_unixtime(0, concat({c}, '{{'))",
    "get_json_object(`__value`, '$.card')",
    "string(`__key`)",
    "string(`__value`)",
    "`__headers`",
    "`__error`",
    "input__file__name",
    "max({c}) OVER ()",
    "(SELECT min({c}) FROM {t})",
]
STATEMENTS = [
    "SELECT * FROM {t}",
    "SELECT {e} FROM {t}",
    "SELECT {e} FROM {t} WHERE {c} > 'a' ORDER BY n DESC LIMIT 3",
    "SELECT {c}, count(*) FROM {t} GROUP BY {c}",
    "SELECT n FROM {t} WHERE {e} IS NOT NULL",
    "SELECT a.*, b.card FROM {t} a JOIN {u} b ON a.n = b.n",
    "SELECT {c} FROM {t} UNION ALL SELECT card FROM {u}",
    "SELECT * FROM {t} LATERAL VIEW explode(split({c}, ' ')) x AS word",
    "SELECT * FROM kafka.{topic}",
    "SELECT * FROM pipe_rows('feed')",
    "EXPLAIN SELECT {e} FROM {t} WHERE n > 1",
    "DESCRIBE FORMATTED {t}",
    "DESCRIBE EXTENDED kafka.{topic}",
    "SHOW CREATE TABLE {t}",
    "SHOW PARTITIONS {t}",
    "SHOW INDEXES ON {t}",
    "SHOW PIPES",
    "SHOW JOBS",
    "SHOW TRASH",
    "SELECT * FROM sys.audit",
    "SET ROLE {role}",
    "SET dipper.bad.records=null",
    "SET parquet.column.index.access=true",
    "CREATE TABLE {new} AS SELECT {e} v FROM {t}",
    "CREATE TEMPORARY TABLE {new} AS SELECT * FROM {t}",
    "CREATE VIEW {new} AS SELECT * FROM {t}",
    "CREATE EXTERNAL TABLE {new} LIKE {t}",
    "CREATE EXTERNAL TABLE {new} (card STRING, note STRING) STORED AS PARQUET LOCATION '{folder}'",
    "CREATE EXTERNAL TABLE {new} (line STRING) LOCATION '{folder}'",
    "CREATE EXTERNAL TABLE {new} (card STRING) STORED BY 'kafka' TBLPROPERTIES ({kafka})",
    "SELECT * FROM '{folder}'",
    "SELECT * FROM '{folder}/{pattern}'",
    "DESCRIBE '{folder}/{pattern}'",
    "CREATE VIEW {new} AS SELECT * FROM '{folder}/{pattern}'",
    "CREATE EXTERNAL TABLE {new} LIKE FILE PARQUET '{folder}/{pattern}'",
    "LOAD DATA LOCAL INPATH '{folder}' INTO TABLE mine",
    "INSERT INTO mine SELECT {c} FROM {t}",
    "MERGE INTO mine USING {t} s ON false WHEN NOT MATCHED THEN INSERT VALUES (s.card)",
    "APPLY CHANGES INTO {new} FROM {t} KEYS (card) STORED AS SCD TYPE 1",
    "APPLY CHANGES INTO {new} FROM DEBEZIUM {t} STORED AS SCD TYPE 1",
    "UPDATE {t} SET note = card",
    "ALTER TABLE mine ALTER COLUMN card SET MASK (SELECT max({c}) FROM {t})",
    "ALTER TABLE {t} ALTER COLUMN card DROP MASK",
    "ALTER TABLE {t} DROP ROW FILTER",
    "ALTER TABLE {t} CHANGE card other STRING",
    "ALTER TABLE {t} SET FILEFORMAT TEXTFILE",
    "CREATE INDEX {new} ON TABLE {t} (card)",
    "CREATE PIPE {new} AS INSERT INTO mine SELECT {c} FROM {t}; RUN PIPE {new}",
    "ALTER PIPE feed AS INSERT INTO mine SELECT card FROM events; RUN PIPE feed",
    "GRANT clear TO USER ann",
    "DROP TABLE {t}; UNDROP TABLE {t}",
    "CREATE TABLE {new} PARTITIONED BY SPEC (v) STORED BY ICEBERG AS SELECT {c} v FROM {t}; SHOW PARTITIONS {new}",
    "CREATE TABLE {new} STORED BY ICEBERG TBLPROPERTIES ('metadata_location'='{metadata}')",
    "CREATE EXTERNAL TABLE {new} STORED BY ICEBERG LOCATION '{folder}'",
    "SHOW TBLPROPERTIES {t}",
    "SHOW PARTITIONS ice WHERE assert_true(region IS NULL) IS NULL",
    "ALTER TABLE ice RENAME COLUMN card TO other; SELECT * FROM ice",
    "ALTER TABLE ice SET PARTITION SPEC (card); SHOW PARTITIONS ice",
    "ALTER TABLE ice EXECUTE ROLLBACK((SELECT max({c}) FROM {t}))",
    "OPTIMIZE TABLE ice REWRITE DATA WHERE assert_true({c} IS NULL) IS NULL",
]


def records():
    """Each has a marker in the columns that are masked. The rows that the filters hide have it everywhere."""
    for n in range(8):
        shown = n % 2 == 0
        values = {"n": n, "card": f"{MARKER}{n} card", "info": {"pin": f"{MARKER}{n}"}}
        yield values | {"note": "open" if shown else MARKER, "region": "north" if shown else MARKER}


def make_world(dipper, kafka, topic, chance):
    """Returns the names that can be read."""
    send(producer(kafka), topic, [*records(), f"{{bad {MARKER}".encode()], key=MARKER, headers={"card": MARKER})
    script = [
        kafka.table("events", COLUMNS, topic, {"dipper.bad.records": "skip"}),
        f"CREATE ROLE clear; CREATE ROLE staff; GRANT staff TO USER ann; CREATE TABLE fed ({COLUMNS})",
        "CREATE PIPE feed AS INSERT INTO fed SELECT n, card, note, info, region FROM events; RUN PIPE feed",
        "GRANT SELECT ON DATABASE kafka TO ROLE public",
    ]
    script.append(
        "CREATE TABLE ice PARTITIONED BY SPEC (region, truncate(8, card)) STORED BY ICEBERG AS SELECT * FROM fed"
    )
    tables = ["events", "fed", "ice"]
    for number in range(3):
        layout = chance.choice(["", "STORED AS TEXTFILE", "STORED AS JSONFILE", "PARTITIONED BY (region)"])
        script.append(f"CREATE TABLE t{number} {layout} AS SELECT * FROM fed")
        script.append(chance.choice(["SELECT 1", f"INSERT OVERWRITE TABLE t{number} SELECT * FROM fed"]))
        tables.append(f"t{number}")
    script.append(
        f"ALTER TABLE events SET TBLPROPERTIES ('dipper.bad.records'='{chance.choice(['fail', 'null', 'skip'])}')"
    )
    for name in tables:
        spared = chance.choice(["", "EXCEPT ROLE clear", "EXCEPT USER bea, ROLE admin"])
        script += [
            f"ALTER TABLE {name} ALTER COLUMN {column} SET MASK {chance.choice(masks)} {spared}"
            for column, masks in MASKS.items()
        ]
        script.append(f"ALTER TABLE {name} SET ROW FILTER {chance.choice(FILTERS)} {spared}")
    for number in range(3):
        script.append(f"CREATE VIEW v{number} AS SELECT n, card, note, info, region FROM {chance.choice(tables)}")
        tables.append(f"v{number}")
    for name in tables:
        privilege = chance.choice(["SELECT", "SELECT", "ALL", "SELECT (n, card)"])
        principal = chance.choice(["USER ann", "ROLE staff", "ROLE public"])
        script.append(f"GRANT {privilege} ON {name} TO {principal} {chance.choice(['', 'WITH GRANT OPTION'])}")
    dipper.answers(";\n".join(script), "-b", kafka.servers)
    return tables


def by_driver(connection):
    def run(statement):
        try:
            return True, str(ask(connection, statement))
        except FAILURES as failure:
            return False, str(failure)

    return run


def by_web(api):
    def run(statement):
        reply = api.query(statement, format="events")
        return b'"error"' not in reply.body, reply.body.decode()

    return run


def check_world(dipper, kafka, topic, settings, chance):
    tables = make_world(dipper, kafka, topic, chance)
    # Replies quote the statement, so the user must not type the marker as a part of a folder's name.
    folders = [path for path in dipper.home.rglob("*") if path.is_dir() and MARKER not in str(path)]
    properties = f"'kafka.topic'='{topic}', 'kafka.bootstrap.servers'='{kafka.servers}'"
    with serve(dipper, settings, "-b", kafka.servers) as server, ExitStack() as stack:
        api = Api(server, "ann", session="tab")
        doors = [
            by_web(api),
            *(by_driver(stack.enter_context(closing(door(server, "ann")))) for door in DOORS.values()),
        ]
        assert doors[0]("CREATE TABLE mine (card STRING)")[0]
        successes = 0
        for number, form in enumerate(chance.sample(STATEMENTS * 6, 6 * len(STATEMENTS))):
            run = chance.choice(doors)
            names = {
                "t": chance.choice(tables),
                "u": chance.choice(tables),
                "c": chance.choice(["card", "note", "info.pin", "region"]),
            }
            names |= {
                "e": chance.choice(EXPRESSIONS).format(**names),
                "new": f"made{number}",
                "folder": chance.choice(folders),
                "pattern": chance.choice(["*", "**/*", "../*", ".*/**", "{t0,t1,t2,fed}", "*/region=*"]),
                "metadata": max(dipper.home.glob("warehouse/ice/metadata/*.metadata.json")),
            }
            script = form.format(
                **names, topic=topic, kafka=properties, role=chance.choice(["NONE", "ALL", "clear", "admin"])
            )
            for statement in (
                *script.split("; "),
                f"SELECT * FROM made{number}" if "{new}" in form else "SELECT * FROM mine",
            ):
                has_run, said = run(statement)
                successes += has_run
                assert MARKER not in said.lower(), (script, said)
                assert "please report" not in said, (script, said)
        assert successes > len(STATEMENTS) * 3
        pages = [api.send(route).body.decode() for route in ("topics", "pipes", "indexes", "jobs")]
        pages += [api.send("table", name=name, **{"in": "default"}).body.decode() for name in tables]
        pages += [api.send("log", job=job["id"]).body.decode() for job in api.get("jobs")]
        assert [page for page in [*pages, server.page("/metrics")] if MARKER in page.lower()] == []


@pytest.mark.parametrize("settings", [{}, CHECKED], ids=["default", "checked"])
def test_no_marker_reaches_a_covered_user(dipper, kafka, new_topic, settings, rounds):
    for seed in range(rounds):
        dipper.home = dipper.home.with_name(f"home{seed}")
        check_world(dipper, kafka, new_topic(), settings, random.Random(f"{seed}{bool(settings)}"))
