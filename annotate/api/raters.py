from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotate import gold, raters
from annotate.models import Rater
from projects.access import Can
from projects.api.base import ProjectApi
from projects.models import Image


class RaterSerializer(serializers.ModelSerializer):
    annotations = serializers.IntegerField(source="annotation_count", read_only=True)

    class Meta:
        model = Rater
        fields = ["id", "name", "group", "excluded", "qualified", "annotations"]
        read_only_fields = ["name"]


class Raters(ProjectApi):
    serializer_class = RaterSerializer
    to_read = Can.REVIEW

    @extend_schema(summary="Everyone who has placed points", responses=RaterSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.page(raters.with_counts(self.project, self.viewer.visible(Rater)))


class RaterDetail(ProjectApi):
    serializer_class = RaterSerializer

    @extend_schema(summary="Set a rater's group, exclude them, or end their practice")
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        raters.change_rater(self.find(Rater, pk=pk), **self.valid(RaterSerializer, partial=True))
        return self.show(raters.with_counts(self.project, self.viewer.visible(Rater)).get(pk=pk))


class GoldSerializer(serializers.Serializer):
    gold = serializers.BooleanField()


class ImageGold(ProjectApi):
    serializer_class = GoldSerializer

    @extend_schema(summary="Let new experts practise on this image's consensus, or stop that")
    def put(self, request: Request, slug: str, pk: int) -> Response:
        wanted = self.valid(GoldSerializer)
        gold.set_gold(self.project, [self.find(Image, pk=pk)], wanted["gold"])
        return self.show(wanted)
