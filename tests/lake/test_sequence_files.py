"""SequenceFiles from Hadoop's own writer, and the formats that Dipper stores as Parquet."""

import gzip
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from devtools.daemon import QUICK_START
from devtools.toolchain import python_peers
from tests.helpers.bad_files import outcomes
from tests.helpers.peers import pa, read_folder
from tests.helpers.text_files import COMMAS, CSV, serde

CODECS = ["DefaultCodec", "GzipCodec", "BZip2Codec", "SnappyCodec", "Lz4Codec"]
KINDS = [("NONE", "DefaultCodec"), *((type, codec) for type in ("RECORD", "BLOCK") for codec in CODECS)]
# A value may hold a line break, and may be longer than a chunk of Hadoop's codecs.
ROWS = [[str(n), f"é\n{n}" * (n % 40)] for n in range(1, 400)] + [["400", "x" * 300_000]]
MANY = 60_000


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """The folder of the files, each of which is named by its key below."""
    folder, chance = tmp_path_factory.mktemp("sequences"), random.Random(1)
    rows = [",".join(row).encode() for row in ROWS]
    many = [f"{n},{chance.randbytes(110).hex()}".encode() for n in range(MANY)]
    files = {f"{type}-{codec}": (rows, "Text", type, codec) for type, codec in KINDS}
    files |= {
        "large-NONE": (many, "Text", "NONE", "DefaultCodec"),
        "large-BLOCK": (many, "Text", "BLOCK", "SnappyCodec"),
        "small-RECORD": (rows[:5], "Text", "RECORD", "GzipCodec"),
        "small-BLOCK": (rows[:5], "Text", "BLOCK", "GzipCodec"),
    }
    for name, (values, type) in {
        "bytes": ([b"1,a", b""], "BytesWritable"),
        "numbers": ([b""], "IntWritable"),
        "empty": ([], "Text"),
        "json": ([b'{"s": "a",\n "n": 1}'], "Text"),
        "csv": ([b"n,s", b'1,"a,b"', b"total"], "Text"),
        "latin": ([b"1,\xe9"], "Text"),
    }.items():
        files[name] = (values, type, "NONE", "DefaultCodec")
    arguments = []
    for name, (values, *rest) in files.items():
        (folder / f"{name}.values").write_bytes(b"".join(value + b"\0" for value in values))
        arguments += [folder / name, folder / f"{name}.values", *rest]
    program = Path(__file__).parents[1] / "helpers/WriteSequenceFiles.java"
    jars = python_peers() / "pyspark/jars"
    wanted = [jar for name in ("hadoop-client", "lz4", "snappy", "slf4j-api") for jar in jars.glob(name + "*")]
    subprocess.run(["java", *QUICK_START.split(), "-cp", ":".join(map(str, wanted)), program, *arguments], check=True)
    return folder


@pytest.fixture
def declare(written, tmp_path):
    def statement(name, *files, clauses=COMMAS, properties=""):
        (tmp_path / name).mkdir()
        for file in files:
            shutil.copy(written / file, tmp_path / name)
        return f"""CREATE EXTERNAL TABLE {name} (n INT, s STRING) {clauses} STORED AS SEQUENCEFILE
                   LOCATION '{tmp_path / name}' {properties and f"TBLPROPERTIES ({properties})"};"""

    return statement


def test_every_compression(dipper, declare):
    names = [f"{type}-{codec}" for type, codec in KINDS]
    script = "".join(f"{declare(f't{n}', name, 'empty')} SELECT * FROM t{n};" for n, name in enumerate(names))
    for name, answer in zip(names, dipper.answers(script), strict=True):
        assert answer.rows == ROWS, name


def test_zstd(dipper, declare, written, tmp_path):
    """Hadoop's codec needs its native library, so this compresses the values of another file again."""
    whole = (written / "small-RECORD").read_bytes()
    at = whole.index(b"a test") + 6 + 16
    codec = b"org.apache.hadoop.io.compress.ZStandardCodec"
    old = codec.replace(b"ZStandard", b"Gzip")
    made = whole[:at].replace(bytes([len(old)]) + old, bytes([len(codec)]) + codec)
    while at < len(whole):
        end = at + 8 + int.from_bytes(whole[at : at + 4])
        value = pa.compress(gzip.decompress(whole[at + 16 : end]), "zstd", asbytes=True)
        made += (8 + len(value)).to_bytes(4) + whole[at + 4 : at + 16] + value
        at = end
    script = declare("t") + "SELECT * FROM t"
    (tmp_path / "t/a").write_bytes(made)
    assert dipper.rows(script) == ROWS[:5]


@pytest.mark.parametrize("name", ["large-NONE", "large-BLOCK"])
def test_large_file_is_split_at_its_markers(dipper, declare, written, name):
    assert (written / name).stat().st_size > 8 << 20
    rows = dipper.rows(declare("t", name) + "SELECT count(*), count(DISTINCT n), min(length(s)) FROM t")
    assert rows == [[str(MANY), str(MANY), "220"]]


def test_any_serde_of_text(dipper, declare):
    regex = serde("RegexSerDe") + " WITH SERDEPROPERTIES ('input.regex' = '(.),(.*)')"
    tables = [
        declare("a", "bytes"),
        declare("b", "json", clauses=serde("JsonSerDe")),
        declare("c", "csv", clauses=CSV, properties="'skip.header.line.count' = '1', 'skip.footer.line.count' = '1'"),
        declare("d", "latin", properties="'serialization.encoding' = 'ISO-8859-1'"),
        declare("e", "bytes", clauses=regex),
    ]
    answers = dipper.answers("".join(tables) + "".join(f"SELECT * FROM {name};" for name in "abcde"))
    first, nulls = ["1", "a"], ["NULL", "NULL"]
    assert [answer.rows for answer in answers] == [
        [first, nulls],
        [first],
        [["1", "a,b"]],
        [["1", "é"]],
        [first, nulls],
    ]


def test_wrong_separator_is_named(dipper, declare):
    assert "seem to be separated by" in dipper.error(declare("t", "small-BLOCK", clauses="") + "SELECT * FROM t")


@pytest.mark.parametrize("name", ["small-RECORD", "small-BLOCK"])
def test_cut_or_damaged_file_is_an_error_that_names_it(server, written, tmp_path, name):
    whole = (written / name).read_bytes()
    body = whole.index(b"a test") + 6 + 16
    cut = [whole[:size] for size in [*range(1, body, 9), *range(len(whole) - 18, len(whole))]]
    damaged = [whole[:at] + bytes([whole[at] ^ 0x14]) + whole[at + 1 :] for at in range(body, len(whole), 4)]
    found = outcomes(server, tmp_path / "t", f"{COMMAS} STORED AS SEQUENCEFILE", cut + damaged)
    assert all("cut short" in outcome for outcome in found[: len(cut)])
    assert all(outcome == (5, 15, 45) or "as a SequenceFile" in outcome for outcome in found)


def test_other_files_are_refused_by_name(dipper, declare, written, tmp_path):
    assert 'class "org.apache.hadoop.io.IntWritable"' in dipper.error(declare("t", "numbers") + "SELECT * FROM t")
    for content, message in {
        b"1,a\n": "does not begin with",
        b"RCF\x01\0": "it is an RCFile",
        (written / "small-BLOCK").read_bytes().replace(b"GzipCodec", b"LzopCodec"): "lacks its codec",
    }.items():
        (tmp_path / "t/numbers").write_bytes(content)
        assert message in dipper.error("SELECT * FROM t")


def test_external_table_is_loaded_and_shown_but_not_written(dipper, declare, written, tmp_path):
    shown = dipper.rows(f"""{declare("t")} LOAD DATA LOCAL INPATH '{written}/small-BLOCK' INTO TABLE t;
                            SHOW CREATE TABLE t""")
    assert dipper.rows("DROP TABLE t;" + "\n".join(line for (line,) in shown) + "; SELECT * FROM t") == ROWS[:5]
    assert "as a SequenceFile" in dipper.error(f"LOAD DATA LOCAL INPATH '{written}/csv.values' INTO TABLE t")
    for statement in "INSERT INTO t VALUES (1, 'a')", "INSERT OVERWRITE TABLE t SELECT * FROM t WHERE false":
        assert "is a SequenceFile table, which Dipper can only read" in dipper.error(statement)
    assert dipper.value(f"CREATE EXTERNAL TABLE u LIKE t LOCATION '{tmp_path}/t'; SELECT count(*) FROM u") == "5"
    directory = f"INSERT OVERWRITE DIRECTORY '{tmp_path}/out' STORED AS SEQUENCEFILE SELECT 1"
    assert "cannot write SequenceFile" in dipper.error(directory)
    assert "stored as Parquet" in dipper.call("-e", "CREATE TABLE v LIKE t; INSERT INTO v SELECT * FROM t").stderr
    assert len(read_folder(dipper.home / "warehouse/v")) == 5


@pytest.mark.parametrize("name", ["SequenceFile", "RCFile"])
def test_managed_table_is_stored_as_parquet(dipper, name):
    done = dipper.call("-e", f"CREATE TABLE t (n INT) {COMMAS} STORED AS {name}; INSERT INTO t VALUES (1)")
    assert f"Dipper writes no {name}, so the table is stored as Parquet" in done.stderr
    assert read_folder(dipper.home / "warehouse/t") == [(1,)]


def test_external_rcfile_is_refused(dipper):
    classes = "INPUTFORMAT 'org.apache.hadoop.hive.ql.io.RCFileInputFormat' OUTPUTFORMAT 'x'"
    for words in "RCFILE", classes:
        assert "cannot read or write RCFile" in dipper.error(f"CREATE EXTERNAL TABLE t (n INT) STORED AS {words}")
