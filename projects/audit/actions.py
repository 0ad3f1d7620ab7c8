"""Every action that the log knows, by its kind."""

from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy


class Kind(models.TextChoices):
    VIEW = "view", _("Views")
    EXPORT = "export", _("Exports and backups")
    CONSENT = "consent", _("Consent and withdrawal")
    CHANGE = "change", _("Changes")
    REVIEW = "review", _("Reviews and unblinding")
    ACCESS = "access", _("Log-ins, roles and tokens")
    SUBMIT = "submit", pgettext_lazy("kind of entry", "Annotations")
    TASK = "task", _("Open and skipped tasks")


FROM_OWN_ROWS = (Kind.SUBMIT, Kind.TASK)
"""Experts' work costs no entries: these are read from the annotations and the tasks."""


class Via(models.TextChoices):
    BROWSER = "browser", _("browser")
    TOKEN = "token", _("token")
    COMMAND = "command", _("command line")
    WORKER = "worker", _("worker")


BY_KIND: dict[Kind, dict[str, Any]] = {
    Kind.VIEW: {
        "view.images": _("Browsed the images"),
        "view.pictures": _("Loaded pictures"),
        "view.picture": _("Loaded a large picture"),
        "view.image": _("Viewed an image"),
        "view.points": _("Viewed raters' points"),
        "view.subjects": _("Browsed the subjects"),
        "view.subject": _("Viewed a subject"),
        "view.audit": _("Read the audit log"),
        "view": _("Viewed"),
    },
    Kind.EXPORT: {
        "export.start": _("Asked for an export"),
        "export.end": _("An export ended"),
        "download": _("Downloaded an export"),
        "download.report": _("Downloaded a report"),
        "download.locator": _("Downloaded a locator"),
        "download.audit": _("Exported the audit log"),
        "backup": _("Began a backup"),
    },
    Kind.CONSENT: {
        "consent": _("Recorded consent"),
        "withdraw": _("Withdrew a subject"),
        "withdraw.image": _("An image was withdrawn"),
        "withdraw.end": _("A subject's data was erased"),
        "release.revoke": _("A release was revoked"),
    },
    Kind.CHANGE: {
        "project": _("Created the project"),
        "settings": _("Changed settings"),
        "scheme": _("Saved a scheme"),
        "images.exclude": _("Excluded images"),
        "images.include": _("Brought images back"),
        "images.screen": _("Decided on images with burned-in text"),
        "images.twins": _("Paired a stickered photo"),
        "images.twins.part": _("Parted sticker twins"),
        "images.twins.approve": _("Approved points carried to a clean twin"),
        "images.subject": _("Set the subject of images"),
        "images.scale": _("Set the scale of images"),
        "images.targets": _("Changed an image's targets"),
        "rater": _("Changed a rater"),
        "gold": _("Chose images for practice"),
        "case": _("Entered a case"),
        "case.remove": _("Removed a case"),
        "prescribe": _("Prescribed for a case"),
        "symptoms.merge": _("Merged symptoms"),
        "symptoms.unmerge": _("Separated symptoms"),
        "release": _("Made a release"),
        "job.start": _("Started a job"),
        "job.end": _("A job ended"),
        "command": _("Ran a command"),
        "change": _("Changed"),
    },
    Kind.REVIEW: {
        "unblind": _("Unblinded"),
        "decide": _("Decided points"),
        "decide.case": _("Decided a prescription"),
        "send-back": _("Sent points back"),
    },
    Kind.ACCESS: {
        "login": _("Logged in"),
        "login.failed": _("Failed to log in"),
        "logout": _("Logged out"),
        "secret.wrong": _("Used a wrong token or link"),
        "denied": _("Was refused access"),
        "account": _("Changed an account"),
        "invite": _("Made an invitation"),
        "invite.withdraw": _("Withdrew an invitation"),
        "invite.accept": _("Accepted an invitation"),
        "member": _("Set a member's role"),
        "member.remove": _("Removed a member"),
        "token": _("Made a token"),
        "token.revoke": _("Revoked a token"),
        "webhook": _("Added a webhook"),
        "webhook.remove": _("Removed a webhook"),
    },
    Kind.SUBMIT: {"annotation": _("Annotated")},
    Kind.TASK: {"task.open": _("Was handed an image"), "task.skipped": _("Skipped an image")},
}
KINDS = {action: kind for kind, actions in BY_KIND.items() for action in actions}
LABELS = {action: label for actions in BY_KIND.values() for action, label in actions.items()}
