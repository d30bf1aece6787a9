"""The manual's SQL runs, its links lead somewhere, and its reference pages are the program's."""

import json
import re

import pytest
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient

from devtools.broker import Kafka
from devtools.cache import ROOT
from devtools.lake.s3 import BUCKET
from tests.helpers.harness import producer, send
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
# The rows of a page's last query.
ANSWERS = {
    "changing-dimensions.md": [["Oslo"]],
    "cluster.md": [["NO", "7"]],
    "pipes.md": [["2"]],
    "searching.md": [["Oslo", "NO", "3"]],
    "trash.md": [["keep me"]],
    "user-functions.md": [["ETL"]],
}


def sql_of(page):
    return "".join(re.findall(r"```sql\n(.*?)```", page.read_text(), re.DOTALL))


@pytest.fixture(scope="module")
def broker():
    """One of its own, since the manual names the topics."""
    with Kafka() as kafka:
        for topic in *GIVEN, "readings", "shop.public.customers":
            kafka.create_topic(topic)
        edits = [{"page": "Oslo", "country": "NO", "added": 3}, {"page": "Bergen", "country": "NO", "added": 4}]
        send(producer(kafka), "edits", edits)
        yield kafka


@pytest.mark.parametrize("page", [page for page in PAGES if sql_of(page)], ids=lambda page: page.name)
def test_sql(request, dipper, broker, tmp_path, page):
    script = sql_of(page)
    write_parquet(tmp_path / "visits/day=2031-04-09/part-0", {"page": ["Oslo"]})
    places = {"localhost:9092": broker.servers, "/data/visits": tmp_path / "visits", "build/": f"{ROOT}/build/"}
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
    given = [
        broker.table(name, columns) for name, columns in GIVEN.items() if f"CREATE EXTERNAL TABLE {name}" not in script
    ]
    answers = dipper.answers(";".join([*given, script]), "-b", broker.servers)
    if expected := ANSWERS.get(page.name):
        assert [row[: len(expected[0])] for row in answers[-1].rows] == expected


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
