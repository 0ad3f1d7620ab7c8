"""The step of an import that gives images their subjects, attributes and scales."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from acumark.errors import Refusal, Skip
from acumark.formats import folders
from acumark.formats.fields import MAX_NAME_LENGTH
from acumark.formats.model import ImageFacts, Reading
from acumark.formats.patterns import Pattern
from datasets.importing import finder
from datasets.importing.consent import import_consent
from datasets.importing.ledger import Ledger
from datasets.importing.options import FROM_FOLDERS
from projects import consent
from projects.actions.images import subjects_for
from projects.bulk import batches, update_rows
from projects.models import Project
from projects.models.projects import validate_scale


@dataclass
class Facts:
    subject: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    mm_per_px: tuple[float, float] | None = None


class SubjectImport:
    """A later import corrects a subject. Within one import, a table goes before the file names."""

    def __init__(self, project: Project, ledger: Ledger, skips: list[Skip], dry_run: bool) -> None:
        self.project, self.ledger, self.skips, self.dry_run = project, ledger, skips, dry_run
        self.codes: set[str] = set()
        """The subjects that this import names, folded."""
        self.consents = 0
        self._told: dict[str, Facts] = {}

    def run(self, readings: Sequence[Reading], found: Iterable[finder.Matches], pattern: str) -> None:
        for reading, matches in zip(readings, found, strict=True):
            self._collect(reading, matches)
        if pattern:
            self._store(self._from_names(pattern))
        self._store(self._told.items())
        self.consents = import_consent(self.project, readings, self.codes, self.skips, self.dry_run)

    def _collect(self, reading: Reading, matches: finder.Matches) -> None:
        with_points = {record.image for record in reading.records}
        for facts in reading.facts:
            if not isinstance(match := matches[facts.image], Refusal):
                hashes = [match.image.sha256]
                if match.is_doubtful and self._would_change(match.image.sha256, facts.subject):
                    cause = _("“{other}” lies in another folder than “{name}”, so its subject was kept.")
                    cause = cause.format(other=match.image.name, name=facts.image)
                    self.skips.append(Skip(reading.file, cause, facts.row))
                    continue
            elif (
                not (hashes := finder.frames_of(self.ledger, facts.image)) and facts.image not in with_points
            ):
                self.skips.append(Skip(reading.file, str(match), facts.row))  # else reported with its points
            if facts.subject or facts.attributes or facts.mm_per_px:
                for sha256 in hashes:
                    self._add(self._told.setdefault(sha256, Facts()), facts, reading.file)

    def _would_change(self, sha256: str, subject: str) -> bool:
        stored = self.project.images.filter(sha256=sha256).values_list("subject__code", flat=True).first()
        return bool(subject and stored) and str(stored).casefold() != subject.casefold()

    def _add(self, known: Facts, facts: ImageFacts, file: str) -> None:
        known.subject = known.subject or facts.subject
        if facts.subject and known.subject.casefold() != facts.subject.casefold():
            message = _(
                "“{name}”, or a file with the same bytes, has the subject “{earlier}” already, not “{subject}”."
            )
            cause = message.format(name=facts.image, earlier=known.subject, subject=facts.subject)
            self.skips.append(Skip(file, cause, facts.row))
        known.attributes |= facts.attributes
        try:
            for value in facts.mm_per_px or ():
                validate_scale(value)
            known.mm_per_px = known.mm_per_px or facts.mm_per_px
        except ValidationError as error:
            self.skips.append(Skip(file, error.messages[0], facts.row))

    def _from_names(self, pattern: str) -> Iterator[tuple[str, Facts]]:
        match = _folder if pattern == FROM_FOLDERS else Pattern(pattern).match
        first_miss, misses = "", 0
        collections = self.ledger.roots_with_subfolders()
        for sha256, names in groupby(self.ledger.fresh(), itemgetter(0)):
            facts, told = Facts(), self._told.get(sha256, Facts())
            for _sha256, name, video, root in names:
                values = match(video or name)
                # An imported folder that holds its photos directly may be one subject's.
                if not values.get("subject") and root not in collections and not folders.is_general(root):
                    values = match(f"{root}/{video or name}")
                if 0 < len(subject := values.pop("subject", "")) <= MAX_NAME_LENGTH:
                    self._add(facts, ImageFacts(name, "" if told.subject else subject, values), name)
            if facts.subject or facts.attributes:
                yield sha256, facts
            if not facts.subject and not told.subject:
                first_miss, misses = min(first_miss or name, name), misses + 1
        if misses:
            cause = _(
                "No subject was found in the path. Images like this: {count}. They were imported without."
            )
            self.skips.append(Skip(first_miss, cause.format(count=misses)))

    def _store(self, found: Iterable[tuple[str, Facts]]) -> None:
        for batch in map(dict, batches(found)):
            self._keep_refusals(batch)
            codes = [facts.subject for facts in batch.values() if facts.subject]
            self.codes.update(map(str.casefold, codes))
            if not self.dry_run:
                self._update(batch, codes)

    def _keep_refusals(self, batch: dict[str, Facts]) -> None:
        """Under another code, the images of someone who said no would be released."""
        theirs = self.project.images.filter(sha256__in=batch, subject__consent=consent.State.REFUSED)
        for sha256, name, code in theirs.values_list("sha256", "name", "subject__code"):
            if batch[sha256].subject.casefold() not in ("", code.casefold()):
                cause = _(
                    "It stays with “{code}”, who is on record as not consenting. "
                    "An import cannot give it another subject: use the image's page."
                )
                self.skips.append(Skip(name, cause.format(code=code)))
                batch[sha256].subject = ""

    @transaction.atomic
    def _update(self, batch: dict[str, Facts], codes: list[str]) -> None:
        subjects = subjects_for(self.project, codes)
        images = list(self.project.images.filter(sha256__in=batch))
        earlier = {image.pk: image.subject_id for image in images}
        for image in images:
            facts = batch[image.sha256]
            image.attributes |= facts.attributes
            if facts.subject:
                image.subject = subjects[facts.subject.casefold()]
            # A scale that was measured here, or that is the project's own, stays as it is.
            if facts.mm_per_px and not image.mm_per_px_x and facts.mm_per_px != image.mm_per_px:
                image.mm_per_px_x, image.mm_per_px_y = facts.mm_per_px
        update_rows(images, ["subject", "attributes", "mm_per_px_x", "mm_per_px_y"])
        moved = [image for image in images if image.subject_id != earlier[image.pk]]
        consent.note_new_images(self.project, [image.subject for image in moved])


def _folder(name: str) -> dict[str, str]:
    return {"subject": name.rpartition("/")[0].rpartition("/")[2]}
