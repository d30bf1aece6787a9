"""One statement at work."""

from __future__ import annotations

import ctypes
import itertools
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from dipper import native, values
from dipper.errors import InterfaceError, ProgrammingError
from dipper.native import library
from dipper.session import Session

if TYPE_CHECKING:
    import pyarrow as pa


# How long a signal or a progress report may have to wait.
TICK_MS = 100


class Progress(NamedTuple):
    """The work that a statement has done. The planned numbers grow as scans and stages begin."""

    rows: int
    records_read: int
    records_planned: int
    bytes_fetched: int
    files_read: int
    bad_records: int
    tasks_done: int
    tasks_planned: int
    seconds: float


def _bound(parameters: Sequence[object]) -> tuple[ctypes.Array[native.Parameter], int]:
    if not isinstance(parameters, Sequence) or isinstance(parameters, str | bytes):
        raise ProgrammingError("parameters must be a sequence", "write a ? for each, and pass a tuple such as (1,)")
    made = [
        native.Parameter(name.encode(), native.Text.of(text.encode() if isinstance(text, str) else text))
        for name, text in map(values.as_parameter, parameters)
    ]
    return (native.Parameter * len(made))(*made), len(made)


def _close(handle: ctypes.c_void_p, _connection: Session) -> None:
    """Taking the connection keeps it from being collected first."""
    library.dipper_close_result(handle)


class Result:
    """It is made once the statement has ended or has its first rows. An exception in a wait stops the statement."""

    def __init__(
        self,
        connection: Session,
        sql: str,
        parameters: Sequence[object],
        on_progress: Callable[[Progress], object] | None = None,
        slots: int | None = None,
    ) -> None:
        import pyarrow as pa

        self._connection, self._on_progress = connection, on_progress
        self._handle = ctypes.c_void_p()
        # These keep another thread from closing the handle during a call, and during `cancel`, which must not wait.
        self._lock, self._closing = threading.RLock(), threading.RLock()
        statement = (native.Text.of(sql.encode()), *_bound(parameters))
        with connection._starting(self) as handle:
            if slots is None:
                library.dipper_execute(handle, *statement, self._handle)
            else:
                library.dipper_divide(handle, *statement, slots, self._handle)
            self._release = weakref.finalize(self, _close, self._handle, connection)

        self._wait()
        with self._lock:
            schema = native.Arrow()
            library.dipper_result_schema(self._open(), schema)
            self.schema: pa.Schema = pa.Schema._import_from_c(schema.address)
            names = (library.dipper_column_type(self._handle, column) for column in itertools.count())
            self.types = [name.decode() for name in itertools.takewhile(bool, names)]

    def batches(self) -> Iterator[pa.RecordBatch]:
        import pyarrow as pa

        while self._wait() == native.BATCH:
            batch = native.Arrow()
            with self._lock:
                library.dipper_take_batch(self._open(), batch)
            yield pa.RecordBatch._import_from_c(batch.address, self.schema)

    def progress(self) -> Progress:
        counters = native.Counters()
        with self._lock:
            library.dipper_get_progress(self._open(), counters)
        return Progress._make((*counters.counts, counters.seconds))

    def cancel(self) -> None:
        with self._closing:
            if self._release.alive:
                library.dipper_cancel(self._handle)

    def close(self) -> None:
        if not self._lock.acquire(blocking=False):
            self.cancel()
            self._lock.acquire()
        try:
            with self._closing:
                self._release()
        finally:
            self._lock.release()

    def _open(self) -> ctypes.c_void_p:
        if not self._release.alive:
            raise InterfaceError("the result is closed", "run the statement again")
        return self._handle

    def _wait(self) -> int:
        state = ctypes.c_int(native.WORKING)
        try:
            while state.value == native.WORKING:
                with self._lock:
                    library.dipper_wait(self._open(), TICK_MS, state)
                self._connection._give_notices()
                if self._on_progress:
                    self._on_progress(self.progress())
        except BaseException:
            self.close()
            raise
        return state.value
