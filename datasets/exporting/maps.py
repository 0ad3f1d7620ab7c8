"""The depth and thermal maps of what is exported: a release's as they were frozen, and otherwise the current ones."""

from functools import lru_cache

from acumark.exports.maps import Layers, Maps
from datasets.exporting.sources import Selection
from datasets.models import ReleaseItem
from projects import companions
from projects.models import Companion


def maps_of(selection: Selection) -> Maps:
    project, release = selection.project, selection.release
    held = Companion.objects.filter(image__project=project)
    kinds = [kind for kind in companions.RELEASED if held.filter(kind=kind).exists()]
    if release:
        kinds = [kind for kind in kinds if release.items.filter(layers__has_key=kind).exists()]

    @lru_cache(maxsize=1)
    def layers(sha256: str) -> Layers:
        image = project.images.filter(sha256=sha256).values_list("pk", flat=True).first() or 0
        if release:
            # By the image alone, or the database would go through the release.
            frozen = dict(ReleaseItem.objects.filter(image=image).values_list("release", "layers")).get(
                release.pk
            )
        else:
            frozen = companions.frozen([image]).get(image)
        return companions.thawed(project.pk, frozen)

    return Maps(kinds, layers)
