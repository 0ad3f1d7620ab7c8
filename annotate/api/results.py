"""Agreement, consensus, locators and the points behind them."""

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark import locators
from annotate.api.fields import MarksField
from annotate.models import Annotation, Consensus, Predictor, Report
from projects.access import Can
from projects.actions import members
from projects.api.base import JobSerializer, ProjectApi
from projects.models import Target

STARTED = {202: JobSerializer}


class Agreement(ProjectApi):
    to_read = to_write = Can.REVIEW

    @extend_schema(summary="The newest agreement report", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str) -> Response:
        return Response(self.find(Report).content)

    @extend_schema(summary="Measure agreement", request=None, responses=STARTED)
    def post(self, request: Request, slug: str) -> Response:
        return self.start("agreement")


class PlacedSerializer(serializers.ModelSerializer):
    image = serializers.CharField(source="target.image.name")
    points = MarksField(source="*")


class ConsensusSerializer(PlacedSerializer):
    class Meta:
        model = Consensus
        fields = ["image", "target", "points", "disputed", "unsettled"]


class ConsensusList(ProjectApi):
    serializer_class = ConsensusSerializer
    to_read = to_write = Can.REVIEW

    @extend_schema(summary="The consensus, where you are unblinded", responses=ConsensusSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.page(self.viewer.visible(Consensus).select_related("target__image"))

    @extend_schema(summary="Compute the consensus", request=None, responses=STARTED)
    def post(self, request: Request, slug: str) -> Response:
        return self.start("consensus")


class AnnotationSerializer(PlacedSerializer):
    rater = serializers.CharField(source="rater.name")
    origins = serializers.ListField(child=serializers.ChoiceField(Annotation.Origin.choices))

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
        return self.page(self.viewer.visible(Annotation).select_related("target__image", "rater"))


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
        if target is None:
            members.unblind_project(self.project, self.user)
        else:
            members.unblind_targets(self.project, self.user, [self.find(Target, pk=target).pk])
        return Response(status=204)


class PredictorSerializer(serializers.ModelSerializer):
    class Meta:
        model = Predictor
        fields = ["id", "name", "held_out_error", "created"]


class LocatorChoiceSerializer(serializers.Serializer):
    locator = serializers.ChoiceField(locators.NAMES, required=False)


class Locators(ProjectApi):
    serializer_class = PredictorSerializer
    to_read = Can.REVIEW

    @extend_schema(summary="Trained locators and outside models", responses=PredictorSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.page(self.viewer.visible(Predictor))

    @extend_schema(
        summary="Train a locator on the consensus", request=LocatorChoiceSerializer, responses=STARTED
    )
    def post(self, request: Request, slug: str) -> Response:
        return self.start("train", **self.valid(LocatorChoiceSerializer))


class Preannotate(ProjectApi):
    @extend_schema(
        summary="Propose points for unfinished targets", request=LocatorChoiceSerializer, responses=STARTED
    )
    def post(self, request: Request, slug: str) -> Response:
        return self.start("preannotate", **self.valid(LocatorChoiceSerializer))
