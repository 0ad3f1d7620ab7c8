"""What pages, endpoints, commands and jobs do in each kind of project.

They are written for images. Another kind lists, in its app's module `project_kind`, those that it shares, those
that it has to itself, and its stand-ins. All the others refuse.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from django.http import HttpRequest
from django.utils.module_loading import autodiscover_modules, import_string
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from projects.models import Project

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

    from projects.access import Can

IMAGE_RATERS = 3


@dataclass(frozen=True)
class ProjectKind:
    """Names are `route NAME`, `command NAME` or `job NAME`. A route's may end with one method."""

    raters: int
    """The default."""
    form: str
    """Dotted path of the form for a new project."""
    sections: Sequence["str | tuple[str, StrOrPromise, str, Can]"]
    """Of the sidebar. A bare name is that section of a project of images."""
    shared: Collection[str]
    own: Collection[str]
    stand_ins: Mapping[str, str]
    """Dotted paths. Each takes what the original takes; a command's is told the project and its options."""


PROJECT_KINDS: dict[str, ProjectKind] = {}


@cache
def table() -> dict[str, ProjectKind]:
    autodiscover_modules("project_kind")
    return PROJECT_KINDS


def default_raters(kind: object) -> int:
    return found.raters if (found := table().get(str(kind))) else IMAGE_RATERS


def route_of(request: HttpRequest) -> str:
    return f"route {request.resolver_match and request.resolver_match.url_name}"


def dispatch(project: Project, name: str, method: str = "") -> Callable[..., Any] | None:
    """The stand-in, or None if the original is right. It refuses what makes no sense in this project."""
    if project.kind == Project.Kind.IMAGES:
        if any(name in kind.own for kind in table().values()):
            raise Refusal(_("“{name}” is a project of images, which has no cases.").format(name=project.name))
        return None
    kind = table()[project.kind]
    for each in (f"{name} {'GET' if method == 'HEAD' else method}", name):
        if each in kind.stand_ins:
            return import_string(kind.stand_ins[each])
        if each in kind.shared or each in kind.own:
            return None
    message = _("“{name}” is a project of prescriptions, and this is only for projects of images.")
    raise Refusal(message.format(name=project.name))
