"""What a release says about its regions: their share of the checksum, their facts and their changes."""

import heapq
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from acumark.regions import runs
from acumark.regions.comparing import dice
from acumark.regions.outlines import Rings, from_rings
from acumark.schemes import Scheme
from annotate.ratings import Loaded
from annotate.regions import agreement, reading

Stored = Mapping[str, Rings] | None

MOST_TARGETS = 2000
"""Agreement in a larger release is measured on so many, spread evenly over it."""
MOST_BOUNDARIES = 2000
FURTHEST = 20
FIGURES = ("count", "dice", "interval", "iou", "boundary_mean", "asked", "only_one")


def as_text(stored: Stored, scheme: Scheme) -> str | None:
    """The scheme's regions as JSON. Parsed, those of a whole release would take five times the memory."""
    kept = {name: stored[name] for name in scheme.region_names if name in stored} if stored else None
    return json.dumps(kept, separators=(",", ":")) if kept else None


def summed(stored: Stored) -> bytes:
    """For the checksum: the same on any database, however it writes numbers, and empty with no regions."""
    if not stored:
        return b""
    names = sorted(stored)
    sizes = json.dumps([[name, [len(ring) for ring in stored[name]]] for name in names]).encode()
    # Adding zero turns -0.0 into 0.0, as PostgreSQL does.
    return sizes + b"".join((np.array(ring, "<f8") + 0).tobytes() for name in names for ring in stored[name])


def facts(blind: Loaded, targets: list[int], texts: Iterable[str | None]) -> dict[str, Any]:
    """Nothing for a scheme with no regions, whose checksum so owes nothing to them."""
    if not blind.scheme.regions:
        return {}
    counts = Counter(
        (name, bool(rings)) for text in texts for name, rings in json.loads(text or "{}").items()
    )
    chosen = np.isin(
        blind.target_ids, reading.evenly(np.intersect1d(targets, blind.target_ids).tolist(), MOST_TARGETS)
    )
    report = agreement.measure(blind, chosen, MOST_BOUNDARIES).report
    rows = [
        {"name": name, "drawn": counts[name, True], "absent": counts[name, False], **_figures(row["inter"])}
        for name, row in report["by_region"].items()
    ]
    about = {key: report[key] for key in ("unit", "targets", "boundary_targets")}
    if report["assistance"]["unassisted"]["asked"] < report["inter"]["asked"]:
        about["unassisted"] = _figures(report["assistance"]["unassisted"])
    return {
        "regions": about
        | {"inter": _figures(report["inter"]), "intra": _figures(report["intra"]), "rows": rows}
    }


def _figures(found: Mapping[str, Any]) -> dict[str, Any]:
    """The last digits may differ between machines, and they would change the checksum."""
    return {key: None if found[key] is None else np.round(found[key], 4).tolist() for key in FIGURES}


class Changes:
    """How the regions that two releases share have changed. It holds no coordinates."""

    def __init__(self, old: Scheme, new: Scheme) -> None:
        self.old, self.new = old.region_names, new.region_names
        self.overlaps: dict[str, list[float]] = {name: [] for name in self.new if name in self.old}
        self.counts = Counter[str](targets=0, drawn=0, erased=0)
        self.furthest: list[tuple[float, str, str, str]] = []

    def add(self, old: Stored, new: Stored, image: str, target: str) -> None:
        changed = False
        for name, overlaps in self.overlaps.items():
            before, after = ((stored or {}).get(name, []) for stored in (old, new))
            if before == after:
                continue
            if not (before and after):
                self.counts["erased" if before else "drawn"] += 1
                changed = True
            elif (overlap := dice(*(runs.of_outline(from_rings(one)) for one in (before, after)))) < 1:
                overlaps.append(overlap)
                self.furthest = heapq.nsmallest(FURTHEST, [*self.furthest, (overlap, image, target, name)])
                changed = True
        self.counts["targets"] += changed

    def result(self) -> dict[str, Any]:
        if not (self.old or self.new):
            return {}
        found = {
            "added": [name for name in self.new if name not in self.old],
            "removed": [name for name in self.old if name not in self.new],
            **self.counts,
            "changed": sum(map(len, self.overlaps.values())),
            "by_region": [
                {"name": name, "changed": len(own), "dice": sum(own) / len(own), "lowest": min(own)}
                for name, own in self.overlaps.items()
                if own
            ],
            "furthest": [
                {"image": image, "target": target, "region": name, "dice": overlap}
                for overlap, image, target, name in self.furthest
            ],
        }
        return {"regions": found}
