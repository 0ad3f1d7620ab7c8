"""How the library's long calls say how far they are."""

from collections.abc import Callable, Iterator

Progress = Callable[[int, int], None]
"""It takes how much is done, and the total."""


def silent(done: int, total: int) -> None:
    """For a caller who does not listen."""


def part(progress: Progress | None, start: int, end: int) -> Progress:
    """Report one step's progress as a range of the percentage of the whole."""

    def report(done: int, total: int) -> None:
        if progress:
            progress(start + (end - start) * done // max(total, 1), 100)

    return report


def equal_parts(progress: Progress | None, count: int) -> Iterator[Progress]:
    return (part(progress, 100 * step // count, 100 * (step + 1) // count) for step in range(count))
