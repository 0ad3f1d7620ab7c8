from typing import Any

from django.db import transaction
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects import renditions
from projects.access import Can
from projects.actions import images
from projects.api.base import ProjectApi
from projects.models import Image, Target

JPEG = {(200, "image/jpeg"): OpenApiTypes.BINARY}
SIZE = OpenApiParameter("size", str, "path", enum=[size.value for size in renditions.Size])


class TargetSerializer(serializers.Serializer):
    id = serializers.IntegerField(allow_null=True, default=None, help_text="Null for a new target.")
    number = serializers.CharField(source="label", read_only=True)
    box = serializers.ListField(
        child=serializers.FloatField(), min_length=4, max_length=4, allow_null=True, default=None
    )
    side = serializers.ChoiceField(Target.Side.choices, allow_blank=True, default="")
    annotated = serializers.SerializerMethodField()

    def get_annotated(self, target: Target) -> bool:
        return target.annotated


class TargetsSerializer(serializers.Serializer):
    targets = TargetSerializer(many=True)


@extend_schema_field({"type": "array", "items": {"type": "number"}, "nullable": True})
class ScaleField(serializers.ReadOnlyField):
    """Millimetres per pixel in x and y."""


class ImageSerializer(serializers.ModelSerializer):
    subject = serializers.CharField(source="subject.code", allow_null=True)
    attributes = serializers.DictField(child=serializers.CharField())
    mm_per_px = ScaleField()
    targets = TargetSerializer(many=True)

    class Meta:
        model = Image
        fields = [
            "id", "name", "sha256", "width", "height", "subject", "attributes", "mm_per_px", "excluded", "split",
            "copy_group", "targets",
        ]  # fmt: skip


class ImageChangeSerializer(serializers.Serializer):
    subject = serializers.CharField(max_length=100, allow_blank=True, required=False)
    mm_per_px = serializers.FloatField(allow_null=True, required=False)
    excluded = serializers.BooleanField(required=False)


class ImageApi(ProjectApi):
    serializer_class: Any = ImageSerializer
    to_read = Can.REVIEW


class ImageDetail(ImageApi):
    @extend_schema(summary="One image")
    def get(self, request: Request, slug: str, pk: int) -> Response:
        return self.show(self.find(Image, pk=pk))

    @extend_schema(summary="Set its subject or scale, or exclude it", request=ImageChangeSerializer)
    @transaction.atomic
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        image, change = self.find(Image, pk=pk), self.valid(ImageChangeSerializer, partial=True)
        if "subject" in change:
            images.set_subject(image, change["subject"])
        if "mm_per_px" in change:
            images.set_scale(image, change["mm_per_px"])
        if "excluded" in change:
            images.set_excluded(Image.objects.filter(pk=pk), change["excluded"])
        return self.show(self.find(Image, pk=pk))


class ImageTargets(ImageApi):
    serializer_class = TargetsSerializer

    @extend_schema(summary="Replace the image's targets")
    def put(self, request: Request, slug: str, pk: int) -> Response:
        image = self.find(Image, pk=pk)
        images.set_targets(image, self.valid(TargetsSerializer)["targets"])
        return self.show({"targets": image.targets.order_by("pk")})


class ImagePicture(ImageApi):
    @extend_schema(summary="The picture, upright and without tags", parameters=[SIZE], responses=JPEG)
    def get(self, request: Request, slug: str, pk: int, size: renditions.Size) -> HttpResponse:
        return renditions.response(request, self.find(Image, pk=pk), size)
