from projects.actions.members import invite
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project
from projects.models import Role
from projects.serving.addresses import link


class Command(AcumarkCommand):
    help = "Make a link that lets one person join a project within a week."

    def handle(self, project: ProjectSlug, role: Role = Role.EXPERT, as_json: AsJson = False) -> None:
        url = link(invite(find_project(project), role))
        self.finish({"url": url}, url)
