"""Statistics and Bloom filters of ORC files skip rows, and never change an answer."""

import datetime
import decimal
import random

import pytest

from tests.helpers.orc_files import write_orc, write_with_java
from tests.helpers.peers import pa

ROWS, STRIDE = 12_000, 1000
COLUMNS = {
    "n": ("INT", pa.int32()),
    "tiny": ("TINYINT", pa.int8()),
    "scattered": ("BIGINT", pa.int64()),
    "word": ("STRING", pa.string()),
    "s": ("STRING", pa.string()),
    "r": ("DOUBLE", pa.float64()),
    "f": ("FLOAT", pa.float32()),
    "d": ("DECIMAL(12,2)", pa.decimal128(12, 2)),
    "wide": ("DECIMAL(30,3)", pa.decimal128(30, 3)),
    "day": ("DATE", pa.date32()),
    "t": ("TIMESTAMP", pa.timestamp("us")),
}
DECLARED = ", ".join(f"{name} {hive}" for name, (hive, _) in COLUMNS.items())
LITERALS = {"word": "'{}'", "s": "'{}'", "day": "DATE '{}'", "t": "TIMESTAMP '{}'", "d": "{}BD", "wide": "{}BD"}
LITERALS |= {"r": "CAST('{}' AS DOUBLE)", "f": "CAST('{}' AS FLOAT)"}
WRITERS = ["pyarrow", "java", "dipper"]


def row(n):
    """Most columns grow with `n`. One row group holds only NULLs, and two hold a NaN."""
    real = "NaN" if n in (3000, 5500) else -0.0 if n == 6000 else (n - 6000) / 4
    values = {
        "tiny": n // 100 - 60,
        "scattered": n * 7919 % ROWS * 2,
        "word": f"{'é' * (n % 2)}w{n * 7919 % ROWS}",
        "s": f"customer number {n:06}",
        "r": real,
        "f": real,
        "d": decimal.Decimal(n - 5000) / 100,
        "wide": decimal.Decimal(n - 5000) * 10**15,
        "day": datetime.date(1400, 1, 1) + datetime.timedelta(days=n * 20),
        "t": datetime.datetime(1969, 1, 1) + datetime.timedelta(hours=n, microseconds=n * 37),
    }
    return {"n": n} | {name: None if n // STRIDE == 8 or n % 1999 == 1 else value for name, value in values.items()}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("pruned"), list(map(row, range(ROWS)))
    columns = {
        name: pa.array([float("nan") if each[name] == "NaN" else each[name] for each in rows], arrow)
        for name, (_, arrow) in COLUMNS.items()
    }
    options = {"row_index_stride": STRIDE, "bloom_filter_columns": range(1, 12), "bloom_filter_fpp": 0.001}
    write_orc(folder / "pyarrow/f", columns, compression="zstd", **options)
    schema = "struct<" + ",".join(f"{name}:{hive.lower()}" for name, (hive, _) in COLUMNS.items()) + ">"
    settings = {"orc.row.index.stride": STRIDE, "orc.bloom.filter.columns": "*", "orc.bloom.filter.fpp": 0.001}
    settings |= {"orc.compress": "LZO", "orc.stripe.row.count": 4000, "orc.rows.between.memory.checks": 1}
    cells = [["NULL" if value is None else value for value in each.values()] for each in rows]
    write_with_java([(folder / "java/f", schema, "America/St_Johns", settings, cells)])
    return folder


@pytest.fixture
def tables(dipper, folders):
    dipper.answers(
        f"""CREATE EXTERNAL TABLE pyarrow ({DECLARED}) STORED AS ORC LOCATION '{folders}/pyarrow';
            CREATE EXTERNAL TABLE java ({DECLARED}) STORED AS ORC LOCATION '{folders}/java';
            CREATE TABLE dipper STORED AS ORC TBLPROPERTIES ('orc.row.index.stride' = '{STRIDE}',
                'orc.stripe.row.count' = '4000', 'orc.bloom.filter.columns' = '*', 'orc.bloom.filter.fpp' = '0.001')
            AS SELECT * FROM pyarrow"""
    )
    return dipper


def random_condition(chance):
    name = chance.choice(list(COLUMNS))

    def literal():
        value = row(chance.choice([chance.randrange(ROWS), chance.randrange(12) * 1000, 5500, 6000, 999]))[name]
        return "NULL" if value is None else LITERALS.get(name, "{}").format(value)

    return chance.choice(
        [
            f"{name} {chance.choice(['=', '=', '<', '<=', '>', '>=', '<>', '<=>'])} {literal()}",
            f"{name} = {literal()}",
            f"{name} IN ({literal()}, {literal()}, {literal()})",
            f"{name} BETWEEN {literal()} AND {literal()}",
            f"({name} < {literal()} OR {name} = {literal()} OR {name} IS NULL)",
            f"{name} IS {chance.choice(['', 'NOT'])} NULL",
            f"{name} IN (SELECT {name} FROM pyarrow WHERE n % 5000 = {chance.randrange(5000)})",
            f"year({chance.choice(['day', 't'])}) = {chance.choice([1450, 1582, 1969, 1970])}",
        ]
    )


@pytest.mark.parametrize("writer", WRITERS)
def test_pruning_changes_no_answer(tables, writer, rounds):
    chance = random.Random(writer)
    conditions = [
        " AND ".join(random_condition(chance) for _ in range(chance.choice([1, 1, 2]))) for _ in range(80 * rounds)
    ]
    queries = [f"SELECT count(*), sum(n), max(s), sum(wide), min(t) FROM {writer} WHERE {each}" for each in conditions]
    queries += [
        f"SELECT {name} FROM {writer} ORDER BY {name} {way} LIMIT 3" for name in COLUMNS for way in ("", "DESC")
    ]
    pruned = tables.answers(";".join(queries))
    whole = tables.given({"hive.optimize.index.filter": "false"}).answers(";".join(queries))
    assert [query for query, one, other in zip(queries, pruned, whole, strict=True) if one.rows != other.rows] == []
    groups = [sum(answer.stats["row_groups_read"] for answer in answers) for answers in (pruned, whole)]
    assert groups[0] < 0.7 * groups[1]


@pytest.mark.parametrize("writer", WRITERS)
def test_row_groups_are_skipped(tables, writer):
    expected = {
        "n = 4321": (1, 1),
        "n >= 50000": (0, 0),
        "s = 'customer number 004321'": (1, 1),
        "s LIKE 'customer number 0043%'": (100, 1),
        "scattered = 15838 + 15838 - 24000": (1, 1),
        "scattered = 3": (0, 0),
        f"word = '{row(4321)['word']}'": (1, 1),
        "d BETWEEN 0.01 AND 0.02": (2, 1),
        f"day = DATE '{row(500)['day']}'": (1, 1),
        f"t = TIMESTAMP '{row(4500)['t']}'": (1, 1),
        "year(day) = 1410": (18, 1),
        "r > 1e9": (2, 2),
        "n IN (SELECT 77)": (1, 1),
    }
    answers = tables.answers(";".join(f"SELECT count(word) FROM {writer} WHERE {each}" for each in expected))
    found = [(int(answer.rows[0][0]), answer.stats["row_groups_read"]) for answer in answers]
    assert dict(zip(expected, found, strict=True)) == expected


def test_repaired_text_is_not_pruned_by_its_bytes(dipper, tmp_path):
    write_orc(tmp_path / "t/f", {"s": pa.array([b"\x80"]).view(pa.string())}, bloom_filter_columns=[1])
    dipper.answers(f"CREATE EXTERNAL TABLE t (s STRING) STORED AS ORC LOCATION '{tmp_path}/t'")
    answers = dipper.answers("SELECT count(*) FROM t WHERE s > 'é'; SELECT count(*) FROM t WHERE s = '\ufffd'")
    assert [answer.rows for answer in answers] == [[["1"]], [["1"]]]
