"""Reads many doubtful files through one server, since a script ends at its first error."""

from tests.helpers.guarding import FAILURES, sessions


def outcomes(server, folder, clauses, files):
    """For each file of the columns `n` and `s`: a summary of its rows, or its error, which must name it."""
    for k, content in enumerate(files):
        (folder / f"k={k}").mkdir(parents=True)
        (folder / f"k={k}/a").write_bytes(content)
    found = []
    with sessions(server) as connect:
        run = connect("boss")
        run(f"""CREATE TEMPORARY EXTERNAL TABLE doubtful (n BIGINT, s STRING) PARTITIONED BY (k INT) {clauses}
                LOCATION '{folder}'; MSCK REPAIR TABLE doubtful""")
        for k in range(len(files)):
            try:
                found += run(f"SELECT count(*), sum(n), sum(length(s)) FROM doubtful WHERE k = {k}")
            except FAILURES as failure:
                found.append(str(failure))
                assert f"{folder}/k={k}/a" in found[-1]
    return found
