"""Finding copies and look-alikes, and setting them aside."""

from typing import Any

from datasets.duplicates.review import report
from projects.jobs.progress import Progress
from projects.models import Project


def find_copies(project: Project, progress: Progress) -> dict[str, Any]:
    compare_new_images(project, progress)
    return report(project)


def compare_new_images(project: Project, progress: Progress) -> None:
    from datasets.duplicates import search  # OpenCV is slow to load, and pages do not need it

    search.run(project, progress)
