"""The step of an import that gives images their subjects and attributes."""

from collections import defaultdict
from collections.abc import Iterable

from django.db import transaction
from django.utils.translation import gettext as _

from acumark.errors import Refusal, Skip
from acumark.formats.model import ImageFacts, Reading
from datasets.importing.files import File
from datasets.importing.finder import ImageFinder
from projects.actions.images import subjects_for
from projects.bulk import batches, update_rows
from projects.models import Image, Project


def import_subjects(
    project: Project, readings: Iterable[tuple[File, Reading]], finder: ImageFinder, skips: list[Skip]
) -> None:
    """A later import corrects a subject. Within one import, an image cannot have two."""
    codes: dict[int, str] = {}
    attributes: dict[int, dict[str, str]] = defaultdict(dict)
    for file, reading in readings:
        rows_with_points = {record.rows[0] for record in reading.records if record.rows}
        for facts in reading.facts:
            try:
                pk = finder.find(facts.image, file)
            except Refusal as refusal:
                if facts.row not in rows_with_points:  # those are reported with their points
                    skips.append(Skip(reading.file, str(refusal), facts.row))
                continue
            if facts.subject and codes.setdefault(pk, facts.subject).casefold() != facts.subject.casefold():
                skips.append(Skip(reading.file, _two_subjects(facts, codes[pk]), facts.row))
            attributes[pk] |= facts.attributes

    subjects = subjects_for(project, codes.values())
    for ids in batches(attributes):
        with transaction.atomic():
            images = list(Image.objects.filter(pk__in=ids).only("subject", "attributes"))
            for image in images:
                image.attributes |= attributes[image.pk]
                if image.pk in codes:
                    image.subject = subjects[codes[image.pk].casefold()]
            update_rows(images, ["subject", "attributes"])


def _two_subjects(facts: ImageFacts, earlier: str) -> str:
    message = _(
        "“{name}”, or a file with the same bytes, has the subject “{earlier}” already, not “{subject}”."
    )
    return message.format(name=facts.image, earlier=earlier, subject=facts.subject)
