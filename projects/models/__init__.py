from projects.models.accounts import Invitation, Membership, Role, Token, Unblinding, User
from projects.models.images import CopyGroup, Image, ImageName, Subject, Target
from projects.models.jobs import Job
from projects.models.projects import Project, SchemeVersion

__all__ = [
    "CopyGroup",
    "Image",
    "ImageName",
    "Invitation",
    "Job",
    "Membership",
    "Project",
    "Role",
    "SchemeVersion",
    "Subject",
    "Target",
    "Token",
    "Unblinding",
    "User",
]
