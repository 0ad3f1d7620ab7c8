"""The scheme that a project's first annotations define."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace

from acumark import schemes
from acumark.formats.model import Outline, Record
from acumark.formats.naming import Choices, Namer, identity, meaning_of, unsided_pair
from acumark.formats.sides import may_have_sides
from acumark.points import placed
from acumark.schemes import Scheme
from acumark.schemes.fields import MAX_REGIONS


def define_scheme(files: Sequence[tuple[Outline, Sequence[Record]]], choices: Choices, title: str) -> Scheme:
    """The names as written, in the files' order, with their lines and mirror pairs."""
    named = _in_order(
        [(outline, [r for r in records if not r.numbered]) for outline, records in files], choices
    )
    numbered = [
        r for _outline, records in files for r in records if r.numbered and len(r.names) != len(named)
    ]
    names = named | _in_order([(Outline(), numbered)], choices)
    records = [record for _outline, found in files for record in found]
    spellings = _other_spellings(names, records, choices, title)
    doubled = _doubled(records, choices, spellings)

    def columns(key: str, name: str) -> tuple[str, ...]:
        if key not in doubled:
            return (name,)
        return (f"{name}_L", f"{name}_R") if choices.facing else unsided_pair(name)

    kept = (each for key, name in names.items() if key not in spellings for each in columns(key, name))
    points = dict.fromkeys(kept)
    scheme = schemes.from_names(points, title, _regions(files, choices, points))
    return _with_links(scheme, [outline for outline, _records in files], Namer(scheme, choices))


def _regions(
    files: Sequence[tuple[Outline, Sequence[Record]]], choices: Choices, points: Iterable[str]
) -> list[str]:
    """A name that a point has, or one beyond the limit, is left to be skipped, so that all else goes in."""
    names: dict[str, str] = {}
    for outline, records in files:
        written = dict.fromkeys([*outline.regions, *(part.name for each in records for part in each.parts)])
        for name in filter(None, map(choices.renamed, written)):
            names.setdefault(name.casefold(), name)
    taken = {name.casefold() for name in points}
    return [name for key, name in names.items() if key not in taken][:MAX_REGIONS]


def _other_spellings(
    names: Mapping[str, str], records: Iterable[Record], choices: Choices, title: str
) -> dict[str, str]:
    """From later names of a catalogue point to its first, all folded. A target that uses both tells them apart."""
    firsts: dict[Hashable, str] = {}
    later = {
        key: first for key, name in names.items() if (first := firsts.setdefault(identity(name), key)) != key
    }
    for layout in {tuple(record.names) for record in records} if later else ():
        used = {choices.renamed(name).casefold() for name in layout}
        uses = Counter(later.get(key, key) for key in used)
        later = {key: first for key, first in later.items() if key not in used or uses[first] == 1}
    if not later:
        return {}
    # Among the points of an ear, 神门 is not HT7.
    scheme = schemes.from_names([name for key, name in names.items() if key not in later], title)
    return {
        key: first for key, first in later.items() if meaning_of(scheme, names[key]).points == (names[first],)
    }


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


def _doubled(records: Iterable[Record], choices: Choices, spellings: Mapping[str, str]) -> set[str]:
    """The names that most targets which have them use for two places, and so stand for a left and a right."""
    votes: Counter[str] = Counter()
    for record in records:
        places = defaultdict(set)
        for name, xy, is_placed in zip(
            record.names, record.points[:, :2].tolist(), placed(record.points), strict=True
        ):
            if is_placed:
                key = choices.renamed(name).casefold()
                places[spellings.get(key, key)].add(tuple(xy))
        votes.update({name: 1 if len(found) == 2 else -1 for name, found in places.items()})
    return {name for name, vote in votes.items() if vote > 0 and may_have_sides(name)}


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
