"""ORC files from pyarrow and from Java's library, and random tables to put in them."""

import datetime
import decimal
import importlib
import subprocess
from pathlib import Path

from devtools.cache import ROOT
from devtools.toolchain import jars
from tests.helpers.peers import pa

orc = importlib.import_module("pyarrow.orc")
TEXTS = ["", "a", "é", "twelve bytes", "thirteen byte", "日本語のテキスト", "😀", "a\0b", " padded ", "x" * 300]


def write_orc(path, columns, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    orc.write_table(pa.table(columns), path, **options)
    return path


def read_orc(folder):
    return [row for path in sorted(folder.glob("*.orc")) for row in orc.read_table(path).to_pylist()]


def write_with_java(files):
    """Each file is its path, its schema, the JVM's zone, the writer's settings and its rows."""
    lines = []
    for path, schema, zone, settings, rows in files:
        lines.append("\t".join([str(path), schema, zone, *(f"{key}={value}" for key, value in settings.items())]))
        lines += ["\t".join(map(str, row)) for row in rows] + [""]
    library = jars("hive", ROOT / "devtools/hive/pom.xml")
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{library}/*", Path(__file__).with_name("WriteOrcFiles.java")]
    done = subprocess.run(command, input="\n".join([*lines, ""]).encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def random_scalar(chance):
    """Hive's name of a type, pyarrow's type, and a function that makes a value."""

    def whole(bits):
        most = 2 ** (bits - 1)
        return lambda: chance.choice([-most, most - 1, 0, chance.randrange(-most, most), chance.randrange(100)])

    def real():
        return chance.choice([0.0, -0.0, float("inf"), float("nan"), chance.randrange(-(2**20), 2**20) / 64])

    def time():
        """Never in the last second of 1969, on which readers disagree."""
        micros = chance.choice([chance.randrange(-(2**52), 2**52), chance.randrange(-3_000_000, 3_000_000)])
        micros -= 1_000_000 * (micros < 0)
        return datetime.datetime(1970, 1, 1) + datetime.timedelta(microseconds=micros)

    def exact():
        digits = chance.choice([10**precision - 1, 0, chance.randrange(10 ** chance.randint(1, precision))])
        return decimal.Decimal(f"{chance.choice('+-')}{digits}e-{scale}")

    precision = chance.choice([1, 4, 9, 18, 19, 38])
    scale = chance.randint(0, precision)
    return chance.choice(
        [
            ("BOOLEAN", pa.bool_(), lambda: chance.random() < 0.5),
            ("TINYINT", pa.int8(), whole(8)),
            ("SMALLINT", pa.int16(), whole(16)),
            ("INT", pa.int32(), whole(32)),
            ("BIGINT", pa.int64(), whole(64)),
            ("FLOAT", pa.float32(), real),
            ("DOUBLE", pa.float64(), real),
            (f"DECIMAL({precision},{scale})", pa.decimal128(precision, scale), exact),
            ("STRING", pa.string(), lambda: chance.choice(TEXTS)),
            ("STRING", pa.string(), lambda: chance.choice(TEXTS) + str(chance.random())),
            ("BINARY", pa.binary(), lambda: chance.randbytes(chance.randrange(20))),
            ("DATE", pa.date32(), lambda: datetime.date.fromordinal(chance.randint(1, 3_652_059))),
            ("TIMESTAMP", pa.timestamp("us"), time),
        ]
    )


def random_type(chance, depth=0):
    """As `random_scalar`, with nested types and NULLs."""
    shape = chance.choice(["scalar"] * (3 + 2 * depth) + ["array", "map", "struct"] * (depth < 3))
    if shape == "scalar":
        name, arrow, make = random_scalar(chance)
    elif shape == "struct":
        fields = {f"f{index}": random_type(chance, depth + 1) for index in range(chance.randint(1, 3))}
        name = "STRUCT<" + ",".join(f"{field}:{part[0]}" for field, part in fields.items()) + ">"
        arrow = pa.struct([(field, part[1]) for field, part in fields.items()])
        make = lambda: {field: part[2]() for field, part in fields.items()}  # noqa: E731
    else:
        inner, inner_arrow, item = random_type(chance, depth + 1)
        name = f"ARRAY<{inner}>" if shape == "array" else f"MAP<STRING,{inner}>"
        arrow = pa.list_(inner_arrow) if shape == "array" else pa.map_(pa.string(), inner_arrow)
        make = lambda: [item() if shape == "array" else (key, item()) for key in TEXTS[: chance.randrange(4)]]  # noqa: E731
    nulls = chance.choice([0, 0, 0.1, 0.1, 0.9, 1])
    return name, arrow, lambda: None if chance.random() < nulls else make()


def random_table(chance, width, rows):
    """Its columns as Hive declares them, and pyarrow's table. The first column is `id`."""
    types = {f"c{index}": random_type(chance) for index in range(width)}
    columns = {name: pa.array([make() for _ in range(rows)], arrow) for name, (_, arrow, make) in types.items()}
    declared = ", ".join(f"{name} {each[0]}" for name, each in types.items())
    return f"id BIGINT, {declared}", pa.table({"id": pa.array(range(rows), pa.int64()), **columns})
