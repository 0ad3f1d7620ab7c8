from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.utils.translation import gettext

from acumark import i18n
from projects.jobs import turns


class ProjectsConfig(AppConfig):
    name = "projects"

    def ready(self) -> None:
        from projects.audit import boundary  # it needs the models

        i18n.install(gettext)
        connection_created.connect(turns.install)
        boundary.listen()
