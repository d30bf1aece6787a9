"""Writes whose row groups several threads encode."""

import pyarrow.parquet as pq
import pytest

from tests.helpers.peers import read_folder

ROWS = 300_000
# Every number below ROWS once, in a mixed order.
MIXED = f"""(SELECT CAST((a.pos * 1000L + b.pos) * 7919 % {ROWS} AS INT) n
             FROM (SELECT posexplode(split(space({ROWS // 1000 - 1}), ' '))) a,
                  (SELECT posexplode(split(space(999), ' '))) b) mixed"""


@pytest.mark.parametrize(
    ("value", "model"),
    [
        ("concat('v', n % 7)", lambda n: f"v{n % 7}"),
        ("named_struct('odd', array(n % 2))", lambda n: {"odd": [n % 2]}),
        # Some stretches are too large for one row group, and others are not.
        ("repeat('x', if(n DIV 50000 = 2, 300, 1))", lambda n: "x" * (300 if n // 50000 == 2 else 1)),
    ],
)
def test_sorted_rows_stay_sorted_across_row_groups_and_files(dipper, value, model):
    create = f"""CREATE TABLE t STORED AS PARQUET TBLPROPERTIES ('dipper.file.bytes'='500000')
                 AS SELECT n, {value} v FROM {MIXED} ORDER BY n"""
    dipper.answers(create, "--threads=4")
    files = [pq.read_table(path).to_pydict() for path in (dipper.home / "warehouse/t").glob("*.parquet")]
    files.sort(key=lambda file: file["n"][0])
    assert len(files) > 1
    assert [n for file in files for n in file["n"]] == list(range(ROWS))
    assert [v for file in files for v in file["v"]] == [model(n) for n in range(ROWS)]
    # The statistics and Bloom filters belong to the groups beside which they stand.
    assert dipper.value("SELECT count(*) FROM t WHERE n BETWEEN 199990 AND 200009") == "20"


def test_sorted_text_stays_sorted(dipper):
    dipper.answers(f"CREATE TABLE t STORED AS TEXTFILE AS SELECT n FROM {MIXED} ORDER BY n DESC", "--threads=4")
    [file] = [path for path in (dipper.home / "warehouse/t").iterdir() if path.name[0] not in "._"]
    assert file.read_text().split() == [str(n) for n in reversed(range(ROWS))]


@pytest.mark.parametrize("order", ["", "ORDER BY n"])
def test_partitions_that_finish_together_each_get_one_file_of_their_rows(dipper, order):
    dipper.answers(f"CREATE TABLE t PARTITIONED BY (k) AS SELECT n, n % 60 k FROM {MIXED} {order}", "--threads=4")
    folder = dipper.home / "warehouse/t"
    assert len(list(folder.rglob("*.parquet"))) == 60
    rows = read_folder(folder)
    assert sorted(rows, key=lambda row: row[1] if order else row[::-1]) == [
        (n, k) for k in range(60) for n in range(k, ROWS, 60)
    ]


@pytest.mark.parametrize("values", [100, 7000, 9000, 24_000])
def test_a_column_that_repeats_its_values_keeps_its_dictionary_beside_one_that_does_not(dipper, values):
    dipper.answers(f"CREATE TABLE t STORED AS PARQUET AS SELECT n, concat('v', n % {values}) v FROM {MIXED} ORDER BY n")
    [path] = (dipper.home / "warehouse/t").glob("*.parquet")
    footer = pq.read_metadata(path)
    for group in footer.row_group(0), footer.row_group(1):
        assert [group.column(index).has_dictionary_page for index in (0, 1)] == [False, True]
    assert pq.read_table(path)["v"].to_pylist() == [f"v{n % values}" for n in range(ROWS)]
    assert dipper.value("SELECT count(*) FROM t WHERE v = 'v99'") == str(len(range(99, ROWS, values)))
