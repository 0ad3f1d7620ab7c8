from projects.models.accounts import Invitation, Membership, Role, Scope, Token, Unblinding, User
from projects.models.audit import AuditEntry
from projects.models.companions import Companion
from projects.models.images import CopyGroup, Image, ImageName, Subject, Target
from projects.models.jobs import Checkpoint, Chunk, Job, Worker
from projects.models.projects import Project, SchemeVersion
from projects.models.security import Failure, PasswordReset
from projects.models.slices import Slice
from projects.models.stamps import Stamp
from projects.models.twins import Twin
from projects.models.webhooks import Delivery, Event, Webhook
from projects.models.withdrawals import BarredFile, HiddenImage, Withdrawal

__all__ = [
    "AuditEntry",
    "BarredFile",
    "Checkpoint",
    "Chunk",
    "Companion",
    "CopyGroup",
    "Delivery",
    "Event",
    "Failure",
    "HiddenImage",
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
    "Slice",
    "Stamp",
    "Subject",
    "Target",
    "Token",
    "Twin",
    "Unblinding",
    "User",
    "Webhook",
    "Withdrawal",
    "Worker",
]
