"""arrow_client.py HOME THREADS: runs each line of its input as a query, and prints the rows in its Arrow batches."""

import sys

import dipper

with dipper.connect(sys.argv[1], threads=int(sys.argv[2])) as connection:
    for sql in sys.stdin:
        print(sum(batch.num_rows for batch in connection.execute(sql).batches()), flush=True)
