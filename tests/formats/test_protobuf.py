"""Protobuf from a file, against Google's own library."""

import pytest
from google.protobuf import text_format

from tests.helpers.harness import consume
from tests.helpers.schemas import compile_proto

FILES = {
    "geo/point.proto": 'syntax = "proto3"; package geo; message Point { sint32 x = 1; sint32 y = 2; }',
    "all.proto": """syntax = "proto3";
        package shop;
        import "geo/point.proto";
        import "google/protobuf/duration.proto";
        import "google/protobuf/timestamp.proto";
        import "google/protobuf/wrappers.proto";
        message All {
          enum Colour { NONE = 0; RED = 1; }
          int32 i32 = 1; int64 i64 = 2; uint32 u32 = 3; uint64 u64 = 4; sint64 s64 = 5;
          fixed32 f32 = 6; sfixed64 sf64 = 7; float f = 8; double d = 9; bool yes = 10;
          string userName = 11; bytes blob = 12; Colour colour = 13; optional int32 maybe = 14;
          repeated sint32 packed = 15; repeated int32 loose = 16 [packed = false]; repeated geo.Point path = 17;
          map<string, int64> counts = 18; map<int32, geo.Point> places = 19;
          oneof choice { string word = 20; int32 number = 21; }
          google.protobuf.Timestamp at = 22; google.protobuf.Duration took = 23;
          google.protobuf.Int32Value wrapped = 24; geo.Point origin = 100000;
        }""",
}
# Each column's type, its value in Protobuf's text format, and how it prints when that is set and when it is not.
COLUMNS = {
    "i32": ("int", "-1", "-1", "0"),
    "i64": ("bigint", "-9223372036854775808", "-9223372036854775808", "0"),
    "u32": ("bigint", "4294967295", "4294967295", "0"),
    "u64": ("decimal(20,0)", "18446744073709551615", "18446744073709551615", "0"),
    "s64": ("bigint", "-300", "-300", "0"),
    "f32": ("bigint", "4000000000", "4000000000", "0"),
    "sf64": ("bigint", "-5", "-5", "0"),
    "f": ("float", "0.1", "0.1", "0.0"),
    "d": ("double", "-0.0", "-0.0", "0.0"),
    "yes": ("boolean", "true", "true", "false"),
    "userName": ("string", '"żółw"', "żółw", ""),
    "blob": ("binary", '"hi"', "hi", ""),
    "colour": ("string", "RED", "RED", "NONE"),
    "maybe": ("int", "0", "0", "NULL"),
    "packed": ("array<int>", "[-1, 0, 200]", "[-1,0,200]", "[]"),
    "loose": ("array<int>", "[0, 2]", "[0,2]", "[]"),
    "path": ("array<struct<x:int,y:int>>", "[{x: 1}, {}]", '[{"x":1,"y":0},{"x":0,"y":0}]', "[]"),
    "counts": ("map<string,bigint>", '{key: "k" value: 0}', '{"k":0}', "{}"),
    "places": ("map<int,struct<x:int,y:int>>", "{key: -2 value {y: 3}}", '{-2:{"x":0,"y":3}}', "{}"),
    "word": ("string", None, "NULL", "NULL"),
    "number": ("int", "0", "0", "NULL"),
    "at": ("timestamp", "{seconds: -1 nanos: 250000000}", "1969-12-31 23:59:59.25", "NULL"),
    "took": ("interval_day_time", "{seconds: -90 nanos: -500000000}", "-0 00:01:30.500000000", "NULL"),
    "wrapped": ("int", "{}", "0", "NULL"),
    "origin": ("struct<x:int,y:int>", "{x: -7}", '{"x":-7,"y":0}', "NULL"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("proto")


@pytest.fixture(scope="module")
def message(folder):
    """Makes the bytes of an All from Protobuf's text format."""
    every = compile_proto(folder, FILES)("shop.All")
    return lambda text: text_format.Parse(text, every()).SerializeToString()


def schema_at(path):
    return {"dipper.format": "protobuf", "dipper.protobuf.schema.url": str(path)}


def schema_of(text, **more):
    return {"dipper.format": "protobuf", "dipper.protobuf.schema.literal": text, **more}


@pytest.mark.parametrize("file", ["all.proto", "set.desc"])
def test_every_type_is_read_and_written_back_byte_for_byte(kafka, dipper, table, folder, message, file):
    values = [message(" ".join(f"{name}: {text}" for name, (_, text, *_) in COLUMNS.items() if text)), b""]
    topic = table("", values, schema_at(folder / file))
    listed = ", ".join(f"`{name}`" for name in COLUMNS)
    answer = dipper.answer(f"SET dipper.plan.copy=true; SELECT {listed} FROM t")
    assert [answer.types, *answer.rows] == [[column[index] for column in COLUMNS.values()] for index in (0, 2, 3)]
    dipper.answers(f"INSERT INTO t ({listed}) SELECT {listed} FROM t")
    assert [each.value() for each in consume(kafka, topic)] == values * 2


def test_messages_end_to_end_are_merged(dipper, table, folder, message):
    first, second = (
        'i32: 1 packed: 1 origin {x: 1} word: "w" counts {key: "k" value: 1}',
        'i32: 2 packed: 2 origin {y: 2} number: 3 counts {key: "k" value: 2}',
    )
    unpacked, unknown_field, unknown_colour = b"\x78\x06", b"\xf8\x03\x01", b"\x68\x09"
    table(
        "",
        [message(first) + unknown_field + message(second) + unpacked + unknown_colour],
        schema_at(folder / "all.proto"),
    )
    assert dipper.rows("SELECT i32, packed, origin, word, counts, colour FROM t") == [
        ["2", "[1,2,3]", '{"x":1,"y":2}', "NULL", '{"k":2}', "9"]
    ]


def test_declared_columns_choose_fields_and_types(dipper, table, folder, message):
    table(
        "colour INT, u32 DECIMAL(5), origin STRUCT<Y:BIGINT>, other INT",
        [message("colour: RED u32: 5 origin {y: 2}")],
        schema_at(folder / "all.proto"),
    )
    assert [row[:4] for row in dipper.rows("SELECT * FROM t")] == [["1", "5", '{"y":2}', "NULL"]]
    assert "column `other` of row 1: the schema has no such field" in dipper.error("INSERT INTO t (other) VALUES (1)")


def test_proto2_defaults_groups_and_recursion(kafka, dipper, table, tmp_path):
    text = """syntax = "proto2"; message Node { required int32 id = 1; optional string label = 2 [default = "none"];
        optional int32 plain = 3; optional group Extra = 4 { optional int32 n = 5; } optional Node next = 6; }"""
    node = compile_proto(tmp_path, {"node.proto": text})("Node")
    topic = table("", [node(id=1, extra={"n": 4}, next={"id": 2}).SerializeToString()], schema_of(text))
    assert dipper.rows("SELECT id, label, plain, extra, hex(next) FROM t") == [["1", "none", "NULL", '{"n":4}', "0802"]]
    dipper.answers("INSERT INTO t (id, extra, next) SELECT id, extra, next FROM t")
    assert len({each.value() for each in consume(kafka, topic)}) == 1
    assert "column `id` of row 1: it is NULL" in dipper.error("INSERT INTO t (label) VALUES ('x')")


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_schema_as_an_editor_saves_it(dipper, table, tmp_path, line_end):
    (tmp_path / "A.PROTO").write_text(
        '\ufeff// café\nsyntax = "proto3";\nmessage A { int32 a = 1; }\n', newline=line_end
    )
    table("", [b"\x08\x07"], schema_at(tmp_path / "A.PROTO"))
    assert dipper.value("SELECT a FROM t") == "7"


def test_decimal_and_date(dipper, table):
    text = """syntax = "proto3"; import "confluent/meta.proto"; import "confluent/type/decimal.proto"; import "google/type/date.proto";
        message R { confluent.type.Decimal price = 1 [(confluent.field_meta) = {params: [{key: "precision" value: "10"}, {key: "scale" value: "2"}]}];
                    google.type.Date day = 2; }"""
    value = bytes.fromhex("0a07 0a0185 1003 1802 1207 08e80f 1003 1809")
    table("", [value], schema_of(text))
    answer = dipper.answer(
        "INSERT INTO t (price, day) VALUES (-1.23, '2024-03-09'); SELECT price, day, hex(`__value`) FROM t"
    )
    assert answer.rows == [["-1.23", "2024-03-09", value.hex().upper()]] * 2
    assert answer.types[:2] == ["decimal(10,2)", "date"]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (b"\x5a\xff\xff\xff\xff\x07x", "ends too soon"),
        (b"\x0d\0\0\0\0", "column `i32`: field 1 is not encoded as the schema's int32"),
        (b"\0\0\0\0\x07\0\x08\x01", "dipper.schema.registry.url"),
        (b"\xfb\x03" * 10_000, "nested more than 100 deep"),
    ],
    ids=["length", "wire type", "framed", "groups"],
)
@pytest.mark.usefixtures("message")
def test_bad_record(dipper, table, folder, value, cause):
    table("", [value], schema_at(folder / "all.proto"))
    assert cause in dipper.error("SELECT i32 FROM t")


@pytest.mark.parametrize(
    ("columns", "values", "cause"),
    [
        ("word, number", "'w', 1", "column `number` of row 1: another member of the oneof choice"),
        ("packed", "array(1, NULL)", "column `packed` of row 1: it holds a NULL"),
        ("u32", "-1", "column `u32` of row 1: -1 is not a whole number from 0 to 4294967295"),
        ("colour", "'PINK'", '"PINK" is not a symbol of the enum Colour'),
    ],
)
@pytest.mark.usefixtures("message")
def test_unfit_row(dipper, table, folder, columns, values, cause):
    table("", [], schema_at(folder / "all.proto"))
    assert cause in dipper.error(f"INSERT INTO t ({columns}) SELECT {values}")


@pytest.mark.parametrize(
    ("properties", "cause"),
    [
        (schema_of('syntax = "proto3";\nmessage A { int32 a = ; }'), "at line 2, column 23: Expected field number"),
        (schema_of('syntax = "proto3";\nmessage A {\n  Strng a = 1; }'), 'at line 3, column 3: "Strng" is not defined'),
        (schema_of('syntax = "proto3"; import "other.proto";'), 'imports "other.proto", which is missing'),
        (schema_of("message A {} message B {}"), "set dipper.protobuf.message to one of A, B"),
        (schema_of("message Order {}", **{"dipper.protobuf.message": "Ordr"}), "did you mean 'Order'"),
        ({"dipper.format": "protobuf"}, "the table has no schema"),
    ],
)
def test_invalid_schema_fails_at_create(kafka, dipper, properties, cause):
    assert cause in dipper.error(kafka.table("t", "", properties=properties))
