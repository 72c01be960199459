"""The commands' progress bars."""

from collections.abc import Iterable

lazy from tqdm import tqdm

DELAY_SECONDS = 1


def show_progress[T](
    items: Iterable[T], description: str, unit: str, total: int | None = None, delay_seconds: float = DELAY_SECONDS
) -> Iterable[T]:
    """Yield `items`, with a bar on stderr from the first item after `delay_seconds`. The bar is erased at the end."""
    return tqdm(items, description, total, unit=f" {unit}", delay=delay_seconds, leave=False)
