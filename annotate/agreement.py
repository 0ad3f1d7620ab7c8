from typing import Any

from django.utils.translation import gettext as _

from acumark import agreement
from annotate import ratings
from annotate.models import Report
from projects.jobs.progress import Progress
from projects.models import Project


def measure_agreement(project: Project, progress: Progress) -> dict[str, Any]:
    progress.begin(_("Reading annotations"))
    loaded = ratings.load(project)
    progress.begin(_("Measuring distances"))
    report = agreement.report(loaded.ratings, loaded.scheme.names, loaded.rater_names, loaded.mm_per_px)
    Report.objects.update_or_create(project=project, defaults={"content": report})
    return report
