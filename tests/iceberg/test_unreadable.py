"""A file that is damaged, or that uses a feature which Dipper lacks, is an error that names it."""

import struct
import zlib

import pytest

from devtools.iceberg.spec_table import PATH_ID, POSITION_DELETES, column
from tests.helpers.peers import pa
from tests.iceberg.written import Written, define

COLUMNS = [column(1, "id", "long"), column(2, "p", "int"), column(3, "at", "timestamp_ns")]


@pytest.fixture
def table(tmp_path):
    return Written(tmp_path / "t", COLUMNS, 3, partitioned_by=2)


def test_each_file_cut_or_missing(dipper, table):
    first, second = table.data({1: range(10)}), table.data({1: range(10, 20)})
    table.commit(first, second)
    deletes = table.position_deletes([(first["file_path"], 0)]), table.deletion_vector(second, [0])
    table.commit(*deletes, table.equality_deletes({1: [5]}))
    assert dipper.value(f"{define(table.metadata_location)} SELECT sum(id) FROM t") == "175"
    needed = [table.metadata_location, table.snapshots[-1]["manifest-list"]]
    needed += [each["manifest_path"] for each in table.manifests]
    for path in [*map(table.path_of, needed), *(table.folder / "data").iterdir()]:
        whole = path.read_bytes()
        for size in len(whole) // 2, None:
            path.unlink() if size is None else path.write_bytes(whole[:size])
            assert path.name in dipper.error("SELECT sum(id) FROM t")
        path.write_bytes(whole)


def with_checksum(change):
    def damage(blob):
        body = change(blob[4:-4])
        return struct.pack(">i", len(body)) + body + struct.pack(">I", zlib.crc32(body))

    return damage


def test_damaged_deletion_vectors(dipper, table):
    data = table.data({1: range(10)})
    for message, damage in {
        "checksum is wrong": lambda blob: blob[:-5] + b"\x01" + blob[-4:],
        "magic bytes are wrong": with_checksum(lambda body: b"\0" + body[1:]),
        "ends too soon": with_checksum(lambda body: body[:4] + struct.pack("<q", 2**62) + body[12:]),
        "holds no Roaring bitmap": with_checksum(lambda body: body[:16] + b"\0" + body[17:]),
        "has 0 positions, and its manifest says 2": with_checksum(lambda body: body[:4] + bytes(8)),
    }.items():
        table.manifests.clear()
        vector = table.deletion_vector(data, [1, 7], damage)
        failure = dipper.error(f"{define(table.commit(data, vector))} SELECT count(*) FROM t")
        assert message in failure
        assert vector["file_path"] in failure


def test_entries_that_cannot_be_honoured(dipper, table):
    data = table.data({1: range(3), 3: pa.array(range(3), pa.timestamp("ns"))}, part=1)
    for message, entry in {
        'has the format "ORC"': table.data({1: [1]}, part=1, file_format="ORC"),
        'has the format "AVRO"': table.equality_deletes({1: [1]}, part=1, file_format="avro"),
        "uses encryption": table.data({1: [1]}, part=1, key_metadata=b"key"),
        "has no field ids": table.data({"id": [1]}, part=1),
        "it has 1 rows, and its manifest says 2": table.data({1: [1]}, part=1) | {"record_count": 2},
        "cannot be read as bigint": table.data({1: ["one"]}, part=1),
        'lacks the field "pos"': table.data({PATH_ID: [data["file_path"]]}, part=1, content=POSITION_DELETES),
        'lacks the field "id"': table.equality_deletes({2: [1]}, part=1, equality_ids=[1]),
        "no schema of the table has": table.equality_deletes({9: [1]}, part=1),
        "names no field": table.equality_deletes({1: [1]}, part=1, equality_ids=[]),
        'by the nanoseconds of "at"': table.equality_deletes({3: pa.array([1], pa.timestamp("ns"))}, part=1),
    }.items():
        table.manifests.clear()
        table.commit(data, table.data({1: [9]}, part=2))
        script = f"{define(table.commit(entry))} SELECT id FROM t WHERE p = 2; SELECT sum(id) FROM t"
        done = dipper.call("--showHeader=false", "--outputformat=csv", stdin=script.encode())
        assert (done.returncode, done.stdout) == (1, "9\n"), message
        assert message in done.stderr
