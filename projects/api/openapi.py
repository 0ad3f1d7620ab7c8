from typing import Any

from drf_spectacular import openapi

from projects.access import RIGHTS, Can

ERROR = {
    "description": "`detail` names the cause. 400: bad input. 401: no token. 403: the wrong role. "
    "404: not found, or not your project. 409: something has changed meanwhile.",
    "content": {
        "application/json": {"schema": {"type": "object", "properties": {"detail": {"type": "string"}}}}
    },
}


class AutoSchema(openapi.AutoSchema):
    """Adds to each operation the roles that may call it, and the form of an error."""

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            need = getattr(self.view, "to_read" if self.method == "GET" else "to_write", None)
            if need is None and "/tasks/" in self.path:
                need = Can.ANNOTATE
            roles = ", ".join(role for role, rights in RIGHTS.items() if need in rights)
            operation["description"] = (
                f"{operation.get('description', '')}\n\nRoles: {roles or 'any'}.".strip()
            )
            operation["responses"]["4XX"] = ERROR
        return operation
