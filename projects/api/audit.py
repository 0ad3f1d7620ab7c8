from typing import Any

from django.http import HttpResponseBase, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from projects import audit
from projects.access import require_administrator
from projects.api.base import Api, ProjectApi
from projects.audit import reading
from projects.audit.actions import Kind

CSV = {(200, "text/csv"): OpenApiTypes.STR}


def _number(help_text: str, most: int = 2**62) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=most, required=False, help_text=help_text)


class AuditFilters(serializers.Serializer):
    kind = serializers.ChoiceField(
        Kind.values, required=False, help_text="`submit` and `task` show only when asked for, in a project."
    )
    who = serializers.CharField(max_length=150, required=False, help_text="An account's or a rater's name.")
    subject = _number("A subject's id. Their images count too.")
    image = _number("An image's id.")
    since = serializers.DateField(required=False, help_text="The first day, in UTC.")
    until = serializers.DateField(required=False, help_text="The last day, in UTC.")
    before = _number("From the last page's `next`.")


class AuditPageFilters(AuditFilters):
    limit = _number("Lines on a page. Default: 100.", 1000)


class AuditLineSerializer(serializers.Serializer):
    time = serializers.DateTimeField()
    project = serializers.CharField(allow_null=True)
    who = serializers.CharField()
    via = serializers.CharField(
        help_text="`browser`, `token`, `command` or `worker`; empty for experts' work."
    )
    token = serializers.IntegerField(allow_null=True)
    address = serializers.CharField()
    action = serializers.CharField()
    subject = serializers.IntegerField(allow_null=True)
    image = serializers.IntegerField(allow_null=True)
    details = serializers.DictField()


class AuditPageSerializer(serializers.Serializer):
    next = serializers.URLField(allow_null=True)
    results = AuditLineSerializer(many=True)


def _page(view: Api, **where: Any) -> Response:
    asked = view.asked(AuditPageFilters)
    size = asked.pop("limit", 100)
    lines, before = reading.page(reading.Query(**where, **asked), size)
    following = before and replace_query_param(view.request.build_absolute_uri(), "before", before)
    return Response(AuditPageSerializer({"next": following, "results": lines}).data)


def csv_response(query: reading.Query) -> StreamingHttpResponse:
    audit.record("download.audit", query.project)
    chunks = (
        chunk.encode("utf-8" if at else "utf-8-sig") for at, chunk in enumerate(reading.csv_chunks(query))
    )
    headers = {"Content-Disposition": 'attachment; filename="audit.csv"'}
    return StreamingHttpResponse(chunks, "text/csv; charset=utf-8", headers=headers)


class Audit(ProjectApi):
    @extend_schema(
        summary="The project's audit log, newest first",
        operation_id="audit_list",
        parameters=[AuditPageFilters],
        responses=AuditPageSerializer,
    )
    def get(self, request: Request, slug: str) -> Response:
        return _page(self, project=self.project, viewer=self.viewer)


class AuditCsv(ProjectApi):
    @extend_schema(
        summary="The project's audit log, as a table",
        operation_id="audit_csv",
        parameters=[AuditFilters],
        responses=CSV,
    )
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        return csv_response(reading.Query(self.project, self.viewer, **self.asked(AuditFilters)))


class WholeAudit(Api):
    @extend_schema(
        summary="The whole server's audit log; administrators alone",
        operation_id="whole_audit_list",
        parameters=[AuditPageFilters],
        responses=AuditPageSerializer,
    )
    def get(self, request: Request) -> Response:
        require_administrator(self.user)
        return _page(self)


class WholeAuditCsv(Api):
    @extend_schema(
        summary="The whole server's audit log, as a table; administrators alone",
        operation_id="whole_audit_csv",
        parameters=[AuditFilters],
        responses=CSV,
    )
    def get(self, request: Request) -> HttpResponseBase:
        require_administrator(self.user)
        return csv_response(reading.Query(**self.asked(AuditFilters)))
