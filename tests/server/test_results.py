"""Large results of random values through every door, against what Python makes of the same values."""

import base64
import json
import math
import random
import re
from datetime import date, datetime, timedelta
from decimal import Context, Decimal

import pytest

from tests.helpers.harness import Dipper, numbers
from tests.helpers.peers import pa, pq
from tests.helpers.serving import ask, postgres, pyhive, serve
from tests.helpers.web import Api

# isort: split
import psycopg

# Several times what a result holds before its first row is read, so that most rows are encoded on the engine's threads.
ROWS = 20_000
# More than a sort hands to one thread.
MANY = 400_000
ALL = "SELECT * FROM things ORDER BY id"
SHUFFLED = f"SELECT n * 7919L % {MANY} AS n, 'some text to fill the queue' AS filler FROM counted"
EXACT = Context(prec=60)
PIECES = [
    "a",
    "word ",
    "0123456789abcdef",
    ",",
    '"',
    "\n",
    "\r",
    "\t",
    "\\",
    "\x01",
    "\x1f",
    "\x7f",
    "é",
    "😀",
    "=",
    ";",
]
DOUBLES = [0.0, -0.0, math.inf, -math.inf, 1e7, 9999999.0, 0.001, 0.00099, 1.7976931348623157e308]


def some_text(rng):
    return "".join(rng.choices(PIECES[: rng.choice([2, 3, len(PIECES)])], k=rng.choice([0, 1, 2, 5, 20])))


def some_double(rng):
    return rng.choice([rng.choice(DOUBLES), rng.randrange(-9999, 9999) / 100, rng.random() * 10 ** rng.randint(-9, 14)])


def some_decimal(rng, precision, scale):
    limit = 10 ** rng.randint(0, precision)
    return Decimal(rng.randrange(1 - limit, limit)).scaleb(-scale, EXACT)


def some_time(rng):
    micros = rng.randrange(315_537_897_600 * 10**6)
    return datetime.min + timedelta(microseconds=micros - micros % 10 ** rng.randint(0, 6))


COLUMNS = {
    "flag BOOLEAN": (pa.bool_(), lambda rng: rng.random() < 0.5),
    "small SMALLINT": (pa.int16(), lambda rng: rng.randint(-(2**15), 2**15 - 1)),
    "big BIGINT": (pa.int64(), lambda rng: rng.randint(-(2**63), 2**63 - 1) >> rng.randrange(64)),
    "ratio DOUBLE": (pa.float64(), some_double),
    "price DECIMAL(9,2)": (pa.decimal128(9, 2), lambda rng: some_decimal(rng, 9, 2)),
    "wide DECIMAL(38,11)": (pa.decimal128(38, 11), lambda rng: some_decimal(rng, 38, 11)),
    "words STRING": (pa.string(), some_text),
    "rarely STRING": (pa.string(), lambda rng: "plain" if rng.random() < 0.997 else some_text(rng)),
    "bytes BINARY": (pa.binary(), lambda rng: some_text(rng).encode()),
    "day DATE": (pa.date32(), lambda rng: some_time(rng).date()),
    "moment TIMESTAMP": (pa.timestamp("us"), some_time),
    "list ARRAY<STRING>": (pa.list_(pa.string()), lambda rng: [some_text(rng), None][: rng.randrange(3)]),
    "pair STRUCT<x:INT,y:STRING>": (
        pa.struct({"x": pa.int32(), "y": pa.string()}),
        lambda rng: {"x": rng.choice([None, -7]), "y": some_text(rng)},
    ),
}
NAMES = ["id", *(column.split()[0] for column in COLUMNS)]


def java_double(number):
    if math.isinf(number):
        return "Infinity" if number > 0 else "-Infinity"
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    digits, exponent = f"{Decimal(repr(number)).normalize():e}".split("e")
    return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"


def compact(value):
    """JSON whose escapes have capital digits."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.replace("\\u001f", "\\u001F")


def hive_text(value):
    match value:
        case None:
            return "NULL"
        case bool() | list() | dict():
            return compact(value)
        case float():
            return java_double(value)
        case Decimal():
            return f"{value:f}"
        case bytes():
            return value.decode()
        case datetime() if value.microsecond:
            return str(value).rstrip("0")
    return str(value)


def json_text(value):
    match value:
        case float() if math.isfinite(value):
            return java_double(value)
        case Decimal():
            return f"{value.normalize(EXACT):f}"
        case bytes():
            return compact(base64.b64encode(value).decode())
        case float() | date():
            return compact(hive_text(value))
    return compact(value)


def csv_field(text):
    return '"' + text.replace('"', '""') + '"' if re.search('[,"\r\n]', text) else text


@pytest.fixture(scope="module")
def things():
    rng = random.Random(28)
    return [(n, *(None if rng.random() < 0.1 else make(rng) for _, make in COLUMNS.values())) for n in range(ROWS)]


@pytest.fixture(scope="module")
def texts(things):
    """The whole result in each format that the shell and the API share."""
    cells = [[f"things.{name}" for name in NAMES], *([hive_text(value) for value in row] for row in things)]
    members = ((f'"{name}":{json_text(value)}' for name, value in zip(NAMES, row, strict=True)) for row in things)
    objects = ["{" + ",".join(row) + "}" for row in members]
    return {
        "tsv": "".join("\t".join(row) + "\n" for row in cells),
        "csv": "".join(",".join(map(csv_field, row)) + "\n" for row in cells),
        "jsonl": "".join(f"{each}\n" for each in objects),
        "json": "[\n" + ",\n".join(objects) + "\n]\n",
    }


@pytest.fixture(scope="module")
def program(request, tmp_path_factory, things):
    folder = tmp_path_factory.mktemp("things")
    schema = pa.schema(zip(NAMES, [pa.int32(), *(kind for kind, _ in COLUMNS.values())], strict=True))
    pq.write_table(pa.table(list(zip(*things, strict=True)), schema), folder / "0.parquet", row_group_size=3000)
    made = Dipper(request.config.getoption("dipper"), tmp_path_factory.mktemp("results") / "home")
    made.flags = ["--threads", "4"]
    made.answers(f"""
        CREATE EXTERNAL TABLE things (id INT, {", ".join(COLUMNS)}) STORED AS PARQUET LOCATION '{folder}';
        CREATE TABLE counted AS SELECT n FROM {numbers(MANY)}""")
    return made


@pytest.fixture(scope="module")
def doors(program):
    with serve(program) as running:
        yield running


def assert_same(actual, expected):
    """Shows the first difference, which pytest takes minutes to find in so much."""
    if isinstance(actual, str):
        actual, expected = actual.split("\n"), expected.split("\n")
    for one, other in zip(actual, expected, strict=True):
        assert one == other


@pytest.mark.parametrize("layout", ["tsv", "csv", "jsonl", "json"])
def test_the_shell_and_the_api_print_every_value(program, doors, texts, layout):
    assert_same(program.call("--outputformat", layout, "-e", ALL).stdout, texts[layout])
    assert_same(Api(doors).query(ALL, format=layout).body.decode(), texts[layout])


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_a_result_without_an_order_has_each_row_once(program, texts, threads):
    alone = Dipper(program.program, program.home)
    printed = alone.call("--threads", str(threads), "--outputformat", "jsonl", "-e", "SELECT * FROM things").stdout
    assert_same(sorted(printed.split("\n")), sorted(texts["jsonl"].split("\n")))


def test_events_stop_at_a_limit_within_a_batch(doors, things):
    events = Api(doors).query(
        "SELECT id, words, ratio, list, wide FROM things ORDER BY id", format="events", limit=19_001
    )
    lines = [json.loads(line) for line in events.body.split(b"\n")[:-1]]
    wanted = [NAMES.index(name) for name in ["id", "words", "ratio", "list", "wide"]]
    expected = [[None if row[at] is None else hive_text(row[at]) for at in wanted] for row in things[:19_001]]
    assert_same([row for line in lines for row in line.get("rows", [])], expected)
    assert lines[-1]["done"]["is_cut"]


@pytest.mark.parametrize("binary", [False, True])
def test_postgres_rows_read_back_as_their_values(doors, things, binary):
    with postgres(doors) as connection:
        assert_same(connection.cursor(binary=binary).execute(ALL).fetchall(), things)


def test_column_sets_read_back_at_a_size_that_cuts_batches_and_bytes(doors, things):
    with pyhive(doors) as connection:
        cursor = connection.cursor(arraysize=1237)
        cursor.execute(ALL)
        rows = cursor.fetchall()

    def as_fetched(value):
        return hive_text(value) if type(value) in (date, list, dict) else value

    assert_same(rows, [tuple(map(as_fetched, row)) for row in things])


def test_a_table_keeps_the_widths_of_its_first_rows(program):
    query = "SELECT n, if(n = 300000, 'é\\tlonger', 'x') AS word FROM counted ORDER BY n"
    lines = program.call("--outputformat", "table", "-e", query).stdout.splitlines()
    rows = [f"| {n:4} | {'é\\tlonger' if n == 300_000 else 'x':4} |" for n in range(MANY)]
    rule = "+------+------+"
    assert_same(lines, [rule, "|    n | word |", rule, *rows, rule])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (f"{SHUFFLED} ORDER BY 1 DESC", range(MANY - 1, -1, -1)),
        (f"{SHUFFLED} ORDER BY 1 LIMIT 300000 OFFSET 5", range(5, 300_005)),
        (f"SELECT row_number() OVER (), filler FROM ({SHUFFLED}) s", range(1, MANY + 1)),
    ],
    ids=["sort", "sort and limit", "one task"],
)
def test_rows_from_many_threads_keep_their_order(program, query, expected):
    lines = program.call("--showHeader=false", "-e", query).stdout.splitlines()
    assert_same([int(line.split("\t")[0]) for line in lines], expected)


def test_a_late_failure_follows_the_rows_before_it(program, doors):
    query = "SELECT n, 'some text to fill the queue', assert_true(n < 390000) FROM counted"
    done = program.call("--showHeader=false", "-e", query)
    assert done.returncode == 1
    assert "assert" in done.stderr.lower()
    assert done.stdout.endswith("\tNULL\n")
    with postgres(doors) as connection:
        with pytest.raises(psycopg.Error, match=r"(?i)assert"):
            ask(connection, query)
        assert ask(connection, "SELECT 1") == [(1,)]
