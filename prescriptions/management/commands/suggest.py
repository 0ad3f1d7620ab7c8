from typing import Annotated

from django.utils.translation import gettext as _
from typer import Argument, Option

from annotate.management.tables import aligned
from prescriptions import suggesting
from prescriptions.models import Fitted
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project
from projects.templatetags.ui import figure, percent


class Command(AcumarkCommand):
    help = "Print a trained model's acupoints for some symptoms. It is for research, and is not treatment advice."

    def handle(
        self,
        project: ProjectSlug,
        symptoms: Annotated[
            list[str], Argument(help="One each, or with commas between.", show_default=False)
        ],
        model: Annotated[str, Option(help="Default: the one that was trained last.")] = "",
        as_json: AsJson = False,
    ) -> None:
        found = find_project(project)
        result = suggesting.suggest(found, Fitted.objects.filter(project=found), symptoms, model)
        points = ([each["code"], each["label"], figure(each["score"])] for each in result["acupoints"])
        lines = [result["notice"], "", *aligned([result["model"], "", _("Score")], *points)]
        if result["unknown"]:
            lines.append(_("The model does not know: {names}.").format(names=", ".join(result["unknown"])))
        if nearest := [
            [one["case"], percent(one["iou"]), " ".join(one["acupoints"])] for one in result["nearest"]
        ]:
            lines += ["", *aligned([_("Nearest cases"), "IoU", ""], *nearest)]
        self.finish(result, *lines)
