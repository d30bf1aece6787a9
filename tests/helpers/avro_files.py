"""Writes and reads Avro's container files with fastavro, and makes random schemas and records for them."""

import base64
import datetime
import decimal
import io
import json
from zlib import crc32

import fastavro
from fastavro import _read, _write

from tests.helpers.peers import pa
from tests.helpers.schemas import logical, record
from tests.helpers.text_files import literal

CODECS = ["null", "deflate", "snappy", "zstandard", "bzip2"]
UTC = datetime.UTC
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=UTC)


def _write_snappy(file, block, _level):
    _write_sized(file, pa.compress(block, "snappy", asbytes=True) + crc32(block).to_bytes(4))


def _read_snappy(file):
    data = fastavro.schemaless_reader(file, "bytes")[:-4]
    length = next(place for place, byte in enumerate(data) if byte < 128) + 1
    size = sum((byte & 127) << 7 * place for place, byte in enumerate(data[:length]))
    return io.BytesIO(pa.decompress(data, size, "snappy", asbytes=True))


def _write_sized(file, data):
    fastavro.schemaless_writer(file, "bytes", data)


def _read_zstandard(file):
    data = fastavro.schemaless_reader(file, "bytes")
    return io.BytesIO(pa.CompressedInputStream(pa.BufferReader(data), "zstd").read())


# The toolchain lacks the libraries that fastavro takes these two codecs from, so it gets Arrow's.
_write.BLOCK_WRITERS["snappy"] = _write_snappy
_write.BLOCK_WRITERS["zstandard"] = lambda file, block, _: _write_sized(file, pa.compress(block, "zstd", asbytes=True))
_read.BLOCK_READERS["snappy"] = _read_snappy
_read.BLOCK_READERS["zstandard"] = _read_zstandard


def avro_bytes(schema, records, codec="null", **options):
    out = io.BytesIO()
    fastavro.writer(out, schema, records, codec, **options)
    return out.getvalue()


def write_avro(path, schema, records, codec="null", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(avro_bytes(schema, records, codec, **options))
    return path


def read_avro(folder, reader_schema=None):
    """The records of all the files below a folder."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and not path.name.startswith((".", "_")))
    return [each for path in files for each in fastavro.reader(io.BytesIO(path.read_bytes()), reader_schema)]


def schema_property(schema):
    return f"TBLPROPERTIES ('avro.schema.literal' = {literal(json.dumps(schema))})"


def avro_table(folder, columns="", schema=None):
    """The statement that declares a table named after the folder."""
    listed, tail = f"({columns})" if columns else "", schema_property(schema) if schema else ""
    return f"CREATE EXTERNAL TABLE `{folder.name}` {listed} STORED AS AVRO LOCATION '{folder}' {tail};"


class RandomType:
    """An Avro type in `schema`. `value()` gives a value as fastavro writes it, and as Dipper prints it in JSON."""

    def __init__(self, schema, value):
        self.schema, self.value = schema, value


class RandomTypes:
    def __init__(self, chance):
        self.chance, self.names = chance, 0

    def name(self):
        self.names += 1
        return f"n{self.names}"

    def text(self):
        return "".join(self.chance.choices("ab \n,\"'\\é€😀\x01", k=self.chance.choice([0, 1, 5, 13, 200])))

    def integer(self, bits):
        limit = 1 << self.chance.choice([3, 7, bits - 1])
        return self.chance.choice([-limit, limit - 1, self.chance.randrange(-limit, limit)])

    def decimal(self, base, most_digits):
        precision = self.chance.randint(1, most_digits)
        scale = self.chance.randint(0, precision)
        schema = base | {"logicalType": "decimal", "precision": precision, "scale": scale}
        digits = lambda: self.chance.randrange(1 - 10**precision, 10**precision)  # noqa: E731
        return RandomType(schema, lambda: 2 * (decimal.Decimal(f"{digits()}e-{scale}"),))

    def timestamp(self, name, micros_per_tick):
        def value():
            ticks = self.chance.randrange(-(6 * 10**16), 2 * 10**17) // micros_per_tick
            time = (EPOCH + datetime.timedelta(microseconds=ticks * micros_per_tick)).replace(tzinfo=None)
            return ticks, time.isoformat(" ", "microseconds").rstrip("0").rstrip(".")

        return RandomType(logical("long", name), value)

    def scalar(self):
        chance = self.chance

        def plain(schema, make, show=lambda value: value):
            return RandomType(schema, lambda: ((value := make()), show(value)))

        def binary(value):
            return base64.b64encode(value).decode()

        def day(days):
            return (EPOCH + datetime.timedelta(days)).date().isoformat()

        symbols = ["A", "b", "c_1"]
        return chance.choice(
            [
                lambda: plain("boolean", lambda: chance.random() < 0.5),
                lambda: plain("int", lambda: self.integer(32)),
                lambda: plain("long", lambda: self.integer(64)),
                lambda: plain("float", lambda: chance.randrange(-4000, 4000) / 8, decimal.Decimal),
                lambda: plain("double", lambda: chance.uniform(-1e9, 1e9), lambda value: decimal.Decimal(repr(value))),
                lambda: plain("string", self.text),
                lambda: plain("bytes", lambda: chance.randbytes(chance.randrange(20)), binary),
                lambda: plain({"type": "fixed", "name": self.name(), "size": 3}, lambda: chance.randbytes(3), binary),
                lambda: plain(
                    {"type": "enum", "name": self.name(), "symbols": symbols}, lambda: chance.choice(symbols)
                ),
                lambda: plain(logical("int", "date"), lambda: chance.randrange(-719_000, 2_900_000), day),
                lambda: self.decimal({"type": "bytes"}, 28),
                lambda: self.decimal({"type": "fixed", "name": self.name(), "size": 9}, 20),
                lambda: self.timestamp("timestamp-millis", 1000),
                lambda: self.timestamp("timestamp-micros", 1),
                lambda: self.timestamp("local-timestamp-micros", 1),
            ]
        )()

    def record(self, depth):
        fields = {f"f{number}": self.any(depth - 1) for number in range(self.chance.randint(1, 5))}

        def value():
            made = {name: type.value() for name, type in fields.items()}
            return tuple({name: pair[side] for name, pair in made.items()} for side in (0, 1))

        return RandomType(record(self.name(), *((name, type.schema) for name, type in fields.items())), value)

    def array(self, depth):
        item = self.any(depth - 1)

        def value():
            made = [item.value() for _ in range(self.chance.choice([0, 1, 4]))]
            return tuple([pair[side] for pair in made] for side in (0, 1))

        return RandomType({"type": "array", "items": item.schema}, value)

    def map(self, depth):
        item = self.any(depth - 1)

        def value():
            made = {self.text(): item.value() for _ in range(self.chance.choice([0, 1, 4]))}
            return tuple({key: pair[side] for key, pair in made.items()} for side in (0, 1))

        return RandomType({"type": "map", "values": item.schema}, value)

    def union(self):
        def value():
            tag = self.chance.randrange(2)
            chosen = [self.integer(64), self.text()][tag]
            return chosen, {str(tag): chosen}

        return RandomType(["long", "string"], value)

    def any(self, depth):
        if self.chance.random() < 0.06:
            return self.union()
        is_nested = depth > 0 and self.chance.random() < 0.4
        inner = self.chance.choice([self.record, self.array, self.map])(depth) if is_nested else self.scalar()
        if self.chance.random() < 0.5:
            return inner
        branches = self.chance.choice([["null", inner.schema], [inner.schema, "null"]])
        return RandomType(branches, lambda: (None, None) if self.chance.random() < 0.3 else inner.value())


def json_rows(dipper, script):
    done = dipper.call("--outputformat", "jsonl", "--threads=1", stdin=script.encode())
    assert done.returncode == 0, done.stderr
    return [json.loads(line, parse_float=decimal.Decimal) for line in done.stdout.split("\n") if line]
