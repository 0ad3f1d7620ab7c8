"""Every choice that an export offers. The command, the page, the API and the client are built from this."""

import hashlib
import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from acumark.errors import Refusal
from acumark.i18n import gettext as _

SOURCES = ("release", "consensus", "annotations", "predictions")
AUGMENTATION = ("seed", "rotation", "scale", "shift", "random_crop", "colour", "noise", "mirror")
"""The options that matter only with `augment`."""

MAX_POINTS = 1000
MAX_TEXT_LENGTH = 100


def _option(kind: type, default: object, help: str, limits: tuple[float, float] | None = None) -> Any:
    return field(default=default, metadata={"kind": kind, "help": help, "limits": limits})


@dataclass(frozen=True)
class ExportOptions:
    """Checks itself when it is made. What depends on the project, such as a point's name, the server checks."""

    format: str = _option(str, "coco", "coco, yolo, indirect, csv or masks; for prescriptions, csv or jsonl.")
    source: str = _option(str, "release", "release, consensus, annotations or predictions.")
    version: int | None = _option(int, None, "Which release. Default: the newest.", (1, 10**6))
    model: str = _option(str, "", "Whose predictions. Default: the newest model's.")
    fold: int | None = _option(int, None, "Export this fold as val, and the other folds as train.", (1, 100))
    opaque: bool = _option(bool, False, "Hide the lab's names. Always so for model teams.")
    images: bool = _option(bool, True, "Write the image files too.")
    resize: int | None = _option(int, None, "Shrink images to this longest side, in pixels.", (32, 8192))
    crop: bool = _option(bool, False, "Give each target an image of its own, cut round its box.")
    points: tuple[str, ...] = _option(tuple, (), "Only these points. Default: all.")
    disc: float | None = _option(
        float, None, "In masks: each point as a disc of this radius, in px.", (1, 1000)
    )
    heatmap: float | None = _option(
        float, None, "In masks: each point as a Gaussian heat map of this sigma, in px.", (0.5, 1000)
    )
    augment: int = _option(int, 0, "Augmented copies to add of each training image.", (0, 20))
    seed: int = _option(int, 0, "Of the augmentation.", (0, 2**32 - 1))
    rotation: float = _option(float, 20.0, "Turn copies by up to this many degrees.", (0, 180))
    scale: float = _option(float, 0.15, "Zoom copies in or out by up to this share.", (0, 0.5))
    shift: float = _option(float, 0.05, "Move copies by up to this share of the frame.", (0, 0.5))
    random_crop: float = _option(float, 0.1, "Cut up to this share off a copy's width and height.", (0, 0.5))
    colour: float = _option(float, 0.2, "Vary brightness, contrast and colour by up to this share.", (0, 0.5))
    noise: float = _option(float, 0.02, "Add noise of up to this share of white.", (0, 0.2))
    mirror: bool = _option(bool, True, "Mirror half of the copies, if every sided point has its partner.")

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            if value is not None or option.default is not None:
                object.__setattr__(self, option.name, _checked(option.name, value, option.metadata))
        object.__setattr__(self, "format", self.format.lower())
        if self.source not in SOURCES:
            raise Refusal(_("The source must be one of: {names}.").format(names=", ".join(SOURCES)))
        if self.version is not None and self.source != "release":
            raise Refusal(_("Only a release has a version."))
        if self.fold is not None and self.source != "release":
            raise Refusal(_("Only a release has folds."))
        if self.model and self.source != "predictions":
            raise Refusal(_("Only predictions have a model."))
        if (self.disc or self.heatmap) and self.format != "masks":
            raise Refusal(_("Only the format “masks” draws points as discs or heat maps."))
        if self.augment and self.source != "release":
            raise Refusal(_("Only a release has a training split to augment."))

    @classmethod
    def from_dict(cls, given: Mapping[str, Any]) -> "ExportOptions":
        if unknown := sorted(given.keys() - {option.name for option in fields(cls)}):
            raise Refusal(_("An export has no option “{name}”.").format(name=unknown[0][:MAX_TEXT_LENGTH]))
        return cls(**given)

    def to_dict(self) -> dict[str, Any]:
        """As JSON for the API: the format, the source, and whatever else differs from its default and counts."""
        idle = () if self.augment else AUGMENTATION
        changed = {
            option.name: list(value) if isinstance(value, tuple) else value
            for option in fields(self)
            if (value := getattr(self, option.name)) != option.default and option.name not in idle
        }
        return {"format": self.format, "source": self.source} | changed

    def flags(self) -> str:
        """As on the command line, without those that choose the source and the names."""
        words = []
        for name, value in self._shaping().items():
            flag = name.replace("_", "-")
            text = shlex.quote(",".join(value) if isinstance(value, list) else str(value))
            words.append(
                f"--{flag}" if value is True else f"--no-{flag}" if value is False else f"--{flag} {text}"
            )
        return " ".join(words)

    @property
    def is_plain(self) -> bool:
        return self._shaping().keys() == {"format"}

    def _shaping(self) -> dict[str, Any]:
        apart = ("source", "version", "model", "opaque")
        return {name: value for name, value in self.to_dict().items() if name not in apart}

    @property
    def key(self) -> str:
        """The same for options that give the same files."""
        return hashlib.sha256(json.dumps(self.to_dict(), sort_keys=True).encode()).hexdigest()


def _checked(name: str, value: Any, about: Mapping[str, Any]) -> Any:
    kind = about["kind"]
    if kind is tuple:
        return _point_names(value)
    if limits := about["limits"]:
        is_number = isinstance(value, kind | int) and not isinstance(value, bool)
        if not is_number or not limits[0] <= value <= limits[1]:
            message = _("The option {name} must be a number from {low} to {high}.")
            raise Refusal(message.format(name=name, low=limits[0], high=limits[1]))
    elif not isinstance(value, kind) or (kind is str and not _is_name(value)):
        raise Refusal(_("The option {name} has a value of the wrong kind.").format(name=name))
    return kind(value)


def _point_names(value: Any) -> tuple[str, ...]:
    """Sorted, since an export keeps the scheme's order whichever was asked for."""
    if not isinstance(value, list | tuple) or len(value) > MAX_POINTS or not all(map(_is_name, value)):
        raise Refusal(_("The points must be a list of at most {limit} names.").format(limit=MAX_POINTS))
    return tuple(sorted(set(value)))


def _is_name(value: object) -> bool:
    return isinstance(value, str) and len(value) <= MAX_TEXT_LENGTH and "\0" not in value
