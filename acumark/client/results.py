"""What the client returns. Where there is a `raw`, it is the server's whole answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from acumark.client.errors import ClientError
from acumark.errors import Skip
from acumark.i18n import gettext as _


@dataclass(frozen=True, kw_only=True)
class Answer:
    raw: Mapping[str, Any] = field(repr=False, compare=False)

    @classmethod
    def of(cls, raw: Mapping[str, Any]) -> Self:
        """Keys that a newer server adds are left in `raw`."""
        try:
            known = {each.name: raw[each.name] for each in fields(cls) if each.name in raw}
            return cls(**known | cls._converted(raw), raw=raw)
        except (KeyError, TypeError, ValueError, AttributeError):
            message = _("The server's answer is not understood. Is the URL that of an Acumark server?")
            raise ClientError(message) from None

    @classmethod
    def _converted(cls, raw: Mapping[str, Any]) -> dict[str, Any]:
        return {}


@dataclass(frozen=True, kw_only=True)
class Job(Answer):
    id: int
    kind: str
    state: str
    """`queued`, `running`, `done`, `failed` or `cancelled`."""
    step: str
    done: int
    total: int
    result: dict[str, Any] | None
    error: str


@dataclass(frozen=True, kw_only=True)
class Counts(Answer):
    targets: int
    images: int
    subjects: int


@dataclass(frozen=True, kw_only=True)
class Release(Answer):
    version: int
    checksum: str
    splits: dict[str, Counts]
    created: datetime

    @classmethod
    def _converted(cls, raw: Mapping[str, Any]) -> dict[str, Any]:
        splits = {name: Counts.of(counts) for name, counts in raw["splits"].items()}
        return {"splits": splits, "created": datetime.fromisoformat(raw["created"])}


@dataclass(frozen=True, kw_only=True)
class Skipping(Answer):
    skipped: list[Skip]

    @classmethod
    def _converted(cls, raw: Mapping[str, Any]) -> dict[str, Any]:
        skips = raw.get("skipped", [])
        return {"skipped": [Skip(skip["file"], skip["cause"], skip.get("row")) for skip in skips]}


@dataclass(frozen=True, kw_only=True)
class Imported(Skipping):
    """Counts of what is new."""

    images: int
    annotations: int
    predictions: int


@dataclass(frozen=True, kw_only=True)
class Figures(Answer):
    mean_error: float | None
    """In pixels, over the points that were predicted. `raw["mm"]` has millimetres."""
    missing: int
    nme: float | None
    pck: float | None
    auc: float | None
    failure_rate: float | None
    regions: dict[str, Any] | None = None
    """Where the scheme has any: `dice`, `iou`, `boundary`, `missing` and more."""


@dataclass(frozen=True, kw_only=True)
class Evaluation(Figures, Skipping):
    id: int
    name: str
    rank: int | None
    """None for a model that was trained on the scored subjects."""
    ap: float | None
    ar: float | None


@dataclass(frozen=True, kw_only=True)
class CaseEvaluation(Skipping):
    """In a project of prescriptions: means over the split's cases, of which a missing one scores 0."""

    name: str
    iou: float
    precision: float
    recall: float
    f1: float
    cases: int
    missing: int


@dataclass(frozen=True, kw_only=True)
class Leaderboard(Answer):
    version: int
    split: str
    experts: Figures | None
    """Each rater against the mean of the others."""
    results: list[Evaluation]
    """The best first."""

    @classmethod
    def _converted(cls, raw: Mapping[str, Any]) -> dict[str, Any]:
        experts = raw["experts"] and Figures.of(raw["experts"])
        return {"experts": experts, "results": list(map(Evaluation.of, raw["results"]))}


@dataclass(frozen=True)
class Pulled:
    """`files` is the sum of the next three; the manifest is not counted."""

    folder: Path
    format: str
    version: int | None
    files: int
    downloaded: int
    reused: int
    """Were here under another name, or had arrived before an interruption."""
    unchanged: int
    removed: int
    bytes: int
    """Received, the list of files included."""
