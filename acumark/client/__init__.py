"""A client for an Acumark server's API. It needs neither Django nor NumPy."""

from acumark.client.errors import ClientError, Denied, JobFailed, NotFound, Unreachable
from acumark.client.project import Client
from acumark.client.results import CaseEvaluation, Evaluation, Imported, Job, Leaderboard, Pulled, Release
from acumark.client.webhooks import BadSignature, Message, verify
from acumark.exports.options import ExportOptions

__all__ = [
    "BadSignature",
    "CaseEvaluation",
    "Client",
    "ClientError",
    "Denied",
    "Evaluation",
    "ExportOptions",
    "Imported",
    "Job",
    "JobFailed",
    "Leaderboard",
    "Message",
    "NotFound",
    "Pulled",
    "Release",
    "Unreachable",
    "verify",
]
