from django.apps import AppConfig
from django.utils.translation import gettext

from acumark import i18n


class ProjectsConfig(AppConfig):
    name = "projects"

    def ready(self) -> None:
        from projects.audit import boundary  # it needs the models

        i18n.install(gettext)
        boundary.listen()
