from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark.consensus import Part
from annotate import cases, review
from annotate.api.fields import MarkSerializer, RegionSerializer, RingsField, ShownTargetSerializer
from annotate.models import Consensus, Decision
from projects.access import Can
from projects.api.base import ProjectApi
from projects.models import Target


class DisputeSerializer(serializers.Serializer):
    severity = serializers.FloatField(
        help_text="How many times the limit the farthest two marks lie apart; for a region, in 1 - Dice."
    )
    majority = serializers.BooleanField(help_text="Whether a majority of the raters settles it.")
    decided = serializers.CharField(allow_null=True, help_text="The reviewer's action.")
    outdated = serializers.BooleanField(help_text="Marks have changed since the decision.")


class ListedSerializer(serializers.ModelSerializer):
    image = serializers.CharField(source="target.image.name")
    disputes = serializers.DictField(child=DisputeSerializer())

    class Meta:
        model = Consensus
        fields = ["target", "image", "severity", "unsettled", "sent_back", "disputes"]


class ListingSerializer(serializers.Serializer):
    state = serializers.ChoiceField(list(review.STATES), default="open")
    limit = serializers.IntegerField(min_value=1, max_value=10_000, default=100)


class Disputes(ProjectApi):
    serializer_class = ListedSerializer
    pagination_class: Any = None
    to_read = Can.REVIEW

    @extend_schema(
        summary="Disputes, worst first",
        operation_id="review_list",
        parameters=[ListingSerializer],
        responses=ListedSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        asked = self.asked(ListingSerializer)
        rows = review.worst_first(self.project, asked["state"]).select_related("target__image")
        return Response(ListedSerializer(rows[: asked["limit"]], many=True).data)


class JudgedMarkSerializer(MarkSerializer):
    part = serializers.ChoiceField([part.name.lower() for part in Part])


class JudgedRegionSerializer(RegionSerializer):
    part = serializers.ChoiceField([part.name.lower() for part in Part])
    dice = serializers.FloatField(allow_null=True, help_text="With the consensus; null if both are absent.")


class MergedRegionSerializer(RegionSerializer):
    dice = serializers.FloatField(
        allow_null=True, help_text="The mean over all pairs of raters who drew it; null with no pair."
    )


class CaseRaterSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField(allow_null=True)
    can_return = serializers.BooleanField()
    points = JudgedMarkSerializer(many=True)
    rounds = serializers.ListField(
        child=MarkSerializer(many=True), help_text="Empty unless there are several."
    )
    regions = JudgedRegionSerializer(many=True)
    region_rounds = serializers.ListField(child=RegionSerializer(many=True), help_text="Like `rounds`.")


class CaseSerializer(ShownTargetSerializer):
    target = serializers.IntegerField()
    image = serializers.CharField()
    basis = serializers.CharField(help_text="Send it with a decision: it names the marks that you saw.")
    raters = CaseRaterSerializer(many=True)
    points = MarkSerializer(many=True, help_text="The consensus.")
    regions = MergedRegionSerializer(many=True, help_text="The consensus.")
    disputes = serializers.DictField(child=DisputeSerializer(), help_text="By the name of a point or region.")
    unsettled = serializers.BooleanField()
    sent_back = serializers.BooleanField()
    to_review = serializers.BooleanField()
    next = serializers.ListField(
        child=serializers.IntegerField(), help_text="The worst of the other open targets."
    )
    others = serializers.IntegerField(help_text="How many other targets are open.")


class NamesSerializer(serializers.Serializer):
    names = serializers.BooleanField(default=False, help_text="Show the raters' names.")


class CaseApi(ProjectApi):
    to_read = to_write = Can.REVIEW
    target: Target

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.target = self.find(Target, pk=kwargs["pk"])
        self.viewer.require_sight(self.target)

    def case(self) -> Response:
        if found := cases.case(self.viewer, self.target, **self.asked(NamesSerializer)):
            return Response(found)
        raise Http404


class Case(CaseApi):
    @extend_schema(
        summary="Every rater's marks on a target", parameters=[NamesSerializer], responses=CaseSerializer
    )
    def get(self, request: Request, slug: str, pk: int) -> Response:
        return self.case()


class AboutPointsSerializer(serializers.Serializer):
    basis = serializers.CharField()
    points = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        min_length=1,
        max_length=1200,
        help_text="Names of points and regions.",
    )
    raters = serializers.ListField(child=serializers.IntegerField(), max_length=1000, default=list)


class PlaceSerializer(MarkSerializer):
    name = None  # type: ignore[assignment]


class DecisionSerializer(AboutPointsSerializer):
    action = serializers.ChoiceField(
        [*Decision.Action.values, review.UNDO],
        help_text="`pick` and `drop` take `raters`; `place` takes `mark` for a point, `rings` for a region.",
    )
    mark = PlaceSerializer(required=False)
    rings = RingsField(required=False)


class Decide(CaseApi):
    @extend_schema(
        summary="Settle points and regions",
        parameters=[NamesSerializer],
        request=DecisionSerializer,
        responses=CaseSerializer,
    )
    def post(self, request: Request, slug: str, pk: int) -> Response:
        review.decide(self.viewer, self.target, **self.valid(DecisionSerializer))
        return self.case()


class SendBackSerializer(AboutPointsSerializer):
    note = serializers.CharField(max_length=2000, allow_blank=True, default="")


class SendBack(CaseApi):
    @extend_schema(
        summary="Send the target back to `raters`, or with none, to one more expert",
        parameters=[NamesSerializer],
        request=SendBackSerializer,
        responses=CaseSerializer,
    )
    def post(self, request: Request, slug: str, pk: int) -> Response:
        review.send_back(self.viewer, self.target, **self.valid(SendBackSerializer))
        return self.case()
