"""Brings a large result to the driver in bounded memory.

Spark hands over only whole partitions, so the batches are first shuffled into small ones.
"""

import functools
import itertools
import pickle
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple

from pyspark import RDD

from dipper.spark.stages import BUCKET, shuffled, unpickled

PAGE_BYTES = 8 << 20
ATTEMPTS = 4


class Piece(NamedTuple):
    task: int
    number: int
    # A task that runs again may give its rows in another order, so two readings must not be mixed.
    reading: uuid.UUID
    # None after the last.
    batch: bytes | None


def _paginate(spans: dict[int, tuple[int, int]], task: int, batches: Iterable[bytes]) -> Iterator[bytes]:
    if task in spans:
        place, end = spans[task]
        reading = uuid.uuid4()
        for number, batch in enumerate(itertools.chain(batches, [None])):
            yield BUCKET.pack(min(place, end) // PAGE_BYTES)
            yield pickle.dumps(Piece(task, number, reading, batch))
            place += len(batch or b"")


def _keep_whole(pieces: Iterable[Piece], file: IO[bytes]) -> list[int] | None:
    """Writes the batches and returns their sizes, if they are all of one reading."""
    sizes: list[int] = []
    readings = set()
    for piece in pieces:
        readings.add(piece.reading)
        if piece.number != len(sizes) or len(readings) > 1:
            break
        if piece.batch is None:
            return sizes
        sizes.append(file.write(piece.batch))
    return None


def fetch_large(output: RDD[bytes], sizes: dict[int, int], act: Callable[[Callable[[], Any]], Any]) -> Iterator[bytes]:
    """Gives the batches of some tasks, whose sizes are about these. `act` runs each Spark job."""
    spans = dict(zip(sizes, itertools.pairwise(itertools.accumulate(sizes.values(), initial=0)), strict=True))
    paged = unpickled(output.mapPartitionsWithIndex(functools.partial(_paginate, spans)))
    pages = shuffled(paged, sum(sizes.values()) // PAGE_BYTES + 1)

    @functools.lru_cache(1)
    def page(number: int) -> list[Piece]:
        return sorted(map(pickle.loads, act(lambda: output.ctx.runJob(pages, iter, [number]))))

    try:
        for task, (begin, end) in spans.items():
            numbers = range(begin // PAGE_BYTES, end // PAGE_BYTES + 1)
            for _ in range(ATTEMPTS):
                with tempfile.SpooledTemporaryFile(PAGE_BYTES) as file:
                    kept = _keep_whole((piece for each in numbers for piece in page(each) if piece.task == task), file)
                    if kept is not None:
                        file.seek(0)
                        yield from map(file.read, kept)
                        break
                page.cache_clear()
            else:
                raise RuntimeError("workers were lost again and again while the result was fetched")
    finally:
        pages.cleanShuffleDependencies()
