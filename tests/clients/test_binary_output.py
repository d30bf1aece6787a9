"""--outputformat parquet, arrow and feather, as pyarrow reads them."""

import datetime
import importlib
import io
import os
import pty
import subprocess

import pytest

from tests.helpers.peers import pa, pq
from tests.helpers.serving import EVERY_TYPE, NUMBERS, STORED, UNSTORED

READERS = {
    "parquet": lambda data: pq.read_table(io.BytesIO(data)),
    "arrow": lambda data: pa.ipc.open_stream(data).read_all(),
    "feather": lambda data: pa.ipc.open_file(data).read_all(),
}


def run(dipper, layout, script, stdout=subprocess.PIPE):
    command = dipper.command("--outputformat", layout, "-e", script)
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, timeout=120)


def read(dipper, layout, script):
    done = run(dipper, layout, script)
    assert done.returncode == 0, done.stderr
    table = READERS[layout](done.stdout)
    table.validate(full=True)
    return table


@pytest.mark.parametrize("layout", READERS)
def test_every_type(stocked, layout):
    expected = {name: value for name, _, _, value in STORED}
    expected |= {
        "single": pytest.approx(0.1),
        "fixed": "ab",
        "list": [1, None],
        "pairs": [(7, "x")],
        "record": {"id": 4},
    }
    assert read(stocked, layout, f"USE shop; {EVERY_TYPE}").to_pylist() == [expected, dict.fromkeys(expected)]
    empty = read(stocked, layout, "SELECT n, array('a') n, NULL x FROM numbers WHERE n < 0")
    assert (empty.column_names, empty.num_rows) == (["n", "n_1", "x"], 0)


@pytest.mark.parametrize("layout", READERS)
def test_many_rows_keep_their_order(stocked, layout):
    query = "SELECT n, if(n % 3 = 0, NULL, string(n)) s, n % 2 = 0 even, NULL x FROM numbers ORDER BY n DESC"
    ordered = range(NUMBERS - 1, -1, -1)
    assert read(stocked, layout, query).to_pydict() == {
        "n": list(ordered),
        "s": [str(n) if n % 3 else None for n in ordered],
        "even": [n % 2 == 0 for n in ordered],
        "x": [None] * NUMBERS,
    }


@pytest.mark.parametrize("layout", READERS)
def test_polars_reads_it(stocked, layout):
    polars = importlib.import_module("polars")
    reader = {"parquet": polars.read_parquet, "arrow": polars.read_ipc_stream, "feather": polars.read_ipc}[layout]
    frame = reader(io.BytesIO(run(stocked, layout, EVERY_TYPE).stdout))
    assert frame.equals(polars.from_arrow(read(stocked, layout, EVERY_TYPE)))


def test_arrow_takes_any_result(stocked):
    assert read(stocked, "arrow", UNSTORED).to_pylist()[0] == {
        "instant": datetime.datetime(2031, 4, 9, 7, 5, 0, 250000, datetime.UTC),
        "months": 18,
        "span": datetime.timedelta(days=2, hours=3, seconds=0.5),
        "either": {"tag": 0, "field0": -2147483648, "field1": None},
        "nothing": None,
    }
    assert read(stocked, "arrow", "SHOW TABLES").column(0).to_pylist() == ["numbers"]
    assert b"only a query's rows" in run(stocked, "parquet", "SHOW TABLES").stderr


@pytest.mark.parametrize("layout", READERS)
def test_refusals(stocked, layout):
    twice = run(stocked, layout, "SELECT 1 n; SELECT 2 n")
    assert (twice.returncode, READERS[layout](twice.stdout).to_pylist()) == (1, [{"n": 1}])
    assert b"holds one result" in twice.stderr
    failed = run(stocked, layout, "SELECT assert_true(n < 5) FROM numbers")
    assert (failed.returncode, failed.stdout) == (1, b"")
    screen, terminal = pty.openpty()
    assert b"not written to a terminal" in run(stocked, layout, "SELECT 1", terminal).stderr
    os.set_blocking(screen, False)
    with pytest.raises(BlockingIOError):
        os.read(screen, 1)
    os.close(screen)
    os.close(terminal)


def test_a_followed_query_is_a_stream(dipper, table):
    table("n INT", [{"n": 1}])
    command = dipper.command("--follow", "--outputformat", "arrow", "-e", "SELECT n FROM t")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert pa.ipc.open_stream(process.stdout).read_next_batch().to_pylist() == [{"n": 1}]
        finally:
            process.kill()
    for layout in ("parquet", "feather"):
        assert "never ends" in dipper.error("SELECT n FROM t", "--follow", "--outputformat", layout)
