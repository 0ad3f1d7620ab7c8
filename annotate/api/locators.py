"""Locators and outside models: training, proposing, their scores, and whose proposals experts see."""

from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark import locators
from annotate import assistance, locating, scores
from annotate.api.report_shapes import AssistanceReportSerializer
from annotate.api.results import STARTED
from annotate.models import Predictor, Report
from projects.access import Can
from projects.api.base import ProjectApi
from projects.training_options import TrainingSerializer


class ScoreSerializer(serializers.Serializer):
    error = serializers.FloatField(allow_null=True, help_text="As a share of the normalising length.")
    targets = serializers.IntegerField()


class PredictorSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    outside = serializers.BooleanField()
    in_use = serializers.BooleanField(help_text="The best locator so far.")
    shown = serializers.BooleanField(help_text="Experts get its proposals.")
    created = serializers.DateTimeField()
    predictions = serializers.IntegerField()
    declined = serializers.IntegerField()
    held_out_error = serializers.FloatField(allow_null=True)
    consensus = ScoreSerializer(help_text="On settled targets that it was not trained on.")
    independent = ScoreSerializer(help_text="On those of them where no rater began from its proposal.")
    training = serializers.JSONField(allow_null=True, help_text="The result of the job that trained it.")

    def to_representation(self, instance: Predictor) -> dict[str, Any]:
        described = scores.describe(self.context["view"].project, instance)
        return super().to_representation(described | {"training": instance.training})


class LocatorChoiceSerializer(serializers.Serializer):
    locator = serializers.ChoiceField(locators.NAMES, required=False)


class NewLocatorSerializer(LocatorChoiceSerializer, TrainingSerializer):
    pass


class Locators(ProjectApi):
    serializer_class = PredictorSerializer
    to_read = Can.REVIEW

    @extend_schema(summary="Locators and outside models, scored", responses=PredictorSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.page(self.viewer.visible(Predictor))

    @extend_schema(
        summary="Train a locator on the consensus", request=NewLocatorSerializer, responses=STARTED
    )
    def post(self, request: Request, slug: str) -> Response:
        return self.start("train", **self.valid(NewLocatorSerializer))


class Weights(ProjectApi):
    @extend_schema(
        summary="Download a locator: safetensors for a network, else NumPy arrays",
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, slug: str, pk: int) -> FileResponse:
        file, name = locating.open_weights(self.find(Predictor, pk=pk))
        headers = {"Cache-Control": "private, no-store"}
        return FileResponse(
            file, as_attachment=True, filename=name, content_type="application/octet-stream", headers=headers
        )


class Preannotate(ProjectApi):
    @extend_schema(
        summary="Propose points for unfinished targets", request=LocatorChoiceSerializer, responses=STARTED
    )
    def post(self, request: Request, slug: str) -> Response:
        return self.start("preannotate", **self.valid(LocatorChoiceSerializer))


class ShownSerializer(serializers.Serializer):
    predictor = serializers.IntegerField(
        allow_null=True, min_value=1, max_value=2**63 - 1, help_text="Null: whichever locator is in use."
    )


class Shown(ProjectApi):
    @extend_schema(
        summary="Choose whose proposals experts see", request=ShownSerializer, responses={204: None}
    )
    def put(self, request: Request, slug: str) -> Response:
        pk = self.valid(ShownSerializer)["predictor"]
        locating.choose(self.project, self.find(Predictor, pk=pk) if pk else None)
        return Response(status=204)


class Assistance(ProjectApi):
    to_read = Can.REVIEW

    @extend_schema(
        summary="Work with and without proposals, from the newest agreement report",
        responses=AssistanceReportSerializer,
    )
    def get(self, request: Request, slug: str) -> Response:
        return Response(assistance.summary(self.find(Report).content))
