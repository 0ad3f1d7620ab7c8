"""The agreement report's shape, for OpenAPI alone. docs/agreement.md defines each figure."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, DictField, FloatField, IntegerField, ListField

from projects.api.documents import names, numbers


def _figure(**options: Any) -> FloatField:
    return FloatField(allow_null=True, **options)


class Undefinable(serializers.Serializer):
    reasons = DictField(child=CharField(), required=False, help_text="For each figure that is null, why.")


class DistancesSerializer(Undefinable):
    count = IntegerField()
    subjects = IntegerField(required=False)
    mean, median, sd, share = _figure(), _figure(), _figure(), _figure()
    interval = numbers(allow_null=True)
    within_5_mm, within_10_mm = _figure(), _figure()


class InterAndIntraSerializer(serializers.Serializer):
    inter = DistancesSerializer()
    intra = DistancesSerializer()


class WithScaleSerializer(InterAndIntraSerializer):
    unit = CharField()
    targets = IntegerField()


class In3dSerializer(WithScaleSerializer):
    on_holes = IntegerField(help_text="Marks that are left out, since their depth was not measured.")
    points = DictField(child=InterAndIntraSerializer())


class MeanSerializer(Undefinable):
    mean = _figure()


class ToMeanSerializer(MeanSerializer):
    sd = _figure()


class SecondsSerializer(MeanSerializer):
    count = IntegerField()
    median = _figure()


class VisibilityAgreementSerializer(Undefinable):
    same, kappa = _figure(), _figure()


class SpreadSerializer(Undefinable):
    covariance = ListField(child=numbers(), allow_null=True)
    major, minor, angle = _figure(), _figure(), _figure()


class IccSerializer(Undefinable):
    value = _figure()
    interval = numbers(allow_null=True)


class IccByAxisSerializer(serializers.Serializer):
    x = DictField(child=IccSerializer(), help_text="By form, such as `2,1`.")
    y = DictField(child=IccSerializer())


class MedianIccSerializer(Undefinable):
    targets = IntegerField()

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {form: _figure() for form in ("2,1", "2,k", "3,1")}


class PointReportSerializer(InterAndIntraSerializer, Undefinable):
    visibility = VisibilityAgreementSerializer()
    spread = SpreadSerializer(required=False)
    sigma = _figure(required=False)
    icc = DictField(child=IccByAxisSerializer(), required=False, help_text="`inter` and `intra`.")


class LimitsSerializer(Undefinable):
    bias = _figure()
    limits = numbers(allow_null=True)


class BlandAltmanSerializer(serializers.Serializer):
    x = LimitsSerializer()
    y = LimitsSerializer()


class OffsetSerializer(Undefinable):
    x, y, length = _figure(), _figure(), _figure()


class RaterOffsetSerializer(OffsetSerializer):
    points = DictField(child=OffsetSerializer())


class ProposalUseSerializer(Undefinable):
    annotations = IntegerField()
    points = IntegerField(help_text="Proposed points and regions.")
    accepted, untouched, moved_mean, moved_median = _figure(), _figure(), _figure(), _figure()


class OwnWorkSerializer(Undefinable):
    annotations = IntegerField()
    seconds, inter = _figure(), _figure()


class AcceptanceCheckSerializer(Undefinable):
    flagged = BooleanField()
    colleagues_untouched = _figure()


class RaterAssistanceSerializer(serializers.Serializer):
    proposals = ProposalUseSerializer()
    unassisted = OwnWorkSerializer()
    assisted = OwnWorkSerializer()
    check = AcceptanceCheckSerializer()


class RaterReportSerializer(InterAndIntraSerializer):
    group = CharField()
    annotations = IntegerField()
    seconds = SecondsSerializer()
    points = DictField(child=MeanSerializer())
    offset = RaterOffsetSerializer(required=False)
    bland_altman = BlandAltmanSerializer(required=False)
    assistance = RaterAssistanceSerializer()


class RaterPairSerializer(serializers.Serializer):
    raters = names()
    inter = DistancesSerializer()
    bland_altman = BlandAltmanSerializer(required=False)


class GroupPairSerializer(serializers.Serializer):
    groups = names()
    inter = DistancesSerializer()
    intra = DistancesSerializer(required=False)


class KindOfWorkSerializer(serializers.Serializer):
    inter = DistancesSerializer()
    seconds = SecondsSerializer()


class AssistanceSerializer(serializers.Serializer):
    unassisted = KindOfWorkSerializer()
    assisted = KindOfWorkSerializer()
    proposals = ProposalUseSerializer()
    enough_unassisted = BooleanField(required=False)


class NamedAssistanceSerializer(RaterAssistanceSerializer):
    name = CharField()


class AssistanceReportSerializer(AssistanceSerializer):
    unit = CharField()
    raters = NamedAssistanceSerializer(many=True)
    flagged = names(help_text="The raters who accept proposals unseen.")


class MeanShapeSerializer(Undefinable):
    shape = DictField(child=numbers())
    scale = _figure()


class RankedSerializer(serializers.Serializer):
    id = IntegerField()
    name = CharField()
    mean = FloatField()
    count = IntegerField()


class OverlapSerializer(Undefinable):
    """Means over the pairs in which both drew the region. docs/regions.md defines each figure."""

    count = IntegerField()
    dice, iou = _figure(), _figure()
    median = _figure(help_text="Of Dice.")
    interval = numbers(allow_null=True, help_text="Of the mean Dice.")
    boundary_count = IntegerField()
    boundary_mean, boundary_p95, hausdorff = _figure(), _figure(), _figure()
    asked = IntegerField(help_text="The pairs in which both were asked for the region.")
    only_one = IntegerField(help_text="Of those, the pairs in which one drew it and one found it absent.")


class OverlapsSerializer(serializers.Serializer):
    inter = OverlapSerializer()
    intra = OverlapSerializer()


class DiceSerializer(Undefinable):
    dice = _figure()


class RaterOverlapsSerializer(OverlapsSerializer):
    regions = DictField(child=DiceSerializer())


class PairOverlapSerializer(serializers.Serializer):
    raters = names()
    inter = OverlapSerializer()


class OverlapsByHelpSerializer(serializers.Serializer):
    unassisted = OverlapSerializer(help_text="Between two raters of whom neither had a proposal.")
    assisted = OverlapSerializer(help_text="Between two who both had one.")


class RegionsReportSerializer(OverlapsSerializer):
    unit = CharField(help_text="Of the boundary distances: `mm` or `px`.")
    targets = IntegerField()
    boundary_targets = IntegerField(help_text="Those on which boundary distances were measured.")
    order = names()
    by_region = DictField(child=OverlapsSerializer())
    by_rater = DictField(child=RaterOverlapsSerializer())
    by_pair = PairOverlapSerializer(many=True)
    assistance = OverlapsByHelpSerializer()
    worst_images = RankedSerializer(many=True, help_text="`mean` is Dice.")


class AgreementReportSerializer(InterAndIntraSerializer):
    """Directions and ICC are absent until there are annotations, and `with_scale` unless only some have one."""

    unit = CharField(help_text="`mm` or `px`.")
    scheme_version = IntegerField(allow_null=True)
    targets = IntegerField()
    subjects = IntegerField()
    to_mean = ToMeanSerializer()
    visibility = VisibilityAgreementSerializer()
    seconds = SecondsSerializer()
    points = DictField(child=PointReportSerializer())
    raters = DictField(child=RaterReportSerializer())
    order = DictField(child=names(), help_text="Of `points` and of `raters`.")
    pairs = RaterPairSerializer(many=True)
    groups = GroupPairSerializer(many=True)
    assistance = AssistanceSerializer()
    worst_images = RankedSerializer(many=True)
    icc = DictField(child=MedianIccSerializer(), required=False, help_text="`inter` and `intra`.")
    drawing = MeanShapeSerializer(required=False)
    with_scale = WithScaleSerializer(required=False)
    in_3d = In3dSerializer(required=False, help_text="On the targets that have depth and intrinsics.")
    regions = RegionsReportSerializer(required=False, help_text="Only if the scheme has regions.")
