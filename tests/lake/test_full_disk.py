"""A home folder on a small disk of its own, which another program fills to the last byte."""

import contextlib
import subprocess
from pathlib import Path

import pytest

from devtools.loopback import wait_until
from tests.helpers.guarding import CHECKED
from tests.helpers.harness import Dipper, numbers
from tests.helpers.serving import ask, postgres, serve
from tests.helpers.web import Api

# isort: split
import psycopg

TABLES = f"""CREATE TABLE small AS SELECT 7 n;
             CREATE TABLE large TBLPROPERTIES ('parquet.compression'='uncompressed')
             AS SELECT md5(string(n)) hash FROM {numbers(100_000)}"""


class OnSmallDisk(Dipper):
    """Runs in the mount namespace of the process `holder`."""

    def __init__(self, program, home, holder):
        super().__init__(program, home)
        self.holder = holder

    def command(self, *arguments):
        enter = ["nsenter", f"--target={self.holder}", "--user", "--mount", "--preserve-credentials"]
        return [*enter, *super().command(*arguments)]

    @property
    def filler(self):
        return Path(f"/proc/{self.holder}/root{self.home.parent}/filler")

    def fill(self):
        with self.filler.open("ab", buffering=0) as file, contextlib.suppress(OSError):
            while True:
                file.write(bytes(4096))


@pytest.fixture
def full(dipper, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=32m none "$0" && echo mounted && cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, disk]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        small = OnSmallDisk(dipper.program, disk / "home", holder.pid)
        small.answers(TABLES)
        small.fill()
        yield small


def test_reads_work_and_a_write_names_the_cause(full):
    assert [each.rows for each in full.answers("SELECT 1; SELECT * FROM small; SHOW TABLES")] == [
        [["1"]],
        [["7"]],
        [["large"], ["small"]],
    ]
    for statement in "INSERT INTO small VALUES (8)", "CREATE TABLE more (n INT)", "CREATE VIEW v AS SELECT 1":
        error = full.error(statement)
        assert "disk is full" in error or "No space left" in error, error
        assert "DROP TABLE ... PURGE" in error
        assert "permissions" not in error
    assert full.rows("SELECT * FROM small") == [["7"]]


@pytest.mark.parametrize(
    "freeing",
    ["DROP TABLE large PURGE", "TRUNCATE TABLE large PURGE", "DROP TABLE large; PURGE TABLE large"],
)
def test_removing_a_table_mends_the_disk_again_and_again(full, freeing):
    for n, rows in (8, 50_000), (9, 1000):
        full.answers(f"{freeing}; INSERT INTO small VALUES ({n}); DROP TABLE IF EXISTS large PURGE")
        full.answers(f"CREATE TABLE large AS SELECT md5(string(n)) hash FROM {numbers(rows)}")
        full.fill()
    assert full.rows("SELECT n FROM small ORDER BY n") == [["7"], ["8"], ["9"]]


def test_a_drop_into_the_trash_says_how_to_free_the_space(full):
    assert "PURGE TABLE" in full.call("-e", "DROP TABLE large").stderr


def test_a_server_starts_on_a_full_disk_and_writes_again_once_there_is_room(full):
    with serve(full) as server, postgres(server) as client:
        assert ask(client, "SELECT * FROM small") == [(7,)]
        assert b"disk: full" in Api(server).send("/readyz").body
        with pytest.raises(psycopg.Error, match="disk is full"):
            client.execute("CREATE VIEW v AS SELECT 1")
        full.filler.unlink()
        client.execute("INSERT INTO small VALUES (8)")
        assert ask(client, "SELECT sum(n) FROM small") == [(15,)]
        wait_until(lambda: Api(server).send("/readyz").status == 200, "it was ready")


def test_the_audit_trail_goes_on_so_that_an_administrator_can_mend_the_disk(full):
    full.filler.unlink()
    with serve(full, CHECKED) as server, postgres(server, "boss") as boss:
        full.fill()
        boss.execute("SET ROLE admin")
        for _ in range(20):
            assert ask(boss, "SELECT * FROM small") == [(7,)]
        boss.execute("DROP TABLE large PURGE; INSERT INTO small VALUES (8)")
        assert ask(boss, "SELECT count(*) FROM sys.audit WHERE reqData = 'SELECT * FROM small'") == [(20,)]
