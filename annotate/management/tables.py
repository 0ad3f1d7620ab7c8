from collections.abc import Iterator, Sequence

from rich.cells import cell_len


def aligned(*rows: Sequence[object]) -> Iterator[str]:
    """Lines whose columns stand under each other, also where Chinese characters take two cells."""
    cells = [[str(value) for value in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (text + " " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True))
        yield "  ".join(padded).rstrip()
