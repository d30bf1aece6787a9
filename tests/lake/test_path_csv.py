"""CSV in FROM, as spreadsheets and programs write it."""

import csv
import datetime
import gzip
import io
import random

import pytest

CLEAN = "id,name,price,added\n1,Ann,2.5,2031-04-09\n2,Łukasz,1234.75,2031-04-23\n3,,10,2031-05-01\n"
ROWS = [
    ["1", "Ann", "2.5", "2031-04-09"],
    ["2", "Łukasz", "1234.75", "2031-04-23"],
    ["3", "NULL", "10.0", "2031-05-01"],
]
EUROPEAN = "id;name;price;added\n1;Ann;2,5;09.04.2031\n2;Łukasz;1.234,75;23.04.2031\n3;;10;01.05.2031\n"
SPELLINGS = {
    "clean": CLEAN,
    "mark": "\ufeff" + CLEAN,
    "utf16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf16be": CLEAN.encode("utf-16-be"),
    "utf32": CLEAN.encode("utf-32"),
    "zipped utf16": gzip.compress(CLEAN.encode("utf-16")),
    "cr": CLEAN.replace("\n", "\r"),
    "no last break": CLEAN[:-1],
    "bars": CLEAN.replace(",", "|"),
    "announced": "sep=~\r\n" + CLEAN.replace(",", "~"),
    "european": EUROPEAN,
    "american": 'id,name,price,added\n1,Ann,2.5,4/9/2031\n2,Łukasz,"1,234.75",4/23/2031\n3,,10,5/1/2031\n',
    "british": CLEAN.replace("2031-04-09", "09/04/2031").replace("2031-04-23", "23/04/2031").replace("2031-05-01", "1/5/2031"),
    "months": CLEAN.replace("2031-04-09", "9-Apr-2031").replace("2031-04-23", '"April 23, 2031"').replace("2031-05-01", "2031/5/1"),
    "empty rows": "\n" + CLEAN.replace("\n2", "\n,,,\n\n2") + ",,,\n \n\n",
    "title": "Prices, April\n\n" + CLEAN,
    "padded title": "Prices,,,\nAs of:,today,,\n,,,\n" + CLEAN,
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "separator after rows": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "spaces": CLEAN.replace(",", ", "),
    "quoted": "".join(",".join(f'"{cell}"' for cell in line.split(",")) + "\n" for line in CLEAN.splitlines()),
    "capitals": CLEAN.replace("id,name", " ID ,Name"),
    "joined": CLEAN.replace("\n3", "\n" + CLEAN.split("\n", 1)[0] + "\n3"),
    "nulls": CLEAN.replace(",,", ",NULL,"),
}  # fmt: skip


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return f"'{path}'"


def read_all(dipper, folder, contents):
    script = ";".join(f"SELECT * FROM {write(folder, f'{n}.csv', each)}" for n, each in enumerate(contents))
    return dipper.answers(script)


def notices(dipper, script):
    done = dipper.call("-e", script)
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_every_spelling_gives_the_clean_rows(dipper, tmp_path):
    for name, answer in zip(SPELLINGS, read_all(dipper, tmp_path, SPELLINGS.values()), strict=True):
        assert [column["name"] for column in answer.stats["columns"]] == ["id", "name", "price", "added"], name
        assert (answer.types, answer.rows) == (["bigint", "string", "double", "date"], ROWS), name


def test_a_type_loses_nothing(dipper, tmp_path):
    columns = [
        (["007", "12"], "string", None),
        (["+4812345", "12"], "string", None),
        (["12e3", "4e1"], "string", None),
        (["9007199254740993", "9223372036854775807"], "bigint", None),
        (["9223372036854775808", "1"], "decimal(38,0)", None),
        (["9007199254740993", "1.5"], "string", None),
        (["0.12345678901234567890123", "0.10000000000000000000001"], "decimal(38,23)", None),
        (["192.168.100.200", "10.100.100.101"], "string", None),
        (["555 123 456", "555 123 457"], "string", None),
        (["1", "n/a"], "string", None),
        (["Nan", "Inf"], "string", None),
        (["2031-02-30", "2031-02-01"], "string", None),
        (["2031-04-09-01", "2031-04-09-02"], "string", None),
        (["1e-05", "-inf", "NaN", ".5"], "double", ["1.0E-5", "-Infinity", "NaN", "0.5"]),
        (["TRUE", "false"], "boolean", ["true", "false"]),
        (["1,234,567", "12"], "bigint", ["1234567", "12"]),
        (["1\u00a0234,5", "2,25"], "double", ["1234.5", "2.25"]),
        (["2031-04-09", "2031-04-09T07:05:00+02:00"], "timestamp", ["2031-04-09 00:00:00", "2031-04-09 05:05:00"]),
        (["4/23/2031 12:05 AM", "4/2/2031 1:05:09 PM"], "timestamp", ["2031-04-23 00:05:00", "2031-04-02 13:05:09"]),
    ]
    files = ["id\tvalue\n" + "".join(f"1\t{value}\n" for value in values) for values, _, _ in columns]
    for (values, kind, shown), answer in zip(columns, read_all(dipper, tmp_path, files), strict=True):
        assert (answer.types[1], [row[1] for row in answer.rows]) == (kind, shown or values)


def test_headers(dipper, tmp_path):
    cases = [
        ("17\n23\n", ["_c0"], 2),
        ("kundennummer\n17\n\n23\n", ["kundennummer"], 2),
        ("u17\nu23\nu5\n", ["_c0"], 3),
        ("ref\nu17\nu23\n", ["ref"], 2),
        ("a3f9-77\n09bc-e1\n", ["_c0"], 2),
        ("ann@example.org\nbo@example.org\n", ["_c0"], 2),
        ("E-Mail\nann@example.org\n", ["e-mail"], 1),
        ("00017\n00023\n", ["_c0"], 2),
        ("My customers\n\nid\n17\n23\n", ["id"], 2),
        ("name\nSmith, Jo\nDoe, Al\n", ["name"], 2),
        ("ORCID\n0000-0002\n", ["orcid"], 1),
        ("{a3f9},1\n{09bc},2\n", ["_c0", "_c1"], 2),
        ("Ann,1\nBo,2\n", ["_c0", "_c1"], 2),
        ("col1,col2\nval1,val2\n", ["col1", "col2"], 1),
        ("Land;2030;2031\nNO;5;6\n", ["land", "2030", "2031"], 1),
        ("id,name\n", ["id", "name"], 0),
        (',a,A,a_2,"Unit\n Price (€)",x`y\n0,1,2,3,4,5\n', ["_c0", "a", "a_3", "a_2", "unit price (€)", "x_y"], 1),
    ]
    for (text, names, count), answer in zip(cases, read_all(dipper, tmp_path, [c[0] for c in cases]), strict=True):
        assert ([column["name"] for column in answer.stats["columns"]], len(answer.rows)) == (names, count), text


@pytest.mark.parametrize(
    ("text", "said", "as_found", "setting", "as_told"),
    [
        ("id,d\n1,01/02/2031\n", "the day or with the month", "01/02/2031", "dates=dmy", "2031-02-01"),
        ("id,d\n1,1/23/31\n", "four digits", "1/23/31", "dates=mdy", "2031-01-23"),
        ("id;n\n1;1.234\n", "between thousands", "1.234", "decimal=comma", "1234"),
        ('id,n\n1,"1,234"\n', "between thousands", "1,234", "decimal=comma", "1.234"),
        ("ann\nbo\n", "taken for the header", "bo", "header=false", "ann"),
        ("My list\n1,a\n2,b\n", "if that row is a title", "1,a", "separator=,", "a"),
    ],
)
def test_a_doubt_is_named_and_a_setting_settles_it(dipper, tmp_path, text, said, as_found, setting, as_told):
    query = f"SELECT * FROM {write(tmp_path, 'a.csv', text)}"
    notice = notices(dipper, query)
    assert said in notice
    assert f"dipper.path.{setting.split('=')[0]}" in notice
    found, told = dipper.answers(f"{query}; SET dipper.path.{setting}; {query}")
    assert (found.rows[0][-1], told.rows[0][-1]) == (as_found, as_told)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id\n1\nn/a\n2\n3\n", '`id` is read as text: among values of another type it holds "n/a"'),
        ("id\n1.23457E+18\n", "a spreadsheet has dropped its last digits"),
        ("name,n\nAnn,1\nBo,2\nTotal,3\n", '"Total,3", is read as a row'),
    ],
)
def test_what_a_spreadsheet_did_is_named(dipper, tmp_path, text, said):
    assert said in notices(dipper, f"SELECT * FROM {write(tmp_path, 'a.csv', text)}")


def test_other_columns_settle_a_doubt(dipper, tmp_path):
    path = write(tmp_path, "a.csv", "a;b;c;d\n1.234;2,5;01/02/2031;13/02/2031\n")
    found, kept = dipper.answers(f"SELECT * FROM {path}; SET dipper.path.strings=a, `D`; SELECT * FROM {path}")
    assert found.rows == [["1234", "2.5", "2031-02-01", "2031-02-13"]]
    assert kept.types == ["string", "double", "date", "string"]


@pytest.mark.parametrize(
    ("usual", "late"),
    [
        ("1", "n/a"),
        ("1", "007"),
        ("1", "1.000"),
        ("1", "1,234"),
        ("1", "9223372036854775808"),
        ("1.5", "9007199254740993"),
        ("true", "1"),
        ("2031-04-09", "2031-04-09 07:05:00"),
        ("13/04/2031", "04/13/2031"),
    ],
)
def test_a_value_past_the_sample_is_never_changed(dipper, tmp_path, usual, late):
    path = write(tmp_path, "a.csv", "id\tv\n" + f"1\t{usual}\n" * 200 + f"2\t{late}\n")
    error = dipper.error(f"SET dipper.path.sample.bytes=100; SELECT v FROM {path}")
    assert all(part in error for part in (f'"{late}"', "`v`", "a.csv", "SET dipper.path.sample.bytes=0"))


def test_bad_files_are_named(dipper, tmp_path):
    def error(content, name="a.csv"):
        return dipper.error(f"SELECT * FROM {write(tmp_path, name, content)}")

    assert "has 3 fields" in error("id,name\n1,Ann\n2,Smith, Jo\n3,Bo\n")
    assert "not closed" in error('id,name\n1,"Ann\n2,Bo\n')
    assert "is empty" in error("")
    assert "has no columns" in error("\n \n")
    assert "save it as CSV" in error(b"PK\x03\x04\x14\0\0\0", "a.xlsx")
    assert "not Parquet, ORC, Avro or text" in error(random.Random(1).randbytes(5000))
    assert "cut short" in error(gzip.compress(CLEAN.encode())[:-9])
    for text in ("id,name\n1,Zoë\n", "id,année\n1,2\n"):
        assert "SET dipper.path.encoding=windows-1252" in error(text.encode("cp1252"))
    path = write(tmp_path, "a.csv", "id,année\n1,Zoë\n".encode("cp1252"))
    assert dipper.value(f"SET dipper.path.encoding=windows-1252; SELECT `année` FROM {path}") == "Zoë"
    assert "only 2 of 3 fields" in notices(dipper, f"SELECT * FROM {write(tmp_path, 'a.csv', 'a,b,c\n1,2,3\n4,5')}")


def test_each_file_has_its_own_shape(dipper, tmp_path):
    write(tmp_path, "in/a.csv", "id,name\n1,Ann\n")
    write(tmp_path, "in/b.csv", gzip.compress("Report\n\nCity;ID\nOslo;2\n".encode("utf-16")))
    write(tmp_path, "in/c.csv", "\n")
    query = f"SELECT * FROM '{tmp_path}/in' ORDER BY id"
    assert dipper.rows(query) == [["1", "Ann", "NULL"], ["2", "NULL", "Oslo"]]
    assert 'has the column "city"' in dipper.error(f"SET dipper.path.sample.files=1; {query}")
    write(tmp_path, "in/d.csv", "3,Bo\n")
    assert "d.csv none" in dipper.error(query)


def test_threads_share_a_large_file_unless_it_is_transformed(dipper, tmp_path):
    count = 36_000
    text = "Report\n\nid;note\n" + "".join(f'{n};"{"x" * 500}\n;{n}"\n' for n in range(count))
    paths = [write(tmp_path, "plain", text), write(tmp_path, "stored", gzip.compress(text.encode(), 0))]
    for answer in dipper.answers(";".join(f"SELECT count(*), sum(id) FROM {path}" for path in paths)):
        assert answer.rows == [[str(count), str(sum(range(count)))]]


def test_random_files_from_pythons_writer(dipper, tmp_path, rounds):
    chance = random.Random(29)
    makers = {
        "bigint": lambda: chance.randint(-(10 ** chance.randint(1, 18)), 10 ** chance.randint(1, 18)),
        "double": lambda: round(chance.uniform(-1e4, 1e4), chance.randint(1, 9)) + 0.0,
        "date": lambda: datetime.date(2031, 1, 1) + datetime.timedelta(chance.randrange(900)),
        "string": lambda: "w" + "".join(chance.choices('ab é,;\t|"\n\\', k=chance.randrange(12))) + "z",
    }
    tables, files = [], []
    for _ in range(60 * rounds):
        kinds = ["bigint", *chance.choices(list(makers), k=chance.randint(1, 6))]
        rows = [[makers[kind]() if n < 3 or chance.random() < 0.8 else None for kind in kinds] for n in range(30)]
        rows = [row for row in rows if any(value is not None for value in row)]
        out = io.StringIO()
        quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
        writer = csv.writer(out, delimiter=chance.choice(",;\t|"), quoting=quoting)
        writer.writerows([[f"h{'abcdefg'[n]}" for n in range(len(kinds))]] * chance.randint(0, 1) + rows)
        tables.append((kinds, rows))
        files.append(out.getvalue())
    parsers = {"bigint": int, "double": float, "date": datetime.date.fromisoformat, "string": str}
    for text, (kinds, rows), answer in zip(files, tables, read_all(dipper, tmp_path, files), strict=True):
        assert answer.types == kinds, text
        cells = [zip(kinds, row, strict=True) for row in answer.rows]
        assert [[None if cell == "NULL" else parsers[kind](cell) for kind, cell in row] for row in cells] == rows, text
