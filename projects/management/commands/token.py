from django.urls import reverse

from projects.actions.members import create_project_token
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project
from projects.models import Role


class Command(AcumarkCommand):
    help = "Make an API token with a role in one project. It is shown once."

    def handle(self, project: ProjectSlug, role: Role = Role.MODEL_TEAM, as_json: AsJson = False) -> None:
        token = create_project_token(find_project(project), role)
        self.finish({"token": token, "path": reverse("api-project", args=[project])}, token)
