"""One task of the native engine."""

from __future__ import annotations

import ctypes
import os
import tempfile
from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

from dipper.native import Arrow, Text, library

if TYPE_CHECKING:
    import pyarrow as pa


class Task:
    def __init__(self, fragment: bytes, split: bytes) -> None:
        scratch = os.environ.get("SPARK_LOCAL_DIRS", "").partition(",")[0] or tempfile.gettempdir()
        self._handle = library.dipper_open_task(Text.of(fragment), Text.of(split), os.fsencode(scratch))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        library.dipper_close_task(self._handle)

    def add(self, batch: bytes) -> None:
        library.dipper_add_to_task(self._handle, Text.of(batch))

    def pieces(self) -> Iterator[tuple[int, bytes]]:
        bucket, batch = ctypes.c_size_t(), Text()
        while True:
            library.dipper_next_piece(self._handle, bucket, batch)
            if not batch.data:
                return
            yield bucket.value, batch.copy()

    def rows(self) -> Iterator[pa.RecordBatch]:
        import pyarrow as pa

        while True:
            schema, batch = Arrow(), Arrow()
            library.dipper_next_rows(self._handle, schema, batch)
            if not batch.is_filled:
                return
            yield pa.RecordBatch._import_from_c(batch.address, schema.address)

    def report(self) -> bytes:
        report: Text = library.dipper_task_report(self._handle)
        return report.copy()
