"""DB-API's connection, with data frames as tables and functions in Python."""

from __future__ import annotations

import ctypes
import os
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from dipper import native
from dipper.cursor import Cursor
from dipper.functions import BatchFunction
from dipper.native import library
from dipper.result import Progress
from dipper.session import Session
from dipper.values import hive_type, quoted


class Connection(Session):
    """A session with the rights of whoever owns the home folder. Threads may share it, each with its own cursors."""

    def __init__(self, options: native.Options) -> None:
        super().__init__(options)
        # A statement that is under way may still call one that has been replaced.
        self._functions: list[BatchFunction] = []

    def cursor(self) -> Cursor:
        self._check_open()
        return Cursor(self)

    def execute(
        self, sql: str, parameters: Sequence[object] = (), *, on_progress: Callable[[Progress], object] | None = None
    ) -> Cursor:
        """Runs it on a new cursor."""
        return self.cursor().execute(sql, parameters, on_progress=on_progress)

    def register(self, name: str, frame: Any) -> None:
        """Copies a pandas or Polars frame, or anything else that gives an Arrow stream, into a temporary table.

        It takes the place of a temporary table of that name, and hides a permanent one.
        """
        import pyarrow as pa
        from pyarrow import parquet

        batches = pa.RecordBatchReader.from_stream(frame)
        columns = ", ".join(f"{quoted(field.name)} {hive_type(field.type, field.name)}" for field in batches.schema)
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "frame.parquet")
            with parquet.ParquetWriter(path, batches.schema) as writer:
                for batch in batches:
                    writer.write_batch(batch)
            # The first makes sure that the second drops no permanent table.
            self.execute(f"CREATE TEMPORARY TABLE IF NOT EXISTS {quoted(name)} ({columns})")
            self.execute(f"DROP TABLE {quoted(name)}")
            self.execute(f"CREATE TEMPORARY TABLE {quoted(name)} ({columns}) STORED AS PARQUET")
            literal = path.replace("\\", "\\\\").replace("'", "\\'")
            self.execute(f"LOAD DATA LOCAL INPATH '{literal}' INTO TABLE {quoted(name)}")

    def create_function(self, name: str, function: Callable[..., Any], arguments: Sequence[str], result: str) -> None:
        """Adds a temporary scalar function, with types as HiveQL writes them.

        It gets a `pyarrow.Array` for each argument, and returns one as long, or whatever `pyarrow.array` takes.
        """
        wrapped = BatchFunction(function)
        types = (ctypes.c_char_p * len(arguments))(*(each.encode() for each in arguments))
        with self._lock:
            library.dipper_create_function(
                self._check_open(), name.encode(), types, len(types), result.encode(), wrapped.callback, None
            )
            self._functions.append(wrapped)

    def commit(self) -> None:
        """Has no effect: each statement commits by itself."""
        self._check_open()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(
    home: str | os.PathLike[str] | None = None,
    *,
    brokers: str | None = None,
    registry: str | None = None,
    client: Mapping[str, object] | None = None,
    settings: Mapping[str, object] | None = None,
    database: str | None = None,
    threads: int = 0,
    memory_limit: int = 0,
) -> Connection:
    """These stand for the program's `--home`, `-b`, `-r`, `-X`, `--hiveconf` and so on. The limit is in bytes."""
    named = {"bootstrap.servers": brokers, "schema.registry.url": registry}
    return Connection(
        native.Options(
            None if home is None else os.fsencode(home),
            database and database.encode(),
            threads,
            memory_limit,
            *native.pairs({**(client or {}), **{key: value for key, value in named.items() if value}}),
            *native.pairs(settings or {}),
            os.fsencode(sys.executable),
        )
    )
