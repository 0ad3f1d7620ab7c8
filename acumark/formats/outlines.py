"""The scheme that a project's first annotations define."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from acumark import catalogue, schemes
from acumark.formats.model import Outline, Record
from acumark.formats.naming import Choices, Namer
from acumark.points import placed
from acumark.schemes import Scheme


def define_scheme(files: Sequence[tuple[Outline, Sequence[Record]]], choices: Choices, title: str) -> Scheme:
    """The names as written, in the files' order, with their lines and mirror pairs."""
    named = _in_order(
        [(outline, [r for r in records if not r.numbered]) for outline, records in files], choices
    )
    numbered = [
        r for _outline, records in files for r in records if r.numbered and len(r.names) != len(named)
    ]
    names = named | _in_order([(Outline(), numbered)], choices)
    doubled = _doubled([record for _outline, records in files for record in records], choices)
    sided = (
        each
        for key, name in names.items()
        for each in ((f"{name}_L", f"{name}_R") if key in doubled else (name,))
    )
    scheme = schemes.from_names(dict.fromkeys(sided), title)
    return _with_links(scheme, [outline for outline, _records in files], Namer(scheme, choices))


def _in_order(files: Iterable[tuple[Outline, Sequence[Record]]], choices: Choices) -> dict[str, str]:
    """By folded name: those that differ in letter case alone are one."""
    names: dict[str, str] = {}
    for outline, records in files:
        first_rows: dict[str, int] = {}
        for record in records:
            for name, row in zip(record.names, record.rows or [0] * len(record.names), strict=True):
                first_rows[name] = min(first_rows.get(name, row), row)
        for name in filter(
            None, map(choices.renamed, [*outline.names, *sorted(first_rows, key=first_rows.__getitem__)])
        ):
            names.setdefault(name.casefold(), name)
    return names


def _doubled(records: Iterable[Record], choices: Choices) -> set[str]:
    """The names that most targets which have them use for two places, and so stand for a left and a right."""
    votes: Counter[str] = Counter()
    for record in records:
        places = defaultdict(set)
        for name, xy, is_placed in zip(
            record.names, record.points[:, :2].tolist(), placed(record.points), strict=True
        ):
            if is_placed:
                places[choices.renamed(name).casefold()].add(tuple(xy))
        votes.update({name: 1 if len(found) == 2 else -1 for name, found in places.items()})
    return {name for name, vote in votes.items() if vote > 0 and _may_have_sides(name)}


def _may_have_sides(name: str) -> bool:
    points = catalogue.read(name).candidates
    on_the_midline = bool(points) and all(point.sides == "midline" for point in points)
    return not on_the_midline and not catalogue.split_side(name)[1]


def _with_links(scheme: Scheme, outlines: Sequence[Outline], namer: Namer) -> Scheme:
    def known(links: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
        ends = (
            (namer.meaning(start).points, namer.meaning(end).points) for start, end in dict.fromkeys(links)
        )
        return [(start[0], end[0]) for start, end in ends if len(start) == len(end) == 1 and start != end]

    pairs, paired = list(scheme.pairs), {name for pair in scheme.all_pairs for name in pair}
    for pair in known(pair for outline in outlines for pair in outline.pairs):
        if paired.isdisjoint(pair):
            pairs.append(pair)
            paired.update(pair)
    lines = {frozenset(line): line for line in known(line for outline in outlines for line in outline.lines)}
    return schemes.from_dict(
        schemes.to_dict(replace(scheme, pairs=tuple(pairs), lines=tuple(lines.values())))
    )
