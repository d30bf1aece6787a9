"""DB-API's cursor, and its rows as Arrow."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

from dipper.errors import InterfaceError, ProgrammingError
from dipper.result import Progress, Result
from dipper.session import Session

if TYPE_CHECKING:
    import pandas
    import pyarrow as pa


Row = tuple[Any, ...]


class Cursor:
    """Runs one statement at a time. Rows are computed as they are fetched, one batch ahead.

    Anything that reads Arrow's stream protocol takes a cursor as it is, as in `polars.DataFrame(cursor)`.
    """

    def __init__(self, connection: Session) -> None:
        self.connection = connection
        self.arraysize = 1
        self._result: Result | None = None
        self._batches: Iterator[pa.RecordBatch] = iter(())
        # The batch that rows are being fetched from, and those of them that are left, the next one last.
        self._batch: pa.RecordBatch | None = None
        self._rows: list[Row] = []
        self._written = -1
        self._is_closed = False

    def execute(
        self, sql: str, parameters: Sequence[object] = (), *, on_progress: Callable[[Progress], object] | None = None
    ) -> Self:
        """Each `?` takes a parameter. `on_progress` is called about ten times a second, and may raise to stop."""
        if self._is_closed:
            raise InterfaceError("the cursor is closed", "make another")
        self._forget()
        self._result = Result(self.connection, sql, parameters, on_progress)
        self._batches = self._result.batches()
        self._written = -1 if self._result.types else self._result.progress().rows
        return self

    def executemany(self, sql: str, parameters: Iterable[Sequence[object]]) -> Self:
        """Each run commits by itself. For many rows, `Connection.register` and one INSERT are far quicker."""
        self._written = sum(max(self.execute(sql, each).rowcount, 0) for each in parameters)
        return self

    @property
    def description(self) -> list[tuple[str, str, None, None, None, None, None]] | None:
        """A type code is the type's name in HiveQL."""
        if self._result is None or not self._result.types:
            return None
        columns = zip(self._result.schema.names, self._result.types, strict=True)
        return [(name, code, None, None, None, None, None) for name, code in columns]

    @property
    def rowcount(self) -> int:
        """The rows that a statement wrote, and -1 for a query."""
        return self._written

    @property
    def progress(self) -> Progress:
        return self._require_result(needs_rows=False).progress()

    def fetchone(self) -> Row | None:
        self._require_result()
        if not self._rows and (batch := next(self._batches, None)) is not None:
            self._batch = batch
            self._rows = list(zip(*(column.to_pylist() for column in batch.columns), strict=True))[::-1]
        return self._rows.pop() if self._rows else None

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return list(itertools.islice(self, self.arraysize if size is None else size))

    def fetchall(self) -> list[Row]:
        return list(self)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.fetchone, None)

    def batches(self) -> pa.RecordBatchReader:
        """The rows that have not been fetched, with no copy."""
        import pyarrow as pa

        schema = self._require_result().schema
        rest = [self._batch.slice(len(self._batch) - len(self._rows))] if self._rows and self._batch else []
        self._rows = []
        return pa.RecordBatchReader.from_batches(schema, itertools.chain(rest, self._batches))

    def to_arrow(self) -> pa.Table:
        return self.batches().read_all()

    def to_pandas(self) -> pandas.DataFrame:
        """Its columns are Arrow's own memory, so integers stay exact beside NULL."""
        import pandas

        return self.to_arrow().to_pandas(types_mapper=pandas.ArrowDtype)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.batches().__arrow_c_stream__(requested_schema)

    def setinputsizes(self, sizes: object) -> None:
        """Has no effect."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Has no effect."""

    def close(self) -> None:
        self._is_closed = True
        self._forget()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _forget(self) -> None:
        if self._result is not None:
            self._result.close()
        self._result, self._batch, self._rows, self._written = None, None, [], -1

    def _require_result(self, needs_rows: bool = True) -> Result:
        if self._result is None or (needs_rows and not self._result.types):
            raise ProgrammingError("there are no rows to fetch", "execute a query first")
        return self._result
