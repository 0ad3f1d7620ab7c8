from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark.locators import NAMES
from datasets import releases
from datasets.evaluating import board, comparing
from datasets.evaluating.run import start_evaluation
from datasets.models import Evaluation
from datasets.models.evaluations import MAX_MODEL_NAME
from projects.access import Can
from projects.api.base import JobSerializer, ProjectApi
from projects.training_options import TrainingSerializer


class BoardChoiceSerializer(serializers.Serializer):
    version = serializers.IntegerField(
        min_value=1, max_value=10**6, allow_null=True, default=None, help_text="Default: the newest release."
    )
    split = serializers.CharField(
        max_length=10, default="test", help_text="`test`, `val`, `train`, or a fold such as `fold-1`."
    )


class NewEvaluationSerializer(BoardChoiceSerializer):
    file = serializers.FileField(required=False, help_text="A points table or a COCO results file.")
    model = serializers.CharField(
        max_length=MAX_MODEL_NAME,
        allow_blank=True,
        default="",
        help_text="For managers, in place of a file: a stored model or a locator.",
    )
    name = serializers.CharField(
        max_length=MAX_MODEL_NAME,
        allow_blank=True,
        default="",
        help_text="Default: the file's or the model's.",
    )
    trained_on_split = serializers.BooleanField(
        default=False, help_text="The model has learnt from some of these subjects. It is then not ranked."
    )
    origins = serializers.FileField(
        required=False,
        help_text="For predictions on a resized or cropped export: its `acumark-origins.json`.",
    )


def _figure(help_text: str) -> serializers.FloatField:
    return serializers.FloatField(allow_null=True, help_text=help_text)


class ErrorsSerializer(serializers.Serializer):
    targets = serializers.IntegerField()
    subjects = serializers.IntegerField()
    count = serializers.IntegerField(help_text="Of the truth's points.")
    missing = serializers.IntegerField(help_text="How many of those have no prediction.")
    mean_error = _figure("Over the predicted points.")
    rmse = _figure("Over the predicted points.")
    quantiles = serializers.ListField(
        child=serializers.FloatField(), allow_null=True, help_text="At 5, 25, 50, 75 and 95%."
    )
    intervals = serializers.DictField(
        child=serializers.ListField(child=serializers.FloatField(), allow_null=True),
        help_text="95%, by the figure's name. Null with fewer than five subjects.",
    )


class MillimetresSerializer(ErrorsSerializer):
    within_5 = _figure("A missing point is not within.")
    within_10 = _figure("A missing point is not within.")


class FiguresSerializer(ErrorsSerializer):
    """Errors are in pixels."""

    nme = _figure("As a share of the normalising length, over the predicted points.")
    pck = _figure("The share of all points within 5% of that length.")
    failure_rate = _figure("The share of all points beyond 10% of it, or missing.")
    auc = _figure("Under the PCK curve up to 10%. It decides the rank.")
    mm = MillimetresSerializer(allow_null=True, help_text="On the targets that have a scale.")
    in_3d = MillimetresSerializer(required=False, allow_null=True, help_text="Where the truth has depth.")


class OverlapFiguresSerializer(serializers.Serializer):
    count = serializers.IntegerField(help_text="Of the truth's regions.")
    missing = serializers.IntegerField(help_text="How many of those have no prediction.")
    dice = _figure("The mean, with 0 for a missing region.")
    iou = _figure("The mean, with 0 for a missing region.")
    boundary = _figure("The mean distance between the borders in pixels, over the predicted regions.")
    boundary_p95 = _figure("The mean of each region's 95th percentile of that distance.")
    boundary_mm = _figure("On the targets that have a scale.")
    intervals = serializers.DictField(
        child=serializers.ListField(child=serializers.FloatField(), allow_null=True)
    )

    def get_fields(self) -> dict[str, serializers.Field]:
        names, about = ("ap", "ap_50", "ap_75", "ar", "ar_50", "ar_75"), "COCO's, for masks."
        optional = {
            name: serializers.FloatField(allow_null=True, required=False, help_text=about) for name in names
        }
        return super().get_fields() | optional


class RegionScoresSerializer(OverlapFiguresSerializer):
    surplus = serializers.IntegerField(required=False, help_text="Predicted regions that answer no true one.")
    by_name = serializers.DictField(child=OverlapFiguresSerializer(), required=False)


class GroupSerializer(FiguresSerializer):
    regions = OverlapFiguresSerializer(required=False)
    attribute = serializers.CharField()
    value = serializers.CharField()
    public = serializers.BooleanField(help_text="Model teams see it too.")


class WholeSerializer(FiguresSerializer):
    regions = RegionScoresSerializer(required=False, help_text="Where the scheme has regions.")
    failed_targets = _figure("The share of targets with an NME above 10% or a missing point.")
    without_length = serializers.IntegerField(help_text="Targets that NME, PCK and AUC cannot count.")
    curve = serializers.ListField(child=serializers.FloatField(), help_text="PCK at 0, 0.2, ... 20%.")


class EvaluationSummarySerializer(WholeSerializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    split = serializers.CharField()
    rank = serializers.IntegerField(allow_null=True, help_text="Null if it is flagged.")
    flagged = serializers.BooleanField(help_text="It was trained on scored subjects.")
    seen_subjects = serializers.IntegerField(help_text="How many, if it is one of the project's locators.")
    declared_seen = serializers.BooleanField(help_text="Its sender says so.")
    ap = _figure("COCO's, over OKS 0.5 to 0.95.")
    ap_50 = _figure("At OKS 0.5.")
    ap_75 = _figure("At OKS 0.75.")
    ar = _figure("COCO's, over OKS 0.5 to 0.95.")
    ar_50 = _figure("At OKS 0.5.")
    ar_75 = _figure("At OKS 0.75.")
    surplus = serializers.IntegerField(help_text="Detections that answer no target.")
    seconds = _figure("For one target, where a locator was run on the server.")
    size = serializers.IntegerField(allow_null=True, help_text="Of that locator, in bytes.")
    created = serializers.DateTimeField()


class EvaluationSerializer(EvaluationSummarySerializer):
    version = serializers.IntegerField()
    notes = serializers.ListField(child=serializers.CharField())
    points = serializers.DictField(child=FiguresSerializer())
    attributes = GroupSerializer(many=True)


class LeaderboardSerializer(serializers.Serializer):
    version = serializers.IntegerField()
    split = serializers.CharField()
    experts = WholeSerializer(allow_null=True, help_text="Each rater against the mean of the others.")
    results = EvaluationSummarySerializer(many=True, help_text="The best first.")


class DifferenceSerializer(serializers.Serializer):
    difference = _figure("The first model's minus the second's.")
    interval = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    p = _figure("Two-sided, from swapping the models within subjects.")
    subjects = serializers.IntegerField()


class PairedTestSerializer(serializers.Serializer):
    auc = DifferenceSerializer()
    mean_error = DifferenceSerializer(help_text="On the points that both predict.")
    mean_error_mm = DifferenceSerializer()
    dice = DifferenceSerializer(required=False, help_text="Where the scheme has regions.")


class EvaluationApi(ProjectApi):
    to_read, to_write = Can.PULL, Can.PREDICT


class Evaluations(EvaluationApi):
    serializer_class = LeaderboardSerializer

    @extend_schema(
        summary="The leaderboard of a release's split",
        operation_id="projects_evaluations_list",
        parameters=[BoardChoiceSerializer],
    )
    def get(self, request: Request, slug: str) -> Response:
        asked = self.asked(BoardChoiceSerializer)
        release = releases.find(self.project, asked["version"])
        return self.show(board.leaderboard(self.viewer.visible(Evaluation), release, asked["split"]))

    @extend_schema(
        summary="Score predictions; the job's result is the evaluation, with what was `skipped`",
        request=NewEvaluationSerializer,
        responses={202: JobSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        return self.accepted(start_evaluation(self.viewer, **self.valid(NewEvaluationSerializer)))


class NewComparisonSerializer(TrainingSerializer, BoardChoiceSerializer):
    split = serializers.ChoiceField(list(comparing.TAUGHT_FROM), default="test")  # type: ignore[assignment]
    locators = serializers.ListField(
        child=serializers.ChoiceField(NAMES),
        source="names",
        max_length=len(NAMES),
        default=list,
        help_text="Default: all that are installed.",
    )


class Comparisons(ProjectApi):
    @extend_schema(
        summary="Train locators on a release, and score them on its leaderboard",
        request=NewComparisonSerializer,
        responses={202: JobSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        asked = self.valid(NewComparisonSerializer)
        return self.accepted(comparing.start_comparison(self.project, self.user, **asked))


class OneEvaluation(EvaluationApi):
    serializer_class = EvaluationSerializer

    @extend_schema(summary="One evaluation, by point and by attribute")
    def get(self, request: Request, slug: str, pk: int) -> Response:
        return self.show(board.describe(self.find(Evaluation, pk=pk), not self.viewer.can(Can.MANAGE)))

    @extend_schema(summary="Remove it, as a manager or as its sender")
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        board.remove(self.viewer, self.find(Evaluation, pk=pk))
        return Response(status=204)


class PairedTest(EvaluationApi):
    serializer_class = PairedTestSerializer

    @extend_schema(summary="The paired test between two evaluations")
    def get(self, request: Request, slug: str, pk: int, other: int) -> Response:
        return self.show(board.paired_test(self.find(Evaluation, pk=pk), self.find(Evaluation, pk=other)))
