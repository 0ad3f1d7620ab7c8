import re
from typing import Any

from django.utils.module_loading import autodiscover_modules
from drf_spectacular import openapi
from drf_spectacular.plumbing import force_instance, is_serializer
from rest_framework import serializers

from projects.access import RIGHTS, Can, scope_for

ERRORS = {
    "400": "Bad input, or a request that cannot be met.",
    "401": "No token, or one that is wrong, revoked or expired.",
    "403": "The role or the token's scopes do not allow it.",
    "404": "No such thing, or a project that is not open to you or your token.",
    "409": "What the request builds on has changed.",
    "4XX": "Any other refusal.",
}
JOB_ADDRESS = {"Location": {"description": "The job's `url`.", "schema": {"type": "string"}}}


class ErrorSerializer(serializers.Serializer):
    detail = serializers.CharField(help_text="The cause, in the language of `Accept-Language`.")


class AutoSchema(openapi.AutoSchema):
    """Adds to each operation who may call it, and its errors."""

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        autodiscover_modules("api.job_results")
        operation = super().get_operation(*args, **kwargs)
        if operation:
            operation["description"] = f"{operation.get('description', '')}\n\n{self._callers()}".strip()
            self._complete(operation["responses"])
            for parameter in operation.get("parameters", []):
                if (
                    parameter["schema"].get("default") == ""
                ):  # it stands for "not given", and is no valid value
                    del parameter["schema"]["default"]
                if parameter["in"] == "query":
                    parameter["allowEmptyValue"] = True
        return operation

    def map_parsers(self) -> list[Any]:
        """A form is read too, but cannot say all that JSON can. So it is offered only for files."""
        kinds, body = super().map_parsers(), self.get_request_serializer()
        if not is_serializer(body) or "application/json" not in kinds:
            return kinds
        fields = force_instance(body).fields.values()
        has_files = any(isinstance(getattr(each, "child", each), serializers.FileField) for each in fields)
        return ["multipart/form-data", "application/json"] if has_files else ["application/json"]

    def get_operation_id(self) -> str:
        """Code generators make a function's name of it."""
        return re.sub(r"[\W_]+", "_", super().get_operation_id())

    def _complete(self, answers: dict[str, Any]) -> None:
        if "202" in answers:
            answers["202"]["headers"] = JOB_ADDRESS
        for status, meaning in ERRORS.items():
            if status != "409" or self.method != "GET":
                answers.setdefault(status, {"description": meaning})
        error = {"application/json": {"schema": self.resolve_serializer(ErrorSerializer, "response").ref}}
        for status in answers:
            if status >= "400":
                answers[status].setdefault("content", error)

    def _callers(self) -> str:
        need = getattr(self.view, "to_read" if self.method == "GET" else "to_write", None)
        if need is None and "/tasks/" in self.path:
            need = Can.ANNOTATE
        if need is None or need is Can.ENTER:
            return "Roles: any."
        roles = ", ".join(role for role, rights in RIGHTS.items() if need in rights)
        return f"Roles: {roles}. Token scope: {scope_for(need)}."
