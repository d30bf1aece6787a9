"""A cursor that stays open while writers go on. It keeps its own rows, and nothing else."""

import shutil
from contextlib import closing

from tests.helpers.harness import files_in, numbers
from tests.helpers.serving import ask, postgres, pyhive, serve

ROWS = 200_000
NO_TRASH = {"fs.trash.interval": 0}


def begin(client, query):
    cursor = client.cursor(arraysize=1)
    cursor.execute(query)
    [first] = cursor.fetchone()
    cursor.arraysize = 10_000
    return lambda: int(first) + sum(int(n) for (n,) in cursor.fetchall())


def test_a_cursor_keeps_the_old_files_of_its_own_tables_only(dipper, tmp_path):
    dipper.answers(
        f"""CREATE TABLE read (n INT) PARTITIONED BY (k INT); CREATE TABLE other AS SELECT 0 n;
            ALTER TABLE read ADD PARTITION (k=2) LOCATION '{tmp_path}/outside';
            INSERT INTO read SELECT n, n % 3 FROM {numbers(ROWS)}"""
    )
    warehouse = dipper.home / "warehouse"
    with serve(dipper, NO_TRASH) as server, closing(pyhive(server)) as reader, postgres(server) as writer:
        rest = begin(reader, "SELECT string(n) FROM read")
        for n in range(5):
            writer.execute(f"INSERT OVERWRITE TABLE other SELECT {n}")
        dipper.given(NO_TRASH).answers("UPDATE other SET n = 9")
        assert len(files_in(warehouse / "other")) == 1
        writer.execute("TRUNCATE TABLE read PARTITION (k=2)")
        writer.execute("DROP TABLE read")
        assert rest() == sum(range(ROWS))
        assert ask(writer, "SELECT * FROM other") == [(9,)]
        assert len(files_in(warehouse)) == 1
        assert not files_in(tmp_path / "outside")


def test_a_cursor_that_truncate_overtakes_reads_thousands_of_files(dipper):
    files = 4000
    dipper.answers(f"CREATE TABLE many AS SELECT n FROM {numbers(10)}")
    [first] = (dipper.home / "warehouse/many").iterdir()
    for n in range(1, files):
        shutil.copy(first, first.with_name(f"copy{n}.parquet"))
    # Reading the log again for each file would take several times as long as this.
    settings = {"hive.query.timeout.seconds": 10}
    with serve(dipper, settings) as server, closing(pyhive(server)) as reader:
        rest = begin(reader, "SELECT string(n) FROM many")
        dipper.answers("TRUNCATE TABLE many")
        assert rest() == 45 * files
