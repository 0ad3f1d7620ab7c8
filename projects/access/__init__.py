"""The one gate that decides what a user may do and see. Blinding lives here and nowhere else."""

from projects.access.rights import RIGHTS, Can, granted_by, scope_for
from projects.access.rows import may_download, may_prescribe
from projects.access.viewer import (
    Viewer,
    may_annotate,
    may_create_projects,
    projects_of,
    require_administrator,
    tokens_of,
)

__all__ = [
    "RIGHTS",
    "Can",
    "Viewer",
    "granted_by",
    "may_annotate",
    "may_create_projects",
    "may_download",
    "may_prescribe",
    "projects_of",
    "require_administrator",
    "scope_for",
    "tokens_of",
]
