"""A session in Dipper's library, and the statements that are under way in it."""

import contextlib
import ctypes
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator
from typing import Protocol

from dipper import errors, native
from dipper.native import library


class Statement(Protocol):
    def cancel(self) -> None: ...

    def close(self) -> None: ...


class Session:
    """The part of a connection that its cursors and results need."""

    def __init__(self, options: native.Options) -> None:
        self._handle = ctypes.c_void_p()
        library.dipper_connect(options, self._handle)
        self._lock = threading.RLock()
        self._results: weakref.WeakSet[Statement] = weakref.WeakSet()
        self._release: Callable[[], object] | None = weakref.finalize(self, library.dipper_disconnect, self._handle)
        self._give_notices()

    def cancel(self) -> None:
        """Makes every statement that is under way raise OperationalError. Any thread may call it."""
        with self._lock:
            results = list(self._results)
        for result in results:
            result.cancel()

    def close(self) -> None:
        with self._lock:
            release, self._release = self._release, None
            results = list(self._results)
        for result in results:
            result.close()
        if release:
            release()

    @contextlib.contextmanager
    def _starting(self, result: Statement) -> Iterator[ctypes.c_void_p]:
        with self._lock:
            yield self._check_open()
            self._results.add(result)

    def _give_notices(self) -> None:
        with self._lock:
            notices = list(iter(lambda: library.dipper_take_notice(self._check_open()), None))
        for notice in notices:
            warnings.warn(notice.decode(), errors.Warning, stacklevel=5)

    def _check_open(self) -> ctypes.c_void_p:
        if self._release is None:
            raise errors.InterfaceError("the connection is closed", "connect again")
        return self._handle
