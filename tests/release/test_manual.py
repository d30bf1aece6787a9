"""The manual's SQL runs, its links lead somewhere, and its reference pages are the program's.

A page's `sql` blocks run in order as one script. A `text` block that follows one after a blank line must be the last
table that the block prints with `--outputformat table` into a pipe.
"""

import json
import re

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import OffsetSpec
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient

from devtools.broker import Kafka
from devtools.cache import ROOT
from devtools.demo import UPKEEP
from devtools.lake.s3 import BUCKET
from devtools.sample import Orders
from tests.helpers.harness import producer, recreate, send
from tests.helpers.peers import write_parquet
from tests.helpers.schemas import record
from tests.helpers.stores import NO_AWS

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# The tables that a page may take for granted, each over the topic of its name.
GIVEN = {
    "edits": "page STRING, country STRING, added INT",
    "backup": "page STRING, country STRING, added INT",
    "totals": "country STRING, added BIGINT",
    "events": "event_id STRING, `comment` STRING",
    "orders": "card STRING, region STRING",
}
TOPICS = [*GIVEN, "meters", "readings", "shop.public.customers"]
EDITS = [{"page": "Oslo", "country": "NO", "added": 3}, {"page": "Bergen", "country": "NO", "added": 4}]
# These pages get the topics and tables of `./dev console` instead, and must not write to a topic.
DEMO_PAGES = {"indexes.md", "kafka-tables.md", "topics.md", "tutorial.md"}
END_OF_BLOCK = ";SELECT 'end of block' AS marker;\n"
TABLE = re.compile(r"^\+[-+]+\n\|.*\n\+[-+]+\n(?:(?:\|.*\n)+\+[-+]+\n)?", re.MULTILINE)


def examples(page):
    """Each SQL block with the output that the page shows for it, which is empty if it shows none."""
    return re.findall(r"```sql\n(.*?)```(?:\n\n```text\n(.*?)```)?", page.read_text(), re.DOTALL)


def last_tables(output):
    """The last table that each block printed, which is empty if it printed none."""
    tables = [""]
    for table in TABLE.findall(output):
        if "| end of block |" in table:
            tables.append("")
        else:
            tables[-1] = table
    return tables[:-1]


@pytest.fixture(scope="module")
def broker():
    """One of its own, since the manual names the topics."""
    with Kafka() as kafka:
        for topic in TOPICS:
            kafka.create_topic(topic)
        send(producer(kafka), "edits", EDITS)
        yield kafka


@pytest.fixture(scope="module")
def demo():
    """A broker with the demo's topics, and the statements that `./dev console` runs."""
    with Kafka() as kafka:
        yield kafka, [*Orders(kafka).load(), UPKEEP]


def undo_writes(broker):
    """Restores the topics that earlier pages wrote to, so that no page's output depends on the order of the tests."""
    ends = broker.admin.list_offsets({TopicPartition(topic, 0): OffsetSpec.latest() for topic in TOPICS})
    for partition, end in ends.items():
        records = EDITS if partition.topic == "edits" else []
        if end.result(60).offset != len(records):
            recreate(broker, partition.topic)
            send(producer(broker), partition.topic, records)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_sql(request, dipper, tmp_path, page):
    blocks = examples(page)
    script = "".join(sql + END_OF_BLOCK for sql, _ in blocks)
    if page.name in DEMO_PAGES:
        broker, given = request.getfixturevalue("demo")
    else:
        broker = request.getfixturevalue("broker")
        undo_writes(broker)
        given = [broker.table(*table) for table in GIVEN.items() if f"CREATE EXTERNAL TABLE {table[0]}" not in script]
    write_parquet(tmp_path / "visits/day=2031-04-09/part-0", {"page": ["Oslo"]})
    places = {"localhost:9092": broker.servers, "/data/visits": tmp_path / "visits", "build/": f"{ROOT}/build/"}
    places["/data/countries.csv"] = tmp_path / "countries.csv"
    places["/data/countries.csv"].write_text("Code;Name\nNO;Norway\nPE;Peru\n")
    if "spark://" in script:
        spark = request.getfixturevalue("spark")
        dipper = dipper.given(spark.settings, **spark.environment)
        places["spark://master:7077"] = spark.url
    if "s3://" in script:
        dipper = dipper.given(request.getfixturevalue("s3").settings, **NO_AWS)
        places["s3://shop/"] = f"s3://{BUCKET}/"
    if ":8081" in script:
        url = places["http://localhost:8081"] = request.getfixturevalue("registry").url
        SchemaRegistryClient({"url": url}).register_schema(
            "orders-value", Schema(json.dumps(record("Order", ("id", "int"))), "AVRO")
        )
    for written, actual in places.items():
        script = script.replace(written, str(actual))
    done = dipper.call("-b", broker.servers, "--outputformat", "table", stdin=";".join([*given, script]).encode())
    assert done.returncode == 0, done.stderr
    for (sql, shown), printed in zip(blocks, last_tables(done.stdout), strict=True):
        assert not shown or shown == printed, f"{sql}prints\n{printed}"


def anchors(page):
    text = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for target in re.findall(r'(?:\]\(|src=")([\w./#-]+)[)"]', page.read_text()):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    broken = [
        (path, anchor) for path, anchor in links(page) if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}


@pytest.mark.parametrize("name", ["functions", "settings"])
def test_reference_pages(dipper, name):
    assert dipper.call("--reference", name).stdout == (ROOT / f"docs/{name}.md").read_text()


def test_every_setting_that_the_manual_names_exists():
    known = (ROOT / "docs/settings.md").read_text()
    named = {key for page in PAGES for key in re.findall(r"[`'](dipper(?:\.[a-z]+){2,})[`'=]", page.read_text())}
    assert [
        key for key in named if f"`{key}`" not in known and not key.startswith(("dipper.key.", "dipper.ngram."))
    ] == []


def test_every_declared_setting_is_on_the_reference_page_and_is_read():
    source = ROOT / "src"
    headers = "".join(path.read_text() for path in (source / "settings").glob("*.h"))
    declared = dict(re.findall(r'inline constexpr \w+ (k\w+)\{\s*"(.*?)"', headers))
    code = "".join(path.read_text() for path in source.rglob("*") if path.suffix in {".h", ".cpp"})
    page = (ROOT / "docs/settings.md").read_text()
    assert len(declared) > 100
    assert set(declared) - set(re.findall(r"settings::(k\w+)\b(?!\.key)", code)) == set()
    assert [key for key in declared.values() if f"| `{key}` |" not in page] == []
