"""A short document as sections of plain text and tables, which a page or a Markdown file can show."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

_MARKUP = re.compile(
    r"""[\\`*\[\]|~$]
    | (?<![^\W_])_ | _(?![^\W_])  # within a word, as in LI4_L, it is harmless
    | <(?=\S) | &(?=\#?\w+;) | (?<!\S)\#
    | ^[-+=>:]""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    """The first cell names the row, and the others are figures."""


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[str | Table | Bullets]
    """A string is a paragraph."""


Blocks = Iterator[str | Table | Bullets]


def sections(parts: Iterable[tuple[str, Callable[[T], Blocks]]], facts: T) -> list[Section]:
    """A section for each title whose writer has something to say about these facts."""
    return [Section(title, blocks) for title, write in parts if (blocks := list(write(facts)))]


def escape(text: str) -> str:
    """One line that Markdown shows as it is, wherever it stands."""
    escaped = _MARKUP.sub(lambda match: "\\" + match[0], " ".join(text.split()))
    return re.sub(r"^(\d+)([.)])(?=\s|$)", r"\1\\\2", escaped)


def markdown(title: str, sections: Iterable[Section]) -> str:
    parts = [f"# {escape(title)}"]
    for section in sections:
        parts += [f"## {escape(section.title)}"] if section.title else []
        parts += ["\n".join(_lines(block)) for block in section.blocks]
    return "\n\n".join(parts) + "\n"


def _lines(block: str | Table | Bullets) -> Iterator[str]:
    if isinstance(block, str):
        yield escape(block)
    elif isinstance(block, Bullets):
        yield from (f"- {escape(line)}" for line in block.lines)
    else:
        head, *rows = (f"| {' | '.join(map(escape, row))} |" for row in (block.head, *block.rows))
        yield from (head, "|---|" + "--:|" * (len(block.head) - 1), *rows)
