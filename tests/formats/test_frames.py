"""What stands around a value: gzip, Avro's containers and single objects, and the frames of registries."""

import gzip
import io
import json
import random
import subprocess
import uuid
import zlib

import fastavro
import pytest
from confluent_kafka.schema_registry.common.serde import SchemaId
from fastavro.schema import fingerprint, to_parsing_canonical_form

from tests.helpers.harness import consume, producer, send
from tests.helpers.registry import Peer, StubRegistry
from tests.helpers.schemas import compile_proto, frame, logical, record, to_avro

KIND = {"type": "enum", "name": "Kind", "symbols": ["A", "B"]}
EXTRAS = {"type": "map", "values": ["null", "Kind", {"type": "fixed", "name": "other.Pair", "size": 2}]}
OLD = record("Visit", ("page", "string"), ("kind", KIND), ("extras", EXTRAS), namespace="web", doc="Not canonical")
NEW = OLD | {"fields": [*OLD["fields"], {"name": "at", "type": logical("long", "timestamp-micros"), "default": 0}]}
AVRO = {"dipper.format": "avro"}
NO_SHORTCUTS = "SET dipper.kafka.shortcuts=false;"


def visit(page):
    return {"page": page, "kind": "B", "extras": {}, "at": 1}


def container(schema, *pages, codec="null"):
    out = io.BytesIO()
    fastavro.writer(out, schema, map(visit, pages), codec=codec)
    return out.getvalue()


def packed(page, codec):
    """fastavro needs more packages for these codecs. The snappy block is one short literal, and then a checksum."""
    datum = to_avro(OLD, visit(page))
    if codec == "snappy":
        block = bytes([len(datum), (len(datum) - 1) << 2]) + datum + zlib.crc32(datum).to_bytes(4)
    else:
        block = subprocess.run(["zstd"], input=datum, capture_output=True, check=True).stdout
    header = container(OLD).replace(b"\x08null", to_avro("string", codec), 1)
    return header + to_avro("long", 1) + to_avro("bytes", block) + header[-16:]


def single_object(schema, page):
    mark = bytes.fromhex(fingerprint(to_parsing_canonical_form(schema), "CRC-64-AVRO"))
    return b"\xc3\x01" + mark + to_avro(schema, visit(page))


def glue(body, compressed=False):
    return (b"\3\5" if compressed else b"\3\0") + uuid.UUID(int=7).bytes + (zlib.compress(body) if compressed else body)


def follow_advice(dipper, query):
    """Sets the properties that the query's error names."""
    words = dipper.error(query).partition("so set ")[2].replace(",", " ").partition("(")[0].partition("\n")[0].split()
    properties = ", ".join("'{}' = '{}'".format(*word.split("=")) for word in words if "=" in word)
    return dipper.rows(f"ALTER TABLE t SET TBLPROPERTIES ({properties}); {query}")


def test_containers_bring_their_schemas(kafka, dipper, table):
    values = [container(OLD, "a"), container(NEW, "b", codec="deflate"), packed("c", "zstandard")]
    topic = table("page STRING, at TIMESTAMP", [*values, packed("d", "snappy")])
    rows = [["a", "NULL"], ["b", "1970-01-01 00:00:00.000001"], ["c", "NULL"], ["d", "NULL"]]
    assert follow_advice(dipper, "SELECT page, at FROM t") == rows
    assert dipper.rows(f"SELECT page, at FROM kafka.{topic}", "-b", kafka.servers) == rows
    assert "does not write Avro containers" in dipper.error("INSERT INTO t (page) VALUES ('e')")


def test_containers_that_are_not_one_row_are_bad(dipper, table):
    causes = {
        container(OLD, "a", "b"): "with 2 datums",
        container(OLD): "with 0 datums",
        container(OLD, "a")[:-1] + b"?!": "damaged",
        container(OLD, "a", codec="xz"): 'codec "xz"',
        container(OLD, "a").replace(b'"string"', b'"strang"'): 'no type "strang"',
        packed("abc", "snappy").replace(b"abc", b"abd"): "checksum",
        packed("a" * (65 << 20), "zstandard"): "more than 64 MiB",
        to_avro(OLD, visit("a")): "neither an Avro container",
    }
    table("page STRING", causes, AVRO | {"dipper.frame": "container"})
    for cause, [error] in zip(causes.values(), dipper.rows("SELECT `__error` FROM t"), strict=True):
        assert cause in error


def test_single_objects_must_have_the_tables_schema(kafka, dipper, table):
    topic = table("", [single_object(OLD, "a")], AVRO | {"avro.schema.literal": json.dumps(OLD)})
    assert follow_advice(dipper, "SELECT page FROM t") == [["a"]]
    dipper.answers("INSERT INTO t (page, kind, extras) SELECT 'b', kind, extras FROM t")
    assert consume(kafka, topic)[1].value() == single_object(OLD, "b")
    send(producer(kafka), topic, [single_object(NEW, "c")])
    assert "which is not the table's schema" in dipper.error("SELECT page FROM t")


def test_registry_table_reads_containers_and_single_objects_of_any_version(kafka, dipper, table, registry, new_topic):
    peer = Peer(kafka, registry, new_topic())
    peer.register(OLD)
    peer.send(single_object(OLD, "a"), peer.avro(NEW, visit("b")), single_object(NEW, "c"), container(OLD, "d"))
    table("", peer.topic, peer.properties)
    assert dipper.rows("SELECT page FROM t") == [["a"], ["b"], ["c"], ["d"]]


def test_glues_frame(kafka, dipper, table, new_topic):
    bodies = [to_avro(NEW, visit(page)) for page in "ab"]
    table("", [glue(bodies[0]), glue(bodies[1], True)], AVRO | {"avro.schema.literal": json.dumps(NEW)})
    assert follow_advice(dipper, "SELECT page FROM t") == [["a"], ["b"]]
    assert dipper.value("SELECT max(at) FROM t") == "1970-01-01 00:00:00.000001"

    topic = new_topic()
    text = json.dumps({"page": "needle " * 9}).encode()
    send(producer(kafka), topic, [glue(text, True)], key=glue(b'{"id":3}', True))
    table("k STRUCT<id:INT>, page STRING", topic, {"dipper.key.column": "k", "dipper.key.format": "json"})
    assert follow_advice(dipper, "SELECT k.id FROM t") == [["3"]]
    assert follow_advice(dipper, "SELECT length(page) FROM t") == [["63"]]
    assert dipper.value("SELECT count(*) FROM t WHERE page LIKE '%needle needle%'") == "1"
    assert dipper.value(f"SELECT length(page) FROM kafka.{topic}", "-b", kafka.servers) == "63"


def test_confluents_ids_in_headers(kafka, dipper, table, new_topic, tmp_path):
    text = 'syntax = "proto3"; message Other {} message Visit { string page = 1; }'
    message = compile_proto(tmp_path, {"visit.proto": text})("Visit")(page="c").SerializeToString()
    guids = [uuid.UUID(int=number << 100 | 0xFF << 120) for number in range(4)]
    records = [
        (SchemaId("AVRO", 1).id_to_bytes(), to_avro(OLD, visit("a"))),
        (SchemaId("AVRO", guid=str(guids[1])).guid_to_bytes(), to_avro(OLD, visit("b"))),
        (SchemaId("PROTOBUF", guid=str(guids[2]), message_indexes=[1]).guid_to_bytes(), message),
        (None, frame(1, to_avro(OLD, visit("d")))),
    ]
    topic, client = new_topic(), producer(kafka)
    for header, value in records:
        headers = [("trace", b"1"), ("__value_schema_id", header), ("__key_schema_id", frame(3, b""))]
        send(client, topic, [value], key=to_avro("long", 9), headers=headers)
    with StubRegistry() as registry:
        registry.add(1, OLD, guid=guids[1])
        registry.add(2, text, "PROTOBUF", guid=guids[2])
        registry.add(3, '"long"')
        table(
            "k BIGINT, page STRING",
            topic,
            registry.properties | {"dipper.key.column": "k", "dipper.key.format": "avro"},
        )
        assert dipper.rows("SELECT k, page FROM t") == [["9", page] for page in "abcd"]
        flags = ["-b", kafka.servers, "-r", registry.url]
        assert dipper.rows(f"SELECT page FROM kafka.{topic}", *flags) == [[page] for page in "abcd"]
        send(client, topic, [b"x"], headers=[("__value_schema_id", b"12")])
        assert 'the header __value_schema_id holds "12"' in dipper.error("SELECT page FROM t")


@pytest.mark.parametrize("version", ["v2", "v3"])
def test_apicurios_global_ids_are_not_taken_for_content_ids(kafka, dipper, table, new_topic, version):
    topic, client = new_topic(), producer(kafka)
    send(client, topic, [b"\0" + (1).to_bytes(8) + to_avro(OLD, visit("a"))])
    send(client, topic, [to_avro(OLD, visit("b"))], headers=[("apicurio.value.globalId", (1).to_bytes(8))])
    send(client, topic, [to_avro(NEW, visit("c"))], headers=[("apicurio.value.contentId", (1).to_bytes(8))])
    send(client, topic, [{"page": "d"}], headers=[("apicurio.value.globalId", (2).to_bytes(8))])
    with StubRegistry("/apis/ccompat/v7") as registry:
        registry.add(1, NEW, subject=f"{topic}-value")
        registry.pages[f"/apis/registry/{version}/ids/globalIds/1"] = OLD
        registry.pages[f"/apis/registry/{version}/ids/globalIds/2"] = {"type": "object"}
        table("page STRING", topic, registry.properties)
        assert dipper.rows("SELECT page FROM t") == [[page] for page in "abcd"]


def test_gzip_is_opened_before_any_shortcut_looks(kafka, dipper, table, new_topic):
    chance = random.Random(1)
    pages = [chance.choice(["home", "cart"]) * 9 + str(number) for number in range(300)]
    topic, client = new_topic(), producer(kafka)
    for start in range(0, len(pages), 20):
        texts = [json.dumps({"page": page}).encode() for page in pages[start : start + 20]]
        share = chance.choice([0, 0.5, 1])
        zipped = [gzip.compress(text[:5]) + gzip.compress(text[5:]) for text in texts]
        send(client, topic, [each[chance.random() < share] for each in zip(texts, zipped, strict=True)])
    table("page STRING", topic)
    table("line STRING", topic, {"dipper.format": "raw"}, name="lines")
    carts = [[page] for page in pages if page.startswith("cart")]
    script = """SELECT page FROM t WHERE page LIKE '%cartcart%';
        SELECT get_json_object(line, '$.page') FROM lines WHERE get_json_object(line, '$.page') LIKE '%cartcart%';
        SELECT get_json_object(line, '$.page'), get_json_object(CAST(`__value` AS STRING), '$.page') FROM lines"""
    quick, plain = dipper.answers(script), dipper.answers(NO_SHORTCUTS + script)
    assert [answer.rows for answer in quick] == [answer.rows for answer in plain]
    assert quick[0].rows == quick[1].rows == carts
    assert dipper.value(f"SELECT count(page) FROM kafka.{topic}", "-b", kafka.servers) == "300"


def test_gzip_that_cannot_be_read_is_a_bad_record_and_binary_keeps_it(dipper, table):
    values = [gzip.compress(b"a,b"), gzip.compress(b"a,b")[:-3], gzip.compress(bytes(65 << 20)), gzip.compress(b"\xff")]
    topic = table("line STRING", values, {"dipper.format": "raw"})
    errors = [error for [error] in dipper.rows("SELECT `__error` FROM t")]
    causes = ["NULL", "gzip data is damaged", "more than 64 MiB", "is not valid UTF-8"]
    assert [cause for cause, error in zip(causes, errors, strict=True) if cause in error] == causes
    assert "not valid UTF-8" in dipper.error("SELECT get_json_object(line, '$.a') FROM t WHERE `__offset` = 3")
    table("a STRING, b STRING", topic, {"dipper.format": "csv"})
    assert dipper.value("SELECT b FROM t WHERE `__offset` = 0") == "b"
    table("bytes BINARY", topic, {"dipper.format": "raw"})
    assert dipper.rows("SELECT length(bytes) FROM t") == [[str(len(value))] for value in values]


def test_avro_string_that_is_not_utf8_is_bad(dipper, table):
    table("s STRING, n INT", [b"\2\4a\xe9\2\2"], AVRO)
    assert dipper.value("SELECT n FROM t") == "1"
    assert 'column `s`: "a\\xe9" is not valid UTF-8' in dipper.error("SELECT s FROM t")
