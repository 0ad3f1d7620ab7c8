"""What an export says about itself, beyond the dataset card. It is English, so that its bytes never vary."""

import json
from collections.abc import Iterable, Iterator

from acumark.exports.options import ExportOptions
from acumark.formats.model import Dataset, ImageFile

ORIGINS = "acumark-origins.json"


def notes(dataset: Dataset, options: ExportOptions, changed_pictures: bool) -> str:
    """Markdown. It is whole only once the dataset has been written, since writers note what they leave out."""
    lines = [f"Format and options: `{options.flags()}`."] if not options.is_plain else []
    if dataset.model:
        lines.append(
            "**Model-labelled.** These points are predictions. No expert has placed or checked them."
        )
    if options.fold:
        lines.append(f"Fold {options.fold} is `val` here, and the other folds are `train`.")
    if options.augment:
        lines.append("Augmented copies are in `train` alone. Counts above leave them out.")
    if dataset.mirror_order is None and options.augment and options.mirror:
        kind = "region" if dataset.scheme.region_mirror is None else "point"
        lines.append(f"No copy is mirrored, since a sided {kind} lacks its partner.")
    if changed_pictures:
        lines.append(f"Points are in pixels of the exported images. `{ORIGINS}` leads back to the originals.")
    lines += dataset.remarks
    if dataset.left_out:
        listed = (f"    {json.dumps(entry, ensure_ascii=False)}" for entry in left_out(dataset))
        lines += [f"Targets left out: {len(dataset.left_out)}.", "\n".join(listed)]
    return "\n## This export\n\n" + "\n\n".join(lines) + "\n" if lines else ""


def left_out(dataset: Dataset) -> list[dict[str, str]]:
    entries = sorted(dataset.left_out.items())
    return [{"image": image, "target": target, "cause": cause} for (image, target), cause in entries]


def origins(files: Iterable[ImageFile]) -> Iterator[str]:
    """For each cut, shrunk or augmented image: its original, and the matrix that takes a point back there."""
    separator = "{"
    for file in files:
        if file.picture and not file.picture.is_original:
            yield f"{separator}\n{json.dumps(file.path)}: {json.dumps(file.picture.origin())}"
            separator = ","
    yield "\n}\n"
