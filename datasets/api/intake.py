from drf_spectacular.utils import extend_schema
from rest_framework import parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets import uploads
from projects.access import Can
from projects.api.base import JobSerializer, ProjectApi


class UploadSerializer(serializers.Serializer):
    upload = serializers.UUIDField(required=False, help_text="To go on with an earlier upload.")
    files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True), default=list, write_only=True
    )
    paths = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        write_only=True,
        help_text="Each file's path below its folder.",
    )


class ImportSerializer(UploadSerializer):
    rater = serializers.CharField(
        max_length=100, allow_blank=True, default="", help_text="Where a file names none."
    )
    model = serializers.CharField(
        max_length=100,
        allow_blank=True,
        default="",
        help_text="Store the points as this model's predictions.",
    )


class Uploads(ProjectApi):
    serializer_class = UploadSerializer
    parser_classes = [parsers.MultiPartParser]
    to_write = Can.PULL

    @extend_schema(summary="Send part of a large import, up to 200 files", responses={201: UploadSerializer})
    def post(self, request: Request, slug: str) -> Response:
        return self.show({"upload": uploads.receive(self.viewer, **self.valid(UploadSerializer))}, 201)


class Imports(ProjectApi):
    parser_classes = [parsers.MultiPartParser, parsers.JSONParser]
    to_write = Can.PULL

    @extend_schema(
        summary="Import images, zips and tables; model teams send predictions",
        request=ImportSerializer,
        responses={202: JobSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        given = self.valid(ImportSerializer)
        upload = uploads.receive(self.viewer, given["files"], given["paths"], given.get("upload"))
        return self.accepted(uploads.start_import(self.viewer, upload, given["rater"], given["model"]))
