from typing import Annotated

from django.conf import settings
from django.utils.translation import gettext as _
from typer import Option

from acumark.errors import Refusal
from datasets.demo import ensure_demo
from projects.management.base import AcumarkCommand
from projects.serving.server import Server


class Command(AcumarkCommand):
    help = "Serve a demo project with drawn pictures and simulated raters, to this machine alone."

    def handle(self, port: Annotated[int, Option(min=1, max=65535)] = 8000) -> None:
        if not settings.DEMO:
            raise Refusal(_("Start the demo with `acumark demo`, which gives it a home of its own."))
        server = Server(port=port)
        server.check()
        ensure_demo()
        server.run()
