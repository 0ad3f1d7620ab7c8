from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark.formats.registry import WRITERS
from datasets.exporting.run import open_download, start_export
from datasets.models import Export, Source
from projects.access import Can
from projects.api.base import JobSerializer, ProjectApi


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
