from acumark.errors import Refusal


class ClientError(Refusal):
    """`status` is the server's, where it answered."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Unreachable(ClientError):
    """No connection, a lost one, or a certificate that is not trusted."""


class Denied(ClientError):
    """The token is missing, wrong, revoked, expired, or lacks the scope."""


class NotFound(ClientError):
    """No such thing, or a project that the token is not for."""


class JobFailed(ClientError):
    """The server took the work on, and could not finish it."""
