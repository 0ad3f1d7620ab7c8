"""Where to draw one image over another so that they match."""

from typing import Any

from acumark import similarity
from acumark.similarity import edits
from datasets.duplicates.search import load_thumbnails
from datasets.models import Fingerprint
from projects.models import Image


def overlay(under: Image, over: Image) -> dict[str, Any]:
    """An SVG transform for `over`, once it is stretched to the size of `under`, and how alike they are."""
    thumbnails = dict(
        zip(*load_thumbnails(Fingerprint.objects.filter(pk__in=[under.pk, over.pk])), strict=True)
    )
    match = edits.match(thumbnails[under.pk], thumbnails[over.pk])
    left, top, width, height = edits.frame(match)
    scale = f"{width:.5f} 0 0 {height:.5f}"
    return {
        "transform": f"matrix({scale} {left * under.width:.2f} {top * under.height:.2f})",
        "mirrored": match.mirrored,
        "score": match.score,
        "ssim": float(similarity.ssim(thumbnails[under.pk], thumbnails[over.pk])),
    }
