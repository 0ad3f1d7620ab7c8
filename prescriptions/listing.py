"""Cases as pages and the API show them, with the acupoints that the gate lets through."""

from collections.abc import Iterable
from typing import Any

from prescriptions.models import COUNTING, Case, Majority, Prescription, unpacked
from prescriptions.vocabulary import Meanings
from projects.access import Viewer


def blind(case: Case, meanings: Meanings) -> dict[str, Any]:
    """For prescribing. The source stays out, since a book's page gives its prescription away."""
    symptoms = meanings(unpacked(case.symptoms))
    return {"id": case.pk, "name": case.name, "symptoms": symptoms, "disease": case.disease}


def described(viewer: Viewer, cases: Iterable[Case]) -> list[dict[str, Any]]:
    listed, meanings = list(cases), Meanings(viewer.project)
    majorities = viewer.visible(Majority).in_bulk([case.pk for case in listed])
    rows = []
    for case in listed:
        found = majorities.get(case.pk)
        state = (
            "waiting" if case.raters < viewer.project.raters else "unsettled" if case.unsettled else "settled"
        )
        rows.append(
            blind(case, meanings)
            | {"source": case.source, "raters": case.raters, "iou": case.iou, "state": state}
            | {"acupoints": found and unpacked(found.acupoints), "tied": found and unpacked(found.tied)}
            | {"decided": bool(found and found.decided)}
        )
    return rows


def in_full(viewer: Viewer, case: Case) -> dict[str, Any]:
    """`basis` is of the prescriptions that are listed, so that a decision answers to what was seen."""
    given = list(
        viewer.visible(Prescription).filter(COUNTING, case=case).select_related("rater").order_by("pk")
    )
    return described(viewer, [case])[0] | {
        "prescriptions": [
            {"rater": each.rater.name, "acupoints": unpacked(each.acupoints)} for each in given
        ],
        "basis": given[-1].pk if given else 0,
    }
