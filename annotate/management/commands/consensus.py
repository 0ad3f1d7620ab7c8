from projects.management.base import AcumarkCommand, AsJson, ProjectSlug


class Command(AcumarkCommand):
    help = "Compute the ground truth afresh, from every rater of each target that has enough."

    def handle(self, project: ProjectSlug, as_json: AsJson = False) -> None:
        self.do(project, "consensus")
