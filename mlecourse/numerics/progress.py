"""Progress bars, which appear only when a call has taken more than a moment."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

lazy from tqdm import tqdm

DELAY_SECONDS = 2


@dataclass
class _Counter:
    start_time: float
    bar: tqdm | None = None


_counter: ContextVar[_Counter | None] = ContextVar("counter", default=None)


def show_progress(chunks: Sequence[slice], unit: str = "samples") -> Iterator[slice]:
    """Yield the chunks, and count their items."""
    if len(chunks) == 1:
        yield chunks[0]
        return
    if (counter := _counter.get()) is not None:
        counter.start_time = float("inf")  # one bar is enough
    with tqdm(total=chunks[-1].stop, unit=f" {unit}", delay=DELAY_SECONDS, leave=False) as bar:
        for chunk in chunks:
            yield chunk
            bar.update(chunk.stop - chunk.start)


@contextmanager
def show_evaluations() -> Iterator[None]:
    """Count the calls of `record_evaluation`, for a search whose length is not known."""
    counter = _Counter(time.monotonic())
    with _counter.set(counter):
        try:
            yield
        finally:
            if counter.bar is not None:
                counter.bar.close()


def record_evaluation() -> None:
    if (counter := _counter.get()) is not None and time.monotonic() > counter.start_time + DELAY_SECONDS:
        if counter.bar is None:
            counter.bar = tqdm(desc="Maximising", unit=" evaluations", leave=False)
        counter.bar.update()
