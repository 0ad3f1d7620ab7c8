"""The consensus, and the points behind it."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark.consensus import Method
from acumark.points import Origin
from annotate import cases
from annotate.api.fields import MarksField, RegionsField
from annotate.models import Annotation, Consensus, Rater
from projects.access import Can
from projects.actions import members
from projects.api.base import JobSerializer, ProjectApi
from projects.models import Project, Target
from projects.models.projects import scheme_of

STARTED = {202: JobSerializer}
LARGE = 5000


def _for_paging(project: Project, rows: QuerySet[Any]) -> QuerySet[Any]:
    """The same rows. In a large project the database then walks along their ids, and does not sort them all."""
    if not project.targets.all()[LARGE:].exists():
        return rows
    return rows.model.objects.filter(Exists(rows.filter(pk=OuterRef("pk"))))


class PlacedSerializer(serializers.ModelSerializer):
    image = serializers.CharField(source="target.image.name")
    points = MarksField(source="*")
    regions = RegionsField(source="*")


class ProvenanceSerializer(serializers.Serializer):
    used = serializers.ListField(child=serializers.CharField())
    left_out = serializers.DictField(child=serializers.CharField(), help_text="By rater, the cause.")


class ConsensusSerializer(PlacedSerializer):
    provenance = serializers.SerializerMethodField(
        help_text="By point and region: the raters `used`, and those `left_out`."
    )

    class Meta:
        model = Consensus
        fields = ["image", "target", "points", "regions", "provenance", "disputed", "unsettled", "spread"]

    @extend_schema_field(serializers.DictField(child=ProvenanceSerializer()))
    def get_provenance(self, row: Consensus) -> dict[str, Any]:
        return cases.provenance(row, scheme_of(row.scheme_version_id).all_names, self.context["view"].raters)


class MethodSerializer(serializers.Serializer):
    method = serializers.ChoiceField(
        list(Method), required=False, help_text="Becomes the project's; managers alone."
    )


class ConsensusList(ProjectApi):
    serializer_class = ConsensusSerializer
    to_read = to_write = Can.REVIEW

    @extend_schema(summary="The consensus, where you are unblinded", responses=ConsensusSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        self.raters = self.viewer.visible(Rater).in_bulk()
        rows = self.viewer.visible(Consensus).filter(target__image__excluded=False)
        return self.page(_for_paging(self.project, rows).select_related("target__image"))

    @extend_schema(summary="Compute the consensus", request=MethodSerializer, responses=STARTED)
    def post(self, request: Request, slug: str) -> Response:
        if params := self.valid(MethodSerializer):
            self.viewer.require(Can.MANAGE)
        return self.start("consensus", **params)


class AnnotationSerializer(PlacedSerializer):
    rater = serializers.CharField(source="rater.name")
    origins = serializers.ListField(
        child=serializers.ChoiceField([(origin.value, origin.name.lower()) for origin in Origin]),
        help_text="For each point, then each region; empty if nothing was proposed.",
    )

    class Meta:
        model = Annotation
        fields = [
            "id",
            "image",
            "target",
            "rater",
            "round",
            "revision",
            "current",
            "points",
            "regions",
            "origins",
            "seconds",
        ]


class Annotations(ProjectApi):
    serializer_class = AnnotationSerializer
    to_read = Can.REVIEW

    @extend_schema(
        summary="Every revision, where you are unblinded", responses=AnnotationSerializer(many=True)
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.page(
            _for_paging(self.project, self.viewer.visible(Annotation)).select_related(
                "target__image", "rater"
            )
        )


class UnblindSerializer(serializers.Serializer):
    target = serializers.IntegerField(allow_null=True, help_text="Null for the whole project.")


class Unblind(ProjectApi):
    @extend_schema(
        summary="See others' points, and never annotate there",
        request=UnblindSerializer,
        responses={204: None},
    )
    def post(self, request: Request, slug: str) -> Response:
        target = self.valid(UnblindSerializer)["target"]
        members.unblind(
            self.project, self.user, None if target is None else [self.find(Target, pk=target).pk]
        )
        return Response(status=204)
