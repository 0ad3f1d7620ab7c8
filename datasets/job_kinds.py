from django.utils.translation import gettext_lazy as _

from projects.jobs.kinds import KINDS, SWEEPS, Kind

SWEEPS.append("datasets.uploads.sweep")
SWEEPS.append("datasets.importing.maps.waiting.sweep")

HELD_TWINS = (("held_twins", _("Left out as stickered, with no clean twin ready: {held_twins}.")),)

KINDS["import"] = Kind(
    _("Import"),
    "datasets.importing.run.import_files",
    _(
        "New images: {images}. Annotations: {annotations}. Revised: {revised}. "
        "Predictions: {predictions}. Skipped: {skipped}."
    ),
    "images",
    then="dedup",
    notes=(
        ("twins", _("Stickered photos paired with a clean twin: {twins}.")),
        ("held", _("Held back for burned-in text until a manager has looked: {held}.")),
        (
            "undeclared",
            _("Ultrasound and screen captures that may show text, and are not held back: {undeclared}."),
        ),
    ),
    check_retry="datasets.uploads.check_still_there",
)
KINDS["preview"] = Kind(
    _("Import preview"),
    "datasets.importing.run.preview_files",
    _("Image files: {files}. Annotations to add: {annotations}. Predictions to add: {predictions}."),
    "images",
    check_retry="datasets.uploads.check_still_there",
)
KINDS["dedup"] = Kind(
    _("Find copies"),
    "datasets.duplicates.find_copies",
    _("Groups: {groups}. Copies: {copies}. Look-alikes: {look_alikes}."),
    "duplicates",
    then="refresh",
)
KINDS["release"] = Kind(
    _("Make a release"),
    "datasets.releases.make_release",
    _(
        "Release {version}. Train / val / test: {train} / {val} / {test}. Images with no subject: {without_subject}. "
        "Left out as unsettled: {unsettled}. Left out for linking two splits: {linking}. "
        "Left out for lack of consent: {no_consent}."
    ),
    "releases",
    notes=HELD_TWINS,
)
KINDS["dry-release"] = Kind(
    _("Try a release"),
    "datasets.releases.try_release",
    _(
        "Nothing was frozen. Train / val / test would be {train} / {val} / {test}. "
        "Images with no subject: {without_subject}. Unreviewed, yet included: {unreviewed}. "
        "Left out as unsettled: {unsettled}. Left out for linking two splits: {linking}. "
        "Left out for lack of consent: {no_consent}."
    ),
    "releases",
    notes=HELD_TWINS,
)
KINDS["withdraw"] = Kind(
    _("Erase a subject"),
    "datasets.withdrawing.run.erase",
    _(
        "Images erased: {images}. Annotations: {annotations}. Locators: {locators}. Releases revoked: {releases}."
    ),
    "subjects",
    cancellable=False,
)
KINDS["evaluate"] = Kind(
    _("Evaluation"),
    "datasets.evaluating.run.evaluate",
    "{headline}",
    "releases",
    check_retry="datasets.uploads.check_still_there",
)
KINDS["compare"] = Kind(
    _("Compare locators"),
    "datasets.evaluating.comparing.compare",
    _("Release {version}. Locators scored: {results}. Skipped: {skipped}."),
    "releases",
)
KINDS["export"] = Kind(
    _("Export"),
    "datasets.exporting.run.export",
    _("Wrote {name}. Images: {images}. Targets left out: {left_out_count}."),
    "exports",
)
