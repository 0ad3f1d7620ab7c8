from typing import Annotated

from django.urls import reverse
from django.utils.translation import gettext as _
from typer import BadParameter, Option

from acumark.errors import Refusal
from projects.actions import tokens
from projects.api.tokens import TokenSerializer, described
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project
from projects.models import Project, Role, Scope, Token

SCOPES = ", ".join(Scope.values)


class Command(AcumarkCommand):
    help = "Make an API token for one project, by default a model team's. It is shown once."

    def handle(
        self,
        project: ProjectSlug,
        role: Annotated[Role | None, Option(help="Default: the least that the scopes need.")] = None,
        scope: Annotated[
            list[str] | None, Option(help=f"Allow only these, with commas or repeated: {SCOPES}.")
        ] = None,
        days: Annotated[int | None, Option(min=1, max=tokens.MAX_DAYS, help="Default: no expiry.")] = None,
        name: Annotated[str, Option(help="What the token is for.")] = "",
        listing: Annotated[bool, Option("--list", help="List the project's tokens.")] = False,
        revoke: Annotated[str, Option(metavar="ID", help="Revoke the token with this id or secret.")] = "",
        as_json: AsJson = False,
    ) -> None:
        scopes = [word.strip() for words in scope or [] for word in words.split(",")]
        if not set(scopes) <= set(Scope.values):
            raise BadParameter(f"choose among {SCOPES}", param_hint="--scope")
        if sum(map(bool, (listing, revoke, role or scopes or days or name))) > 1:
            raise BadParameter("--list and --revoke take no other options")
        found = find_project(project)
        if listing:
            rows = found.tokens.select_related("user", "project").order_by("pk")
            self.finish({"tokens": TokenSerializer(rows, many=True).data}, *map(_line, rows))
        elif revoke:
            token = _named(found, revoke)
            tokens.revoke(token)
            self.finish({"revoked": token.pk}, _("Revoked “{name}”.").format(name=token.name))
        else:
            issued = tokens.create_project_token(found, role, name=name, scopes=scopes, days=days)
            self.finish(described(issued) | {"path": reverse("api-project", args=[project])}, issued.secret)


def _named(project: Project, id_or_secret: str) -> Token:
    is_id = id_or_secret.isdecimal() and len(id_or_secret) < 19
    token = Token.objects.filter(pk=int(id_or_secret)).first() if is_id else tokens.find(id_or_secret)
    if token is None or token.project_id not in (None, project.pk) or (is_id and not token.project_id):
        raise Refusal(_("This project has no such token. --list shows those that it has."))
    return token


def _line(token: Token) -> str:
    expires, used = (f"{at:%Y-%m-%d %H:%M}" if at else _("never") for at in (token.expires, token.last_used))
    line = _("{id}  {name}  scopes: {scopes}  expires: {expires}  last used: {used}")
    scopes = ",".join(token.scopes) or _("the role's")
    return line.format(id=token.pk, name=token.name, scopes=scopes, expires=expires, used=used)
