"""Models of prescriptions, and what they suggest."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark.prescriptions.models import NAMES
from acumark.prescriptions.models.validation import FOLDS
from acumark.splits import MAX_FOLDS
from prescriptions import suggesting, training
from prescriptions.api.cases import PrescriptionSerializer, names, optional_text
from prescriptions.models import Fitted
from projects.access import Can
from projects.api.base import JobSerializer, ProjectApi, texts
from projects.api.projects import ProjectSerializer
from projects.training_options import TrainingSerializer

CHOICE = f"Of: {', '.join(NAMES)}."
STARTED = {202: JobSerializer}


class FittedSerializer(serializers.ModelSerializer):
    class Meta:
        model = Fitted
        fields = ["name", "cases", "size", "created"]


class NewFitSerializer(TrainingSerializer):
    name = optional_text(f"{CHOICE} Default: the first that is installed.")


class Models(ProjectApi):
    serializer_class = FittedSerializer
    to_read = Can.REVIEW

    @extend_schema(
        summary="The trained models of prescriptions, once you are unblinded",
        responses=FittedSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.page(self.viewer.visible(Fitted))

    @extend_schema(summary="Train a model on the settled cases", request=NewFitSerializer, responses=STARTED)
    def post(self, request: Request, slug: str) -> Response:
        return self.accepted(training.start_fit(self.project, self.user, **self.valid(NewFitSerializer)))


class NewValidationSerializer(TrainingSerializer):
    names = names(f"{CHOICE} Default: all that are installed.", default=list)
    folds = serializers.IntegerField(min_value=2, max_value=MAX_FOLDS, default=FOLDS)


class CrossValidation(ProjectApi):
    @extend_schema(
        summary="Compare models of prescriptions", request=NewValidationSerializer, responses=STARTED
    )
    def post(self, request: Request, slug: str) -> Response:
        asked = self.valid(NewValidationSerializer)
        return self.accepted(training.start_validation(self.project, self.user, **asked))


class AskedSymptomsSerializer(serializers.Serializer):
    symptoms = names()
    model = optional_text("Default: the one that was trained last.")


class SuggestedPointSerializer(serializers.Serializer):
    code = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    score = serializers.FloatField(help_text="It ranks the points, and is no probability of benefit.")
    attention = serializers.ListField(
        child=serializers.FloatField(),
        allow_null=True,
        help_text="Of `seq2seq`: a weight for each of `symptoms`.",
    )


class NearCaseSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    case = serializers.CharField()
    iou = serializers.FloatField(help_text="Of its symptoms and those asked about.")
    symptoms = texts("With synonyms merged.")
    acupoints = texts("Its consensus.")
    disease = serializers.CharField()


class SuggestionSerializer(serializers.Serializer):
    notice = serializers.CharField(help_text="That this is not treatment advice. Show it with the acupoints.")
    model = serializers.CharField()
    symptoms = texts("Those that the model knows.")
    unknown = texts("Those that it does not.")
    acupoints = SuggestedPointSerializer(many=True)
    nearest = NearCaseSerializer(many=True)


class Suggestions(ProjectApi):
    serializer_class = SuggestionSerializer
    to_write = Can.REVIEW

    @extend_schema(
        summary="Suggest acupoints, for research and not as treatment advice", request=AskedSymptomsSerializer
    )
    def post(self, request: Request, slug: str) -> Response:
        fitted = suggesting.models_of(self.viewer)
        return self.show(suggesting.suggest(self.project, fitted, **self.valid(AskedSymptomsSerializer)))


class PrescribedProjectSerializer(PrescriptionSerializer):
    name = optional_text("Default: the codes.")


class ProjectFrom(ProjectApi):
    @extend_schema(
        summary="Create a project of images with a prescription as its scheme",
        request=PrescribedProjectSerializer,
        responses={201: ProjectSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        project = suggesting.project_from(self.viewer, **self.valid(PrescribedProjectSerializer))
        return Response(ProjectSerializer(project).data, 201)
