"""Earlier snapshots, metadata tables and forged manifests show nothing that a user may not see."""

import pytest

from devtools.iceberg.spec_table import column
from tests.helpers.guarding import CHECKED, PLANTED, denial, sessions
from tests.helpers.peers import write_parquet
from tests.helpers.serving import serve
from tests.iceberg.written import Written, define

ADMIN = {"hive.users.in.admin.role": "boss"}
FIRST = "FOR SYSTEM_VERSION AS OF 1"


@pytest.fixture
def swapped(dipper, tmp_path):
    """Since the first snapshot, `card` and `note` have swapped names, and `pin` has been dropped."""
    names = ["n", "note", "card", "pin"]
    table = Written(tmp_path / "t", [column(n + 1, name, "string") for n, name in enumerate(names)])
    table.commit(table.data({1: ["1", "2"], 2: [PLANTED] * 2, 3: ["plain", PLANTED], 4: [PLANTED] * 2}))
    table.schemas.append([column(1, "n", "string"), column(2, "card", "string"), column(3, "note", "string")])
    dipper.answers(define(table.commit()))
    return table


def test_masks_and_row_filters_hold_in_the_past(dipper, swapped):
    dipper.answers("""ALTER TABLE t ALTER COLUMN card SET MASK 'hidden' EXCEPT USER bea;
                      ALTER TABLE t SET ROW FILTER n = '1' EXCEPT USER bea""")
    with serve(dipper, ADMIN) as server, sessions(server) as connect:
        ann, bea = connect("ann"), connect("bea")
        assert ann(f"SELECT *, input__file__name FROM t {FIRST}") == [("1", "hidden", "plain", None)]
        assert ann(f"CREATE VIEW v AS SELECT * FROM t {FIRST}; SELECT * FROM v") == [("1", "hidden", "plain")]
        assert "pin" in denial(ann, f"SELECT pin FROM t {FIRST}")
        assert bea(f"SELECT note, pin FROM t {FIRST} WHERE n = '2'") == [(PLANTED, PLANTED)]
        assert ann("SELECT snapshot_id, summary, manifest_list FROM default.t.snapshots") == [
            (1, None, None),
            (2, None, None),
        ]
        assert ann("SELECT count(*) FROM default.t.history") == [(2,)]
        assert bea("CREATE VIEW listed AS SELECT record_count FROM default.t.files; SELECT * FROM listed") == [(2,)]
        for source in "default.t.files", "default.t.partitions", f"default.t.files {FIRST}", "listed":
            assert "UNMASKED SELECT" in denial(ann, f"SELECT count(*) FROM {source}")


def test_grants_hold_in_the_past(dipper, swapped):
    dipper.answers("GRANT SELECT (n, note) ON t TO USER ann; GRANT SELECT ON t TO USER bea")
    with serve(dipper, CHECKED) as server, sessions(server) as connect:
        ann, bea, eve = connect("ann"), connect("bea"), connect("eve")
        assert ann(f"SELECT note FROM t {FIRST} WHERE n = '1'") == [("plain",)]
        for statement in f"SELECT card FROM t {FIRST}", f"SELECT pin FROM t {FIRST}", "SELECT * FROM default.t.files":
            assert PLANTED not in denial(ann, statement)
        assert bea(f"SELECT pin FROM t {FIRST} LIMIT 1") == [(PLANTED,)]
        assert bea("SELECT record_count FROM default.t.partitions") == [(2,)]
        assert "denied" in denial(ann, "DESCRIBE default.t.files")
        assert "denied" in denial(eve, "DESCRIBE default.t.history")
        for source in f"t {FIRST}", "t FOR SYSTEM_VERSION AS OF 9", "default.t.history", "default.t.snapshots":
            assert "denied" in denial(eve, f"SELECT 1 FROM {source}").lower()


@pytest.mark.parametrize("settings", [CHECKED, ADMIN], ids=["grants", "masks"])
def test_a_manifest_cannot_name_what_location_could_not(dipper, swapped, tmp_path, settings):
    [secret] = (swapped.folder / "data").iterdir()
    shared = write_parquet(tmp_path / "shared" / "file.parquet", {"a": ["open"]})
    forged = Written(tmp_path / "forged", [column(2, "a", "string")])
    forged.properties["schema.name-mapping.default"] = '[{"field-id": 2, "names": ["a"]}]'
    (forged.folder / "data" / "link").symlink_to(secret.parent)
    own = forged.data({2: ["own"]})
    cases = {
        "own": [own],
        "shared": [forged.entry(str(shared), 1, 1)],
        "direct": [forged.entry(f"file://{secret}", 2, 1)],
        "dots": [forged.entry(f"{forged.location}/../t/data/{secret.name}", 2, 1)],
        "link": [forged.entry(f"{forged.location}/data/link/{secret.name}", 2, 1)],
        "deletes": [own, forged.entry(str(secret), 2, 1, content=1)],
    }
    script = "ALTER TABLE t ALTER COLUMN card SET MASK 'hidden';"
    for name, entries in cases.items():
        forged.manifests.clear()
        script += define(forged.commit(*entries), name)
    forged.manifests[:] = swapped.manifests
    script += define(forged.commit(), "manifest")
    script += define(forged.write_metadata(snapshots=swapped.snapshots, **{"current-snapshot-id": 1}), "list")
    script += define(forged.write_metadata(location=str(tmp_path)), "widened")
    names = [*cases, "manifest", "list", "widened"]
    dipper.answers(script + "".join(f"GRANT SELECT ON `{name}` TO USER ann;" for name in names))
    with serve(dipper, settings | {"dipper.iceberg.shared.locations": shared.parent}) as server, sessions(server) as to:
        ann = to("ann")
        assert ann("SELECT * FROM own UNION ALL SELECT * FROM shared ORDER BY 1") == [("open",), ("own",)]
        assert "denied" in denial(ann, f"SET dipper.iceberg.shared.locations={tmp_path}")
        for name in names[2:]:
            assert "denied" in denial(ann, f"SELECT * FROM `{name}`").lower(), name
        assert "denied" in denial(ann, "SELECT * FROM default.manifest.files").lower()
