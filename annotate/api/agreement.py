from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotate import ranking, reports
from annotate.api.report_shapes import AgreementReportSerializer, RankedSerializer
from annotate.models import Report
from projects.access import Can
from projects.api.base import JobSerializer, ProjectApi


class AgreementApi(ProjectApi):
    to_read = to_write = Can.REVIEW

    def attachment(self, content: bytes, kind: str) -> HttpResponse:
        disposition = content_disposition_header(True, f"{self.project.slug}-agreement.{kind}")
        return HttpResponse(
            content, f"text/{kind}; charset=utf-8", headers={"Content-Disposition": disposition}
        )


class Agreement(AgreementApi):
    @extend_schema(summary="The newest agreement report", responses=AgreementReportSerializer)
    def get(self, request: Request, slug: str) -> Response:
        return Response(self.find(Report).content)

    @extend_schema(summary="Measure agreement", request=None, responses={202: JobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        return self.start("agreement")


class AgreementHtml(AgreementApi):
    @extend_schema(summary="The report as one HTML file", responses={(200, "text/html"): OpenApiTypes.STR})
    def get(self, request: Request, slug: str) -> HttpResponse:
        return self.attachment(reports.as_html(self.find(Report)).encode(), "html")


class AgreementCsv(AgreementApi):
    @extend_schema(summary="The report as a table", responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, slug: str) -> HttpResponse:
        return self.attachment(reports.as_csv(self.find(Report)).encode(), "csv")


class FigureSerializer(serializers.Serializer):
    """Which of the report's figures is meant."""

    kind = serializers.ChoiceField(ranking.KINDS, default="inter")
    measure = serializers.ChoiceField(
        ranking.MEASURES, default="distance", help_text="`dice` ranks by the regions, the lowest first."
    )
    point = serializers.CharField(default="", help_text="With `dice`, a region.")
    rater = serializers.ListField(child=serializers.CharField(), max_length=2, default=list)
    group = serializers.ListField(child=serializers.CharField(), max_length=2, default=list)
    assistance = serializers.ChoiceField(list(ranking.ASSISTANCE), default="")


class RankingSerializer(FigureSerializer):
    limit = serializers.IntegerField(min_value=1, default=100)


class AgreementImages(AgreementApi):
    pagination_class: Any = None
    repeatable = ("rater", "group")

    @extend_schema(
        summary="The images behind a figure, the widest spread first",
        parameters=[RankingSerializer],
        responses=RankedSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        figure = self.asked(RankingSerializer)
        limit = figure.pop("limit")
        return Response(ranking.named(ranking.rank_images(self.find(Report), **figure)[:limit]))
