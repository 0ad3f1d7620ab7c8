from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark import splits
from datasets import cards, differences
from datasets.models import Release
from datasets.releases import start_release
from projects.access import Can
from projects.api.base import JobSerializer, ProjectApi


class CountsSerializer(serializers.Serializer):
    targets = serializers.IntegerField()
    images = serializers.IntegerField()
    subjects = serializers.IntegerField()
    cases = serializers.IntegerField(required=False, help_text="Of prescriptions; the same as `targets`.")


class ReleaseSerializer(serializers.ModelSerializer):
    splits = serializers.DictField(source="facts.splits", child=CountsSerializer())
    folds = CountsSerializer(source="facts.fold_sizes", many=True, help_text="From fold 1; empty with none.")
    licence = serializers.CharField(source="facts.licence")
    scope = serializers.CharField(source="facts.scope", help_text="`internal` or `shared`.")

    class Meta:
        model = Release
        fields = ["version", "checksum", "splits", "folds", "licence", "scope", "created", "revoked"]


class ReleaseCardSerializer(ReleaseSerializer):
    card = serializers.SerializerMethodField(help_text="The dataset card, in Markdown.")

    class Meta(ReleaseSerializer.Meta):
        fields = [*ReleaseSerializer.Meta.fields, "card"]

    def get_card(self, release: Release) -> str:
        return cards.markdown(release)


class NewReleaseSerializer(serializers.Serializer):
    split = serializers.CharField(default=splits.DEFAULT_RATIOS, max_length=50)
    seed = serializers.IntegerField(default=0)
    resplit = serializers.BooleanField(default=False, help_text="Forget the splits of earlier releases.")
    stratify = serializers.CharField(
        default="", allow_blank=True, max_length=100, help_text="An attribute to balance the splits by."
    )
    folds = serializers.IntegerField(
        default=None,
        allow_null=True,
        min_value=2,
        max_value=splits.MAX_FOLDS,
        help_text="Also divide train and val together into so many folds.",
    )
    scope = serializers.ChoiceField(
        ["internal", "shared"],
        default="internal",
        help_text="`shared` takes only those who consented to that.",
    )
    dry_run = serializers.BooleanField(default=False, help_text="Only say what would go in.")


class Releases(ProjectApi):
    serializer_class = ReleaseSerializer
    to_read = Can.PULL

    @extend_schema(
        summary="The project's releases", operation_id="releases_list", responses=ReleaseSerializer(many=True)
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.page(self.viewer.visible(Release))

    @extend_schema(summary="Freeze a release", request=NewReleaseSerializer, responses={202: JobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        return self.accepted(start_release(self.project, self.user, **self.valid(NewReleaseSerializer)))


class OneRelease(ProjectApi):
    serializer_class = ReleaseCardSerializer
    to_read = Can.PULL

    @extend_schema(summary="A release, with its dataset card")
    def get(self, request: Request, slug: str, version: int) -> Response:
        return self.show(self.find(Release, version=version))


class ReleasePairSerializer(serializers.Serializer):
    old = serializers.IntegerField(default=None, min_value=1, help_text="Default: the one before `new`.")
    new = serializers.IntegerField(default=None, min_value=1, help_text="Default: the newest.")


class AddedAndRemovedSerializer(serializers.Serializer):
    added = serializers.ListField(child=serializers.CharField())
    removed = serializers.ListField(child=serializers.CharField())


class CrossingSerializer(serializers.Serializer):
    old = serializers.CharField()
    new = serializers.CharField()
    count = serializers.IntegerField()


class SplitChangesSerializer(serializers.Serializer):
    images = CrossingSerializer(many=True, help_text="How many went from one split to another.")
    subjects = serializers.ListField(child=serializers.CharField(), help_text="Those who changed split.")
    other_fold = serializers.IntegerField()


class MovesSerializer(serializers.Serializer):
    moved = serializers.IntegerField()
    mean = serializers.FloatField(allow_null=True)
    largest = serializers.FloatField(allow_null=True)


class PointMovesSerializer(MovesSerializer):
    name = serializers.CharField()


class OneMoveSerializer(serializers.Serializer):
    image = serializers.CharField()
    target = serializers.CharField()
    point = serializers.CharField()
    distance = serializers.FloatField()


class PointChangesSerializer(MovesSerializer):
    unit = serializers.CharField(help_text="`mm` or `px`.")
    compared = serializers.IntegerField(help_text="How many points both schemes have.")
    targets = serializers.IntegerField(help_text="Those with a point that moved.")
    placed = serializers.IntegerField()
    unplaced = serializers.IntegerField()
    visibility = serializers.IntegerField(help_text="Points that changed between visible and occluded.")
    by_point = PointMovesSerializer(many=True)
    furthest = OneMoveSerializer(many=True)


class OneRegionsChangesSerializer(serializers.Serializer):
    name = serializers.CharField()
    changed = serializers.IntegerField()
    dice = serializers.FloatField(help_text="The mean, between the old and the new of those that changed.")
    lowest = serializers.FloatField()


class OutlineChangeSerializer(serializers.Serializer):
    image = serializers.CharField()
    target = serializers.CharField()
    region = serializers.CharField()
    dice = serializers.FloatField()


class RegionChangesSerializer(AddedAndRemovedSerializer):
    targets = serializers.IntegerField(help_text="Those with a region that changed, came or went.")
    changed = serializers.IntegerField()
    drawn = serializers.IntegerField()
    erased = serializers.IntegerField()
    by_region = OneRegionsChangesSerializer(many=True)
    furthest = OutlineChangeSerializer(many=True)


class SchemeChangesSerializer(AddedAndRemovedSerializer):
    reordered = serializers.BooleanField()
    changed = serializers.ListField(child=serializers.CharField(), help_text="Keys of the scheme file.")


@extend_schema_field({"type": ["string", "integer", "null"]})
class SettingField(serializers.JSONField):
    pass


class SettingChangeSerializer(serializers.Serializer):
    name = serializers.CharField()
    old = SettingField()
    new = SettingField()


class ReleaseChangesSerializer(serializers.Serializer):
    old = serializers.IntegerField()
    new = serializers.IntegerField()
    same = serializers.BooleanField(help_text="Whether the checksums are equal.")
    images = AddedAndRemovedSerializer()
    subjects = AddedAndRemovedSerializer()
    targets = serializers.DictField(child=serializers.IntegerField(), help_text="`added`, `removed`, `kept`.")
    details = serializers.DictField(
        child=serializers.IntegerField(), help_text="How many images have another subject, scale and so on."
    )
    splits = SplitChangesSerializer()
    sizes = serializers.DictField(
        child=serializers.DictField(child=CountsSerializer()), help_text="`old` and `new`, by split."
    )
    points = PointChangesSerializer()
    regions = RegionChangesSerializer(required=False, help_text="Only if either scheme has regions.")
    scheme = SchemeChangesSerializer()
    settings = SettingChangeSerializer(many=True)


class ReleaseChanges(ProjectApi):
    serializer_class = ReleaseChangesSerializer
    to_read = Can.PULL

    @extend_schema(summary="What changed between two releases", parameters=[ReleasePairSerializer])
    def get(self, request: Request, slug: str) -> Response:
        pair = differences.find_pair(self.project, **self.asked(ReleasePairSerializer))
        return self.show(differences.compare(*pair, opaque=not self.viewer.can(Can.MANAGE)))
