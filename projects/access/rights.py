"""What each role and each scope of a token allows."""

from collections.abc import Collection
from enum import StrEnum, auto

from projects.models import Role, Scope


class Can(StrEnum):
    ENTER = auto()
    ANNOTATE = auto()
    REVIEW = auto()
    """See images, their names and the reports. Others' points need unblinding as well."""
    PULL = auto()
    """Read releases, exports and leaderboards."""
    PREDICT = auto()
    """Send predictions and have them evaluated."""
    WATCH = auto()
    """Have points located on their own camera's picture."""
    MANAGE = auto()


RIGHTS: dict[str, frozenset[Can]] = {
    Role.MANAGER: frozenset(Can),
    Role.EXPERT: frozenset({Can.ENTER, Can.ANNOTATE, Can.WATCH}),
    Role.REVIEWER: frozenset({Can.ENTER, Can.REVIEW, Can.WATCH}),
    Role.MODEL_TEAM: frozenset({Can.ENTER, Can.PULL, Can.PREDICT}),
}
SCOPES: dict[str, frozenset[Can]] = {
    Scope.PULL: frozenset({Can.ENTER, Can.PULL}),
    Scope.PREDICT: frozenset({Can.ENTER, Can.PREDICT}),
    Scope.ANNOTATE: RIGHTS[Role.EXPERT],
    Scope.REVIEW: RIGHTS[Role.REVIEWER],
    Scope.MANAGE: RIGHTS[Role.MANAGER],
}


def granted_by(scopes: Collection[str]) -> frozenset[Can]:
    """The most that a token with these scopes allows. With none, it is not narrowed."""
    return frozenset(right for scope in scopes or SCOPES for right in SCOPES[scope])


def scope_for(right: Can) -> str:
    return next(scope for scope, rights in SCOPES.items() if right in rights)
