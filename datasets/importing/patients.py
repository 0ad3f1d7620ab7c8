"""The step of an import that keeps one patient's slices under one subject, and so in one split."""

from collections import defaultdict

from django.db import transaction

from projects import consent
from projects.actions.images import subjects_for
from projects.bulk import batches
from projects.models import HiddenImage, Project, Slice, Subject

PREFIX = "patient-"


def gather_patients(project: Project) -> set[str]:
    """Slices that no table or path has given a subject join the patient's others, or else get a pseudonym.

    It gives the pseudonyms that came into use.
    """
    codes: dict[str, set[str | None]] = defaultdict(set)
    slices = Slice.objects.filter(image__project=project).exclude(pk__in=HiddenImage.objects.values("pk"))
    for patient, code in slices.values_list("patient", "image__subject__code").distinct():
        codes[patient].add(code)
    wanted = {}
    for patient, found in codes.items():
        named = [code for code in found if code and code != PREFIX + patient]
        # Several subjects under one id: an anonymiser gave it to everyone, and it says nothing.
        code = named[0] if len(named) == 1 else PREFIX + patient
        if found & ({None, PREFIX + patient} - {code}):
            wanted[patient] = code
    for batch in batches(wanted.items(), 100):
        _move(project, dict(batch))
    return {code for patient, code in wanted.items() if code not in codes[patient]}


@transaction.atomic
def _move(project: Project, wanted: dict[str, str]) -> None:
    subjects = subjects_for(project, wanted.values())
    for patient, code in wanted.items():
        subject, theirs = subjects[code.casefold()], project.images.filter(slice__patient=patient)
        theirs.filter(subject=None).update(subject=subject)
        # What is on record under a pseudonym, a refusal above all, must not be left behind.
        stand_in = subjects.get(PREFIX + patient)
        if stand_in and stand_in != subject and stand_in.consent == Subject.Consent.UNKNOWN:
            theirs.filter(subject=stand_in).update(subject=subject)
    consent.note_new_images(project, [subjects[code.casefold()] for code in wanted.values()])
