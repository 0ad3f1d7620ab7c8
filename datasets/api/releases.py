from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark import splits
from acumark.formats.registry import WRITERS
from datasets.exporting.run import open_download, start_export
from datasets.models import Export, Release, Source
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


class NewExportSerializer(serializers.Serializer):
    format = serializers.ChoiceField(list(WRITERS))
    source = serializers.ChoiceField(Source.choices, default=Source.RELEASE)  # type: ignore[assignment]
    version = serializers.IntegerField(
        min_value=1, max_value=10**6, required=False, help_text="Default: the newest."
    )
    model = serializers.CharField(max_length=100, required=False, help_text="Default: the newest.")


class Exports(ProjectApi):
    to_write = Can.PULL

    @extend_schema(
        summary="Prepare a zip; the job's result gives its `url`",
        request=NewExportSerializer,
        responses={202: JobSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        return self.accepted(start_export(self.viewer, **self.valid(NewExportSerializer)))


class ExportFile(ProjectApi):
    to_read = Can.PULL

    @extend_schema(
        summary="Download a prepared zip", responses={(200, "application/zip"): OpenApiTypes.BINARY}
    )
    def get(self, request: Request, slug: str, pk: int) -> FileResponse:
        archive = self.find(Export, pk=pk)
        response = FileResponse(
            open_download(self.viewer, archive), as_attachment=True, filename=archive.name
        )
        response.block_size = 2**20
        response["Cache-Control"] = "private, no-store"
        return response
