"""Work through the chunks of a large batch on several threads."""

import os
import warnings
from collections.abc import Callable, Sequence
from contextvars import copy_context
lazy from concurrent.futures import ThreadPoolExecutor

from mlecourse.numerics.progress import show_progress

MAX_THREADS = 4  # each holds a chunk in memory, and more would only wait for the interpreter


def map_chunks[T](function: Callable[[slice], T], chunks: Sequence[slice], max_threads: int = MAX_THREADS) -> list[T]:
    """Apply the function to each chunk. Threads help because NumPy releases the interpreter while it computes."""
    thread_count = min(os.process_cpu_count() or 1, max_threads, len(chunks))
    if thread_count == 1:
        return [function(chunk) for chunk in show_progress(chunks)]
    # Threads that each save and restore the warning filters can leave them changed.
    with warnings.catch_warnings():
        pool = ThreadPoolExecutor(thread_count)
        try:
            # A copy of the context carries the caller's np.errstate.
            futures = [pool.submit(copy_context().run, function, chunk) for chunk in chunks]
            return [future.result() for _, future in zip(show_progress(chunks), futures, strict=True)]
        finally:
            pool.shutdown(cancel_futures=True)
