"""A path in FROM needs the rights that LOCATION needs."""

import os

from tests.helpers.guarding import CHECKED, PLANTED, denial, sessions
from tests.helpers.serving import serve


def readers(path):
    return [f"SELECT * FROM '{path}'", f"DESCRIBE '{path}'", f"CREATE TABLE made LIKE FILE PARQUET '{path}'"]


def test_only_an_administrator_names_a_path_and_a_view_lends_that(dipper, tmp_path):
    path = tmp_path / "cards.csv"
    path.write_text(f"1,{PLANTED}\n2,{PLANTED}\n")
    with serve(dipper, CHECKED) as server, sessions(server) as connect:
        boss, ann = connect("boss"), connect("ann")
        for statement in [*readers(path), *readers(tmp_path / "none"), f"CREATE VIEW v AS SELECT * FROM '{path}'"]:
            assert "[ADMIN]" in denial(ann, statement)
        boss(f"CREATE VIEW ids AS SELECT `_c0` id FROM '{path}'; GRANT SELECT ON ids TO USER ann")
        assert ann("SELECT * FROM ids ORDER BY id") == [(1,), (2,)]
        boss("SET dipper.path.separator=~")
        assert boss("SELECT * FROM ids ORDER BY id") == [(1,), (2,)]
        path.write_text(f"1,a\n2,b\n3,c,{PLANTED}\n")
        assert "withheld" in denial(ann, "SELECT * FROM ids")
        boss("CREATE TABLE t (id INT)")
        assert "cannot read a path" in denial(boss, f"ALTER TABLE t SET ROW FILTER id IN (SELECT 1 FROM '{path}')")
        boss("GRANT admin TO USER cy")
        connect("cy")(f"SET ROLE admin; CREATE VIEW lent AS SELECT 1 n FROM '{path}'; GRANT SELECT ON lent TO USER ann")
        boss("REVOKE admin FROM USER cy")
        assert "is no administrator" in denial(ann, "SELECT * FROM lent")


def test_no_path_reaches_a_masked_table(dipper, tmp_path):
    masked, other = tmp_path / "lake/cards", tmp_path / "other"
    dipper.answers(f"""
        CREATE TABLE cards STORED AS PARQUET LOCATION '{masked}' AS SELECT '{PLANTED}' card;
        ALTER TABLE cards ALTER COLUMN card SET MASK 'hidden'""")
    [file] = (each for each in masked.iterdir() if each.is_file())
    for folder in ("to_file", "to_folder", "open"):
        (other / folder).mkdir(parents=True)
    (other / "to_file/link").symlink_to(file)
    (other / "to_folder/link").symlink_to(masked)
    (other / "open/ids.csv").write_text("id\n1\n")
    (other / "v1.metadata.json").write_text("{}")
    paths = [file, masked, masked.parent, f"{masked}/*", f"{tmp_path}/l?ke/**", f"{{{other}/open,{masked}}}"]
    paths += [f"file://{masked}", f"{other}/../lake/cards", f"{masked}/none", other / "v1.metadata.json"]
    paths += [f"{other}/{way}" for way in ("to_file", "to_file/link", "*/link", "to_folder/link", "*/l*/*", "t*e")]
    with serve(dipper, {"hive.users.in.admin.role": "boss"}) as server, sessions(server) as connect:
        ann = connect("ann")
        for statement in (statement for path in paths for statement in readers(path)):
            assert "Permission denied" in denial(ann, statement), statement
        assert ann(f"SELECT * FROM '{other}/o*'") == [(1,)]
        assert connect("boss")(f"SELECT * FROM '{masked}'") == [(PLANTED,)]


def test_nobody_reads_the_servers_own_files(server, stocked, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/link").symlink_to(
        next(each for each in stocked.home.iterdir() if each.stat().st_size and each.is_file())
    )
    os.mkfifo(tmp_path / "fifo")
    paths = ["/dev/stdin", "/dev/fd/0", "/proc/self/environ", tmp_path / "fifo", tmp_path / "in"]
    paths += [stocked.home, f"{stocked.home}/*", f"{stocked.home}/warehouse/../none", f"{stocked.home.parent}/h*/*"]
    with sessions(server) as connect:
        for user in (connect("ann"), connect("boss")):
            for path in paths:
                assert "no query reads the server's" in denial(user, f"SELECT * FROM '{path}'"), path
            assert user(f"SELECT count(*) FROM '{stocked.home}/warehouse/shop.db/every_type'") == [(2,)]
