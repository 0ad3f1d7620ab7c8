from dataclasses import asdict
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _
from drf_spectacular.utils import (
    OpenApiResponse,
    extend_schema,
    extend_schema_field,
)
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark import schemes
from acumark.errors import Refusal
from acumark.schemes.editing import wording
from acumark.schemes.files import MAX_FILE_BYTES
from acumark.schemes.values import Invalid, shown
from projects.access import Can
from projects.actions.projects import set_scheme
from projects.api import documents
from projects.api.base import ProjectApi
from projects.language import current_language
from projects.models import SchemeVersion


@extend_schema_field(
    {"oneOf": [{"$ref": "#/components/schemas/SchemeDocument"}, {"type": "string"}]}  # the preview defines it
)
class SchemeField(serializers.JSONField):
    def __init__(self, **options: Any) -> None:
        super().__init__(help_text="A built-in scheme's name, or a scheme file's content as JSON.", **options)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, str):
            # Never a path: that would open the server's files.
            return schemes.load(serializers.ChoiceField(schemes.builtin_names()).run_validation(data))
        try:
            return schemes.from_dict(data)
        except Invalid as error:
            # With no line to point to, the point's name says where the fault is.
            match error.place:
                case ("points", int(index), "landmark" | "hint" | "tolerance_mm" | "reference", *_rest):
                    raise Refusal(f"{shown(data['points'][index].get('name'))}: {error}") from error
                case ("regions", int(index), "hint", *_rest):
                    raise Refusal(f"{shown(data['regions'][index].get('name'))}: {error}") from error
            raise


class PointSerializer(serializers.Serializer):
    name = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    meridian = serializers.CharField()
    side = serializers.CharField()
    hint = serializers.CharField()
    hint_reviewed = serializers.BooleanField()
    reference = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    landmark = serializers.BooleanField()


class SchemeRegionSerializer(serializers.Serializer):
    name = serializers.CharField()
    side = serializers.CharField()
    hint = serializers.CharField()
    hint_reviewed = serializers.BooleanField()


class SchemeSerializer(serializers.Serializer):
    version = serializers.IntegerField()
    name = serializers.CharField()
    points = PointSerializer(many=True)
    regions = SchemeRegionSerializer(many=True)
    pairs = serializers.ListField(child=serializers.ListField(child=serializers.CharField()))
    lines = serializers.ListField(child=serializers.ListField(child=serializers.CharField()))
    picture = serializers.CharField(allow_null=True)

    def to_representation(self, instance: SchemeVersion) -> dict[str, Any]:
        scheme = instance.scheme
        return {
            "version": instance.number,
            "name": scheme.name,
            "points": [asdict(point) for point in schemes.describe(scheme, current_language())],
            "regions": [asdict(region) for region in schemes.describe_regions(scheme, current_language())],
            "pairs": scheme.all_pairs + scheme.region_pairs,
            "lines": scheme.lines,
            "picture": schemes.picture_url(scheme),
        }


class VersionSerializer(serializers.Serializer):
    version = serializers.IntegerField(source="number")
    created = serializers.DateTimeField()
    name = serializers.CharField(source="scheme.name")
    names = serializers.ListField(source="scheme.names", child=serializers.CharField())
    regions = serializers.ListField(source="scheme.region_names", child=serializers.CharField())
    file = serializers.SerializerMethodField(help_text="The YAML file, for a browser that is logged in.")

    def get_file(self, version: SchemeVersion) -> str:
        return reverse("scheme-file", args=[version.project.slug, version.number])


class NewSchemeSerializer(serializers.Serializer):
    scheme = SchemeField()
    based_on = serializers.IntegerField(
        required=False, min_value=0, help_text="The version that was edited, or 0 if the project had none."
    )


class SourceSerializer(serializers.Serializer):
    scheme = SchemeField(required=False)
    file = serializers.FileField(required=False, help_text="YAML or JSON.")
    version = serializers.IntegerField(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs) != 1:
            raise Refusal(_("Send one of “scheme”, “file” and “version”."))
        return attrs


class PreviewSerializer(serializers.Serializer):
    scheme = documents.SchemeDocumentSerializer(help_text="As in a scheme file, with every key present.")
    wording = documents.WordingSerializer(many=True, help_text="For each point.")
    yaml = serializers.CharField()

    def to_representation(self, instance: schemes.Scheme) -> dict[str, Any]:
        return {
            "scheme": asdict(instance),
            "wording": wording(instance, current_language()),
            "yaml": schemes.dump(instance),
        }


class Schemes(ProjectApi):
    serializer_class = VersionSerializer

    @extend_schema(
        summary="The scheme's versions", operation_id="schemes_list", responses=VersionSerializer(many=True)
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.page(self.viewer.visible(SchemeVersion).select_related("project").defer("definition"))

    @extend_schema(
        summary="Store the next version",
        request=NewSchemeSerializer,
        responses={201: SchemeSerializer, 409: OpenApiResponse(description="`based_on` is not the newest.")},
    )
    def post(self, request: Request, slug: str) -> Response:
        version = set_scheme(self.project, **self.valid(NewSchemeSerializer))
        return Response(SchemeSerializer(version).data, status=201)


class SchemePreview(ProjectApi):
    serializer_class = PreviewSerializer

    @extend_schema(summary="Check a scheme and give it in full, storing nothing", request=SourceSerializer)
    def post(self, request: Request, slug: str) -> Response:
        source = self.valid(SourceSerializer)
        if file := source.get("file"):
            return self.show(schemes.parse(file.read(MAX_FILE_BYTES + 1), file.name))
        return self.show(source.get("scheme") or self.find(SchemeVersion, number=source["version"]).scheme)


class SchemeDetail(ProjectApi):
    serializer_class = SchemeSerializer
    to_read = Can.ENTER

    @extend_schema(summary="A version of the scheme, worded for display")
    def get(self, request: Request, slug: str, number: int) -> Response:
        return self.show(self.find(SchemeVersion, number=number))
