"""A Python function as the engine calls it."""

import ctypes
import threading
import traceback
from collections.abc import Callable
from typing import Any

from dipper import native


class BatchFunction:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # A message must outlive the call, and Python forgets the engine's threads between calls.
        self._failures: dict[int, ctypes.Array[ctypes.c_char]] = {}
        self.callback = native.BatchFunction(self._call)

    def _call(self, _context: int, schema: int, arguments: int, result_schema: int, result: int) -> int | None:
        import pyarrow as pa

        try:
            wanted = pa.Schema._import_from_c(result_schema)
            batch = pa.RecordBatch._import_from_c(arguments, schema)
            values = self._function(*batch.columns)
            if isinstance(values, pa.ChunkedArray):
                values = values.combine_chunks()
            kind = wanted.types[0]
            column = values.cast(kind) if isinstance(values, pa.Array) else pa.array(values, kind)
            pa.record_batch([column], schema=wanted)._export_to_c(result)
        except BaseException as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            message = f"{type(error).__name__}: {error} (line {place.lineno} of {place.filename})"
            kept = self._failures[threading.get_ident()] = ctypes.create_string_buffer(message.encode(errors="replace"))
            return ctypes.addressof(kept)
        return None
