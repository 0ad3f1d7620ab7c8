from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark import splits
from datasets.models import Release
from projects.access import Can
from projects.api.base import JobSerializer, ProjectApi


class CountsSerializer(serializers.Serializer):
    targets = serializers.IntegerField()
    images = serializers.IntegerField()
    subjects = serializers.IntegerField()


class ReleaseSerializer(serializers.ModelSerializer):
    splits = serializers.DictField(source="facts.splits", child=CountsSerializer())

    class Meta:
        model = Release
        fields = ["version", "checksum", "splits", "created"]


class NewReleaseSerializer(serializers.Serializer):
    split = serializers.CharField(default=splits.DEFAULT_RATIOS, max_length=50)
    seed = serializers.IntegerField(default=0)
    resplit = serializers.BooleanField(default=False, help_text="Forget the splits of earlier releases.")


class Releases(ProjectApi):
    serializer_class = ReleaseSerializer
    to_read = Can.PULL

    @extend_schema(summary="The project's releases", responses=ReleaseSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.page(self.viewer.visible(Release))

    @extend_schema(summary="Freeze a release", request=NewReleaseSerializer, responses={202: JobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        params = self.valid(NewReleaseSerializer)
        splits.parse_ratios(params["split"])
        return self.start("release", **params)
