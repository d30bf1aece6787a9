"""The C interface, `dipper/dipper.h`. ctypes releases the GIL for every call."""

import ctypes
from collections.abc import Mapping
from ctypes import POINTER, Structure, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Self

from dipper import errors

WORKING, BATCH, DONE = 1, 2, 3
FAULTS = {
    1: errors.ProgrammingError,
    2: errors.DataError,
    3: errors.OperationalError,
    4: errors.NotSupportedError,
    5: errors.OperationalError,
    6: errors.InternalError,
}


class Fault(Structure):
    _fields_ = (("fault", c_int), ("message", c_char_p), ("hint", c_char_p))


class Text(Structure):
    _fields_ = (("data", POINTER(ctypes.c_char)), ("size", c_size_t))

    @classmethod
    def of(cls, value: bytes | None) -> Self:
        return cls(ctypes.cast(c_char_p(value), POINTER(ctypes.c_char)), len(value or b""))

    def copy(self) -> bytes:
        return ctypes.string_at(self.data, self.size)


class Pair(Structure):
    _fields_ = (("key", c_char_p), ("value", c_char_p))


class Options(Structure):
    _fields_ = (
        ("home", c_char_p),
        ("database", c_char_p),
        ("threads", c_size_t),
        ("memory_bytes", c_uint64),
        ("client", POINTER(Pair)),
        ("client_count", c_size_t),
        ("settings", POINTER(Pair)),
        ("setting_count", c_size_t),
        ("python", c_char_p),
    )


class Parameter(Structure):
    _fields_ = (("type", c_char_p), ("text", Text))


class Counters(Structure):
    _fields_ = (("counts", c_uint64 * 8), ("seconds", c_double))


class Arrow(Structure):
    """Room for an ArrowSchema or an ArrowArray, which only pyarrow looks into."""

    _fields_ = (("words", c_uint64 * 10),)

    @property
    def address(self) -> int:
        return ctypes.addressof(self)

    @property
    def is_filled(self) -> bool:
        return any(self.words)


BatchFunction = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_void_p, c_void_p, c_void_p, c_void_p)
FAULT = POINTER(Fault)
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "free_error": (None, FAULT),
    "connect": (FAULT, POINTER(Options), POINTER(c_void_p)),
    "disconnect": (None, c_void_p),
    "take_notice": (c_char_p, c_void_p),
    "create_function": (FAULT, c_void_p, c_char_p, POINTER(c_char_p), c_size_t, c_char_p, BatchFunction, c_void_p),
    "execute": (FAULT, c_void_p, Text, POINTER(Parameter), c_size_t, POINTER(c_void_p)),
    "divide": (FAULT, c_void_p, Text, POINTER(Parameter), c_size_t, c_size_t, POINTER(c_void_p)),
    "wait": (FAULT, c_void_p, c_int, POINTER(c_int)),
    "take_batch": (None, c_void_p, POINTER(Arrow)),
    "result_schema": (FAULT, c_void_p, POINTER(Arrow)),
    "column_type": (c_char_p, c_void_p, c_size_t),
    "get_progress": (None, c_void_p, POINTER(Counters)),
    "cancel": (None, c_void_p),
    "close_result": (None, c_void_p),
    "open_task": (c_void_p, Text, Text, c_char_p),
    "add_to_task": (FAULT, c_void_p, Text),
    "next_piece": (FAULT, c_void_p, POINTER(c_size_t), POINTER(Text)),
    "next_rows": (FAULT, c_void_p, POINTER(Arrow), POINTER(Arrow)),
    "task_report": (Text, c_void_p),
    "close_task": (None, c_void_p),
}


def _raise_fault(fault: Any, *_: object) -> Any:
    if fault:
        error = FAULTS[fault[0].fault](fault[0].message.decode(), fault[0].hint.decode())
        library.dipper_free_error(fault)
        raise error


def _load() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(Path(__file__).parent / "lib/libdipper.so"))
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(loaded, f"dipper_{name}")
        function.restype, function.argtypes = result, arguments
        if result is FAULT:
            function.errcheck = _raise_fault
    return loaded


library = _load()


def version() -> str:
    return str(library.dipper_version().decode())


def pairs(settings: Mapping[str, object]) -> tuple[ctypes.Array[Pair], int]:
    made = [Pair(key.encode(), str(value).encode()) for key, value in settings.items()]
    return (Pair * len(made))(*made), len(made)
