"""Every file of an export, one after another."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from django.utils.translation import gettext as _

from acumark import prose
from acumark.exports import notes, pictures, preparing
from acumark.formats.model import DataFile, Dataset, ImageFile
from acumark.formats.writers import writer
from datasets import cards
from datasets.exporting.maps import maps_of
from datasets.exporting.sources import Released, Selection
from projects import consent


def checked(selection: Selection, may_fetch: bool) -> Dataset:
    """Refuses at once what is certain to fail, so that no job is queued for it."""
    options = selection.options
    dataset = preparing.for_format(selection.dataset(), options)
    preparing.check_points(dataset.scheme, options.points)
    if options.augment and isinstance(selection, Released):
        preparing.check_copies(options, *selection.training_size())
    if (chosen := writer(options.format)).detects:
        from datasets.exporting.landmarks import Landmarks  # loads the locators

        detector = Landmarks(selection, dataset)
        dataset = replace(dataset, detector=detector if may_fetch or detector.is_at_hand() else None)
    chosen.check(dataset)
    return dataset


@dataclass
class Files:
    """Iterating gives each file's path and bytes. Afterwards the other fields say what was written."""

    selection: Selection
    dataset: Dataset
    images: list[ImageFile] = field(default_factory=list)

    def __iter__(self) -> Iterator[tuple[str, Iterable[bytes]]]:
        selection, options = self.selection, self.selection.options
        chosen, standing = writer(options.format), consent.Standing.of(selection.project)
        source = chosen.prepare(selection.refreshed(self.dataset))
        selection.progress.begin(_("Writing points"))
        maps = maps_of(selection)
        self.dataset = maps.added_to(preparing.prepared(source, options), bool(options.augment))
        for file in chosen.write(self.dataset):
            if isinstance(file, ImageFile):
                self.images.append(file)
            elif isinstance(file, DataFile):
                yield file.path, [file.data]
            else:
                yield file.path, map(str.encode, file.chunks)
        if changed := any(file.picture and not file.picture.is_original for file in self.images):
            yield notes.ORIGINS, map(str.encode, notes.origins(self.images))
        yield "README.md", [(self._card() + notes.notes(self.dataset, options, changed)).encode()]
        if options.images:
            made = pictures.render_all(
                (file.picture for file in self.images if file.picture), selection.original
            )
            tracked = selection.progress.track(made, _("Writing images"), len(self.images))
            yield from ((file.path, [data]) for file, data in zip(self.images, tracked, strict=True))
        if maps.kinds:
            listed = selection.progress.track(self.images, _("Writing maps"), len(self.images))
            yield from maps.files(listed, options.images)
        if release := selection.release:
            release.refresh_from_db(fields=["revoked"])
            release.check_not_revoked()
        else:
            standing.check(selection.project)

    def _card(self) -> str:
        if release := self.selection.release:
            return cards.markdown(release)
        lines = ["Work in progress: it is not frozen and not split, and has no dataset card."]
        lines += [f"Licence: {self.dataset.licence}"] if self.dataset.licence else []
        return prose.markdown(self.dataset.description, [prose.Section("", lines)])
