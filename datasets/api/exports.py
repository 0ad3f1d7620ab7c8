from dataclasses import Field, fields
from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark.exports.options import ExportOptions
from acumark.formats.writers import FORMATS
from datasets.exporting.run import open_download, start_export
from datasets.models import Export, Source
from projects.access import Can
from projects.api.base import JobSerializer, ProjectApi


class NewExportSerializer(serializers.Serializer):
    def get_fields(self) -> dict[str, serializers.Field]:
        return {option.name: _field(option) for option in fields(ExportOptions)}

    def to_internal_value(self, data: Any) -> Any:
        """A misspelt option would otherwise be passed over, and give another dataset than was meant."""
        values = super().to_internal_value(data)
        unknown = dict.fromkeys(data.keys() - self.fields.keys() - {"csrfmiddlewaretoken"})
        return {"options": ExportOptions.from_dict(values | unknown)}


def _field(option: Field[Any]) -> serializers.Field:
    kind, default = option.metadata["kind"], option.default
    common: dict[str, Any] = {
        "default": list if kind is tuple else default,
        "help_text": option.metadata["help"],
        "allow_null": default is None,
    }
    if option.name in ("format", "source"):
        return serializers.ChoiceField(FORMATS if option.name == "format" else Source.choices, **common)
    if limits := option.metadata["limits"]:
        number = serializers.IntegerField if kind is int else serializers.FloatField
        return number(min_value=limits[0], max_value=limits[1], **common)
    if kind is tuple:
        return serializers.ListField(child=serializers.CharField(), **common)
    return (
        serializers.BooleanField(**common)
        if kind is bool
        else serializers.CharField(allow_blank=True, **common)
    )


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
