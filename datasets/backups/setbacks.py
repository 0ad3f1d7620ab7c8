"""What was decided in a home after its backup was made, and must not be undone in silence by a restore."""

from collections.abc import Iterator
from datetime import datetime
from uuid import UUID

from django.apps.registry import Apps
from django.db.models import Q
from django.utils.translation import gettext as _

from acumark.errors import Skip
from projects import consent
from projects.models import Project, User

TAKING_ACCESS = Q(action__in=["token.revoke", "member.remove"]) | Q(action="account", details__change="off")
REFUSAL = {"consent": consent.State.REFUSED.value, "consent_date": None, "consent_note": ""}


class Setbacks:
    """A project is known again by its salt, and a subject by their code: ids may have been given out anew."""

    def __init__(self, apps: Apps, since: datetime) -> None:
        """Reads the home that is about to be replaced."""
        log = apps.get_model("projects.AuditEntry")._base_manager.filter(time__gte=since)
        refusing = apps.get_model("projects.Subject")._base_manager.filter(
            consent=consent.State.REFUSED, pk__in=log.filter(action="consent").values("subject")
        )
        withdrawals = apps.get_model("projects.Withdrawal")._base_manager
        self.refused: set[tuple[UUID, str]] = set(refusing.values_list("project__salt", "code"))
        self.withdrawn: set[tuple[UUID, str]] = set(withdrawals.values_list("project__salt", "digest"))
        names = log.filter(TAKING_ACCESS).values_list("details", flat=True)
        accounts = apps.get_model("projects.User")._base_manager
        self.accounts = set(
            accounts.filter(username__in={each["account"] for each in names}).values_list(
                "username", "date_joined"
            )
        )

    def mend(self) -> Iterator[Skip]:
        """In the restored home. It erases nobody, since the restore may be meant to undo a mistake."""
        for project in Project.objects.filter(
            salt__in={salt for salt, _key in self.refused | self.withdrawn}
        ):
            yield from self._mend_consent(project)
        cause = _(
            "This account was switched off, or lost a role or a token, after the backup. "
            "That is undone, so do it again."
        )
        restored = self.accounts.intersection(User.objects.values_list("username", "date_joined"))
        yield from (Skip(name, cause) for name, _joined in sorted(restored))

    def _mend_consent(self, project: Project) -> Iterator[Skip]:
        known = set(project.withdrawals.values_list("digest", flat=True))
        withdrawn = {digest for salt, digest in self.withdrawn if salt == project.salt} - known
        for subject in project.subjects.filter(withdrawal=None).order_by("code"):
            if consent.digest(project, subject.code) in withdrawn:
                cause = _(
                    "This subject withdrew after the backup, which has brought their data back. "
                    "They are marked as refused. Withdraw them again."
                )
            elif (project.salt, subject.code) in self.refused and subject.consent != consent.State.REFUSED:
                cause = _("This subject refused consent after the backup. The refusal was kept.")
            else:
                continue
            consent.record_consent(project, [(subject.pk, REFUSAL)])
            yield Skip(f"{project.slug}: {subject.code}", cause)
