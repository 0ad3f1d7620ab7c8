"""The metainfo file that tells mmpose a dataset's points. It is run as Python, so it holds literals alone."""

from collections.abc import Iterator

from acumark.formats.model import Dataset, TextFile

FILE = "mmpose_metainfo.py"

# Okabe and Ito's colours, which colour-blind people can tell apart.
LEFT, RIGHT, MIDDLE = [0, 114, 178], [230, 159, 0], [0, 158, 115]


def metainfo(dataset: Dataset) -> TextFile:
    return TextFile(FILE, (line + "\n" for line in _lines(dataset)))


def _lines(dataset: Dataset) -> Iterator[str]:
    scheme = dataset.scheme
    lefts, rights = dict(scheme.all_pairs), {right: left for left, right in scheme.all_pairs}
    if dataset.model:
        yield "# Model-labelled: the points of this dataset are predictions."
    if dataset.parted or scheme.mirror_order is None:
        yield "# A sided point lacks its partner. Leave RandomFlip and flip_test out of the configuration."
    yield "dataset_info = {"
    yield f"    'dataset_name': {_text(scheme.name)},"
    yield "    'paper_info': {},"
    yield "    'keypoint_info': {"
    for number, name in enumerate(scheme.names):
        colour = LEFT if name in lefts else RIGHT if name in rights else MIDDLE
        swap = _text(lefts.get(name) or rights.get(name, ""))
        yield f"        {number}: {{'id': {number}, 'name': {_text(name)}, 'swap': {swap}, 'color': {colour}}},"
    yield "    },"
    yield "    'skeleton_info': {"
    for number, (start, end) in enumerate(scheme.lines):
        yield f"        {number}: {{'id': {number}, 'link': ({_text(start)}, {_text(end)}), 'color': {MIDDLE}}},"
    yield "    },"
    yield f"    'joint_weights': {[1.0] * len(scheme.names)},"
    yield f"    'sigmas': {[float(sigma) for sigma in dataset.sigmas]},"
    yield "}"


def _text(name: str) -> str:
    """mmengine fills in `{{ ... }}` from the environment before it runs a file, even inside a string."""
    return ascii(name).replace("{", r"\x7b")
