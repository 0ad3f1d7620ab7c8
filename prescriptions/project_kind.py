from django.utils.translation import gettext_lazy as _

from projects.access import Can
from projects.models import Project
from projects.project_kinds import PROJECT_KINDS, ProjectKind


def _named(what: str, names: str) -> set[str]:
    return {f"{what} {name}" for name in names.split()}


COMMANDS = ("agreement", "raters", "release", "card", "train", "compare", "evaluate")
STAND_INS = {
    "route project": "views.cases.entrance",
    "route agreement": "views.reports.agreement",
    "route releases": "views.reports.releases",
    "route exports": "views.reports.exports",
    "route settings": "views.reports.settings",
    "route api-imports POST": "api.stand_ins.start_import",
    "route api-raters GET": "api.stand_ins.list_raters",
    "route api-rater PATCH": "api.stand_ins.change_rater",
    "route api-releases POST": "api.stand_ins.start_release",
    "route api-release GET": "api.stand_ins.release",
    "route api-exports POST": "api.stand_ins.start_export",
    "route api-evaluations POST": "api.stand_ins.start_evaluation",
    "job import": "importing.import_files",
    "job preview": "importing.preview_files",
    "job agreement": "consensus.measure_agreement",
    "job consensus": "consensus.compute_consensus",
    "job release": "releases.make_release",
    "job dry-release": "releases.try_release",
    "job export": "exporting.export",
    "job evaluate": "evaluating.evaluate",
    **{f"command {name}": f"management.stand_ins.{name}" for name in COMMANDS},
}

PROJECT_KINDS[Project.Kind.PRESCRIPTIONS] = ProjectKind(
    raters=1,  # a case from a book comes with one prescription
    form="prescriptions.forms.NewProjectForm",
    sections=[
        ("cases", _("Cases"), "clipboard-list", Can.REVIEW),
        ("prescribe", _("Prescribe"), "pencil-line", Can.ANNOTATE),
        ("symptoms", _("Symptoms"), "tags", Can.REVIEW),
        "agreement",
        ("case-models", _("Models"), "network", Can.REVIEW),
        ("suggest", _("Suggestions"), "wand-sparkles", Can.REVIEW),
        *("releases", "team", "jobs", "audit", "settings"),
    ],
    shared={
        *_named("route", "team audit jobs job-status job-change job-skipped"),
        *_named("route", "api-project api-audit api-audit-csv api-jobs api-job api-job-cancel api-job-retry"),
        *_named("route", "api-members api-member api-invitations api-tokens api-token api-unblind"),
        *_named("route", "api-uploads api-upload api-releases api-export-file api-export-spans"),
        *("route api-agreement POST", "route api-consensus POST"),
        *_named("command", "create invite import consensus export token webhook jobs audit"),
    },
    own={
        *_named("route", "cases new-case case prescribe symptoms case-models suggest"),
        *_named(
            "route", "api-cases api-next-case api-one-case api-prescription api-case-decision api-symptoms"
        ),
        *_named("route", "api-case-models api-cross-validation api-suggestions api-case-scheme"),
        *_named("command", "suggest symptoms"),
        *_named("job", "fit validate"),
    },
    stand_ins={name: f"prescriptions.{path}" for name, path in STAND_INS.items()},
)
