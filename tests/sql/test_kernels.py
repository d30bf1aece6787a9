"""Functions on whole columns, against the same computation in Python. Every case runs on a plain Parquet column, on one
with a dictionary, and behind a filter, since each of those reaches a kernel in another form."""

import decimal
import hashlib
import json
import math
import random
import re
import unicodedata
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal

import pytest

from tests.helpers.peers import pa, pq

ROWS = 5000
PIECES = [
    "a",
    "b",
    "Z",
    "m",
    "@",
    "[",
    "`",
    "{",
    "7",
    " ",
    " ",
    ",",
    ".",
    "|",
    ":",
    "é",
    "Ü",
    "ß",
    "漢",
    "😀",
    "abc def",
]


@pytest.fixture(autouse=True)
def _wide_decimals():
    with decimal.localcontext(prec=200):
        yield


def check(dipper, tmp_path, columns, cases):
    """`columns` gives each name its Hive type, its Arrow type and the values to draw from. `cases` maps expressions to
    functions, whose parameters name columns. A NULL in any of those must give NULL."""
    rng = random.Random(28)
    data = {name: rng.choices([*pool, None], k=ROWS) for name, (_, _, pool) in columns.items()}
    table = pa.table({"id": range(ROWS)} | {name: pa.array(data[name], columns[name][1]) for name in columns})
    declared = ", ".join(f"{name} {kind}" for name, (kind, _, _) in columns.items())
    selected = ", ".join(f"{expression} AS c{index}" for index, expression in enumerate(cases))
    script = ""
    for form, has_dictionary in ("plain", False), ("coded", True):
        (tmp_path / form).mkdir()
        pq.write_table(table, tmp_path / form / "rows.parquet", use_dictionary=has_dictionary, row_group_size=3000)
        script += f"""CREATE EXTERNAL TABLE {form} (id BIGINT, {declared}) STORED AS PARQUET LOCATION '{tmp_path / form}';
                      SELECT id, {selected} FROM {form}; SELECT id, {selected} FROM {form} WHERE id % 5 = 0 OR id < 0;"""
    done = dipper.call("--outputformat", "jsonl", stdin=script.encode())
    assert done.returncode == 0, done.stderr
    rows = [json.loads(line, parse_float=Decimal) for line in done.stdout.split("\n")[:-1]]
    assert len(rows) == 2 * (ROWS + ROWS // 5)
    for index, (expression, model) in enumerate(cases.items()):
        inputs = list(
            zip(*(data[name] for name in model.__code__.co_varnames[: model.__code__.co_argcount]), strict=True)
        )
        expected = [None if None in arguments else model(*arguments) for arguments in inputs]
        for row in rows:
            want, got = expected[row["id"]], row[f"c{index}"]
            assert (float(got) if isinstance(want, float) and got is not None else got) == want, (
                expression,
                inputs[row["id"]],
            )


def fitted(number, precision, scale, rounding=ROUND_HALF_UP):
    rounded = number.quantize(Decimal(1).scaleb(-scale), rounding)
    return rounded if abs(rounded) < 10 ** (precision - scale) else None


def hive_type(sign, left, right):
    """The precision and scale that Hive's manual gives a result."""
    (p1, s1), (p2, s2) = left, right
    whole, scale = {
        "+": (max(p1 - s1, p2 - s2) + 1, max(s1, s2)),
        "-": (max(p1 - s1, p2 - s2) + 1, max(s1, s2)),
        "*": (p1 - s1 + p2 - s2 + 1, s1 + s2),
        "/": (p1 - s1 + s2, max(6, s1 + p2 + 1)),
        "%": (min(p1 - s1, p2 - s2), max(s1, s2)),
    }[sign]
    return (whole + scale, scale) if whole + scale <= 38 else (38, max(38 - whole, min(scale, 6)))


def decimals(rng, precision, scale):
    sizes = [0, 1, 10**precision - 1, 5 * 10 ** (precision - 1)]
    sizes += [rng.randrange(10 ** rng.randint(1, precision)) for _ in range(60)]
    return [Decimal(size * sign).scaleb(-scale) for size in sizes for sign in (1, -1)]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((12, 2), (4, 1)),
        ((18, 0), (18, 18)),
        ((9, 3), (20, 5)),
        ((38, 10), (38, 2)),
        ((38, 37), (30, 0)),
        ((28, 4), (9, 0)),
    ],
)
def test_decimal_arithmetic(dipper, tmp_path, left, right):
    rng = random.Random(sum(left + right))
    columns = {
        "a": (f"DECIMAL{left}", pa.decimal128(*left), decimals(rng, *left)),
        "b": (f"DECIMAL{right}", pa.decimal128(*right), decimals(rng, *right)),
        "n": ("BIGINT", pa.int64(), [0, 1, -7, 2**63 - 1, -(2**63), 10**9]),
        "t": ("TINYINT", pa.int8(), [0, -128, 127, 3]),
    }
    operations = {
        "+": lambda x, y: x + y,
        "-": lambda x, y: x - y,
        "*": lambda x, y: x * y,
        "/": lambda x, y: x / y,
        "%": lambda x, y: x % y,
    }

    def exact(sign, x, y, x_type, y_type):
        undefined = y == 0 and sign in "/%"
        return None if undefined else fitted(operations[sign](Decimal(x), Decimal(y)), *hive_type(sign, x_type, y_type))

    cases = {"a < b": lambda a, b: a < b, "greatest(a, -a)": lambda a: abs(a)}
    for sign in operations:
        cases[f"a {sign} b"] = lambda a, b, *, sign=sign: exact(sign, a, b, left, right)
        cases[f"n {sign} a"] = lambda n, a, *, sign=sign: exact(sign, n, a, (19, 0), left)
        cases[f"b {sign} t"] = lambda b, t, *, sign=sign: exact(sign, b, t, right, (3, 0))
        cases[f"a {sign} 0.95"] = lambda a, *, sign=sign: exact(sign, a, Decimal("0.95"), left, (2, 2))
    cases["CAST(a AS DECIMAL(10,1))"] = lambda a: fitted(a, 10, 1)
    cases["CAST(b AS DECIMAL(7,1)) / t"] = lambda b, t: (
        None if (small := fitted(b, 7, 1)) is None else exact("/", small, t, (7, 1), (3, 0))
    )
    cases["round(a, 1)"] = lambda a: fitted(a, 38, 1)
    cases["round(b, -1)"] = lambda b: fitted(b, 99, -1)
    cases["CAST(b AS DOUBLE)"] = lambda b: float(b)
    cases["CAST(CAST(a AS STRING) AS DECIMAL(20,3))"] = lambda a: fitted(a, 20, 3)
    check(dipper, tmp_path, columns, cases)


def test_doubles_round_by_their_shortest_digits(dipper, tmp_path):
    rng = random.Random(1)
    halves = [(rng.randrange(10 ** rng.randint(0, 15)) * 10 + 5) / 10 ** rng.randint(1, 9) for _ in range(400)]
    exact = [rng.randrange(10 ** rng.randint(1, 15)) / 10 ** rng.randint(0, 6) for _ in range(200)]
    near = [math.nextafter(x, toward) for x in halves + exact for toward in (0, math.inf)]
    pool = [
        x * rng.choice([1, -1]) for x in [0.0, 1.005, 0.285, 2.5, 1e-30, 1e14, 99999999999999.5, *halves, *exact, *near]
    ]
    columns = {"x": ("DOUBLE", pa.float64(), pool), "p": ("INT", pa.int32(), [-2, 0, 1, 2, 3, 5, 8, 16, 22, 23])}
    cases = {
        "CAST(x AS DECIMAL(12,2))": lambda x: fitted(Decimal(repr(x)), 12, 2),
        "CAST(x AS BIGINT)": lambda x: int(x),
        "floor(x)": lambda x: math.floor(x),
        "cbrt(pow(p * 1001, 3))": lambda p: p * 1001.0,
        "ceil(x)": lambda x: math.ceil(x),
        "pmod(x, 7.5D)": lambda x: x % 7.5,
    }
    for name, mode in ("round", ROUND_HALF_UP), ("bround", ROUND_HALF_EVEN), ("trunc", ROUND_DOWN):
        cases[f"{name}(x, p)"] = lambda x, p, *, mode=mode: float(fitted(Decimal(repr(x)), 99, p, mode))
        cases[f"{name}(x, 2)"] = lambda x, *, mode=mode: float(fitted(Decimal(repr(x)), 99, 2, mode))
    check(dipper, tmp_path, columns, cases)


def test_floats_round_by_their_shortest_digits(dipper, tmp_path):
    rng = random.Random(5)
    written = [
        Decimal(rng.randrange(-(10**5), 10**5) * 10 + rng.choice([0, 5, 5, 4])).scaleb(-rng.randint(1, 8))
        for _ in range(2000)
    ]
    columns = {"d": ("DECIMAL(14,8)", pa.decimal128(14, 8), written), "p": ("INT", pa.int32(), range(8))}
    cases = {"CAST(float(d) AS DECIMAL(9,2))": lambda d: fitted(d, 9, 2)}
    for name, mode in ("round", ROUND_HALF_UP), ("bround", ROUND_HALF_EVEN), ("trunc", ROUND_DOWN):
        cases[f"{name}(float(d), p)"] = lambda d, p, *, mode=mode: fitted(d, 99, p, mode)
        cases[f"{name}(d, 3)"] = lambda d, *, mode=mode: fitted(d, 99, 3, mode)
    cases |= {"floor(d)": lambda d: math.floor(d), "ceil(d)": lambda d: math.ceil(d)}
    check(dipper, tmp_path, columns, cases)


def padded(text, length, filler):
    return (filler * length)[: max(length - len(text), 0)] + text[:length] if length >= 0 else None


def test_text(dipper, tmp_path):
    rng = random.Random(2)

    def texts(pieces, longest, count):
        return ["".join(rng.choices(pieces, k=rng.randint(0, longest))) for _ in range(count)]

    columns = {
        "s": ("STRING", pa.string(), texts(PIECES, 20, 300) + texts([p for p in PIECES if p.isascii()], 20, 300)),
        "t": ("STRING", pa.string(), [text for text in texts(PIECES, 2, 40) if text]),
        "n": ("INT", pa.int32(), [-3, 0, 1, 2, 5, 8, 13, 30]),
    }
    masks = {"Lu": "X", "Ll": "x", "Nd": "n"}
    cases = {
        "upper(s)": lambda s: s.upper(),
        "lower(s)": lambda s: s.lower(),
        "length(s)": lambda s: len(s),
        "reverse(s)": lambda s: s[::-1],
        "ascii(s)": lambda s: ord(s[0]) if s else 0,
        "substr(s, 3)": lambda s: s[2:],
        "substr(s, 2, n)": lambda s, n: s[1 : 1 + max(n, 0)],
        "trim(upper(substr(s, 2)))": lambda s: s[1:].upper().strip(" "),
        "trim(BOTH t FROM s)": lambda s, t: s.strip(t),
        "concat(s, '-', t)": lambda s, t: f"{s}-{t}",
        "if(s IS NULL, NULL, concat_ws(t, split(s, ' '), s))": lambda s, t: t.join([*s.split(" "), s]),
        "lpad(s, n, t)": lambda s, n, t: padded(s, n, t),
        "repeat(t, n)": lambda t, n: t * n,
        "replace(s, t, 'é')": lambda s, t: s.replace(t, "é"),
        "translate(s, 'aé😀b', '😀x')": lambda s: s.translate({97: "😀", 233: "x", 0x1F600: None, 98: None}),
        "locate(t, s, 3)": lambda s, t: s.find(t, 2) + 1,
        "find_in_set('a', s)": lambda s: [*s.split(","), "a"].index("a") + 1 if "a" in s.split(",") else 0,
        "least(s, t)": lambda s, t: min(s, t, key=str.encode),
        "split(s, '\\\\|')": lambda s: s.split("|"),
        "split(s, 'c d')": lambda s: s.split("c d"),
        "split(s, '[,.]')": lambda s: re.split("[,.]", s),
        "split(s, ' ')[1]": lambda s: [*s.split(" "), None][1],
        "split(s, ' +')[0]": lambda s: re.split(" +", s)[0],
        "regexp_replace(s, 'é', '<$0>')": lambda s: s.replace("é", "<é>"),
        "regexp_extract(s, '(.*)7', 1)": lambda s: s.rpartition("7")[0],
        "s RLIKE 'a\\\\.'": lambda s: "a." in s,
        "str_to_map(s)": lambda s: {
            k: v if colon else None for k, colon, v in (e.partition(":") for e in s.split(","))
        },
        "md5(s)": lambda s: hashlib.md5(s.encode(), usedforsecurity=False).hexdigest(),
        "hex(s)": lambda s: s.encode().hex().upper(),
        "string(aes_decrypt(aes_encrypt(s, rpad(hex(t), 16, 'k')), rpad(hex(t), 16, 'k')))": lambda s, t: t and s,
        "mask(s)": lambda s: "".join(masks.get(unicodedata.category(c), c) for c in s),
        "CAST(s AS VARCHAR(13))": lambda s: s[:13],
        "string(substr(binary(s), 2, 14))": lambda s: s.encode()[1:15].decode(errors="replace"),
    }
    cases["sha2(s, 256 + 128 * pmod(n, 2))"] = lambda s, n: hashlib.new(
        f"sha{256 + 128 * (n % 2)}", s.encode()
    ).hexdigest()
    check(dipper, tmp_path, columns, cases)


def test_arrays(dipper, tmp_path):
    rng = random.Random(3)
    words = [None, *(f"word number {n}" for n in range(30))]
    pool = [rng.choices(words, k=rng.choice([0, 1, 3, 40])) for _ in range(100)]
    columns = {name: ("ARRAY<STRING>", pa.list_(pa.string()), pool) for name in "ab"}

    def in_order(items):
        return sorted(items, key=lambda item: item or "")

    cases = {
        "array_distinct(a)": lambda a: list(dict.fromkeys(a)),
        "array_union(a, b)": lambda a, b: list(dict.fromkeys(a + b)),
        "array_intersect(a, b)": lambda a, b: [item for item in dict.fromkeys(a) if item in b],
        "array_except(a, b)": lambda a, b: [item for item in dict.fromkeys(a) if item not in b],
        "array_remove(a, 'word number 3')": lambda a: [item for item in a if item != words[4]],
        "array_position(a, 'word number 3')": lambda a: a.index(words[4]) + 1 if words[4] in a else 0,
        "array_append(a, a[1])": lambda a: [*a, a[1] if len(a) > 1 else None],
        "array_slice(a, 1, 2)": lambda a: a[1:3] if len(a) > 2 else [],
        "array_join(a, '-', '?')": lambda a: "-".join(item or "?" for item in a),
        "sort_array(a)": lambda a: in_order(a),
        "if(a IS NULL OR b IS NULL, NULL, sort_array(array(a, b, a)))": lambda a, b: sorted(
            [a, b, a], key=lambda items: [item or "" for item in items]
        ),
    }
    check(dipper, tmp_path, columns, cases)


def test_json_paths_alone_and_together(dipper, tmp_path):
    rng = random.Random(4)

    def document():
        inner = {"name": "".join(rng.choices([*PIECES, '"', "\n"], k=rng.randint(0, 9))), "n": rng.randrange(-99, 99)}
        members = [("id", rng.randrange(10**18)), ("inner", inner), ("list", [inner["name"], True]), ("none", None)]
        chosen = members if rng.random() < 0.8 else rng.sample(members, rng.randint(0, 4))
        text = json.dumps(dict(chosen), ensure_ascii=rng.random() < 0.2, indent=1 if rng.random() < 0.1 else None)
        return text if rng.random() < 0.95 else text[: rng.randrange(len(text))]

    def find(text, *steps):
        try:
            value = json.loads(text)
            for step in steps:
                value = value[step]
        except (ValueError, KeyError):
            return None
        return value if value is None or isinstance(value, str) else json.dumps(value)

    columns = {
        "j": ("STRING", pa.string(), [document() for _ in range(400)]),
        "k": ("STRING", pa.string(), ["id", "none", "absent"]),
    }
    cases = {
        "get_json_object(j, '$.id')": lambda j: find(j, "id"),
        "get_json_object(j, '$.list[1]')": lambda j: find(j, "list", 1),
        "if(id >= 0, get_json_object(j, '$.inner.name'), '')": lambda j: find(j, "inner", "name"),
        "get_json_object(get_json_object(j, '$.inner'), '$.n')": lambda j: find(j, "inner", "n"),
        "get_json_object(concat(' ', j), '$.list[0]')": lambda j: find(j, "list", 0),
        "get_json_object(j, concat('$.', k))": lambda j, k: find(j, k),
    }
    check(dipper, tmp_path, columns, cases)
    tuples = "SELECT count(a), count(b), max(a) FROM plain LATERAL VIEW json_tuple(j, 'id', 'none') t AS a, b"
    paths = "SELECT count(get_json_object(j, '$.id')), 0, max(get_json_object(j, '$.id')) FROM coded"
    by_tuple, by_path = dipper.answers(f"{tuples}; {paths}")
    assert by_tuple.rows == by_path.rows


@pytest.mark.parametrize(
    "call", ["space(n)", "CAST(CAST(n AS TINYINT) AS STRING)", "CAST(7 DIV (n - 200000000) AS STRING)"]
)
def test_a_dictionary_entry_that_a_filter_drops_does_not_fail(dipper, tmp_path, call):
    numbers = [200_000_000 + n // 2 if n % 2 == 0 and n < 200 else 1 for n in range(ROWS)]
    (tmp_path / "t").mkdir()
    pq.write_table(pa.table({"id": range(ROWS), "n": numbers}), tmp_path / "t/rows.parquet")
    script = f"""CREATE EXTERNAL TABLE t (id BIGINT, n BIGINT) STORED AS PARQUET LOCATION '{tmp_path}/t';
                 SELECT sum(length({call})) FROM t WHERE id % 2 = 1"""
    assert dipper.value(script, "--memory-limit=200MB") == str(ROWS // 2)
