from projects.models.accounts import Invitation, Membership, Role, Scope, Token, Unblinding, User
from projects.models.images import CopyGroup, Image, ImageName, Subject, Target
from projects.models.jobs import Job
from projects.models.projects import Project, SchemeVersion
from projects.models.security import Failure, PasswordReset
from projects.models.webhooks import Delivery, Event, Webhook

__all__ = [
    "CopyGroup",
    "Delivery",
    "Event",
    "Failure",
    "Image",
    "ImageName",
    "Invitation",
    "Job",
    "Membership",
    "PasswordReset",
    "Project",
    "Role",
    "SchemeVersion",
    "Scope",
    "Subject",
    "Target",
    "Token",
    "Unblinding",
    "User",
    "Webhook",
]
