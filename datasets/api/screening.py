from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets import screening
from datasets.browsing.bulk import MAX_IDS
from datasets.browsing.filters import MAX_ID
from projects.api.base import ProjectApi
from projects.api.images import ImageSerializer
from projects.models import Image


class HeldFilters(serializers.Serializer):
    state = serializers.ChoiceField(
        [str(text) for text in screening.LISTED],
        default="held",
        help_text="`undeclared` are ultrasound and screen captures whose files say nothing. They are not held.",
    )


class ScreeningSerializer(serializers.Serializer):
    decision = serializers.ChoiceField(list(screening.DECISIONS))
    ids = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=MAX_ID), max_length=MAX_IDS, default=list
    )


class ScreenedSerializer(serializers.Serializer):
    changed = serializers.IntegerField()


class Held(ProjectApi):
    serializer_class = ImageSerializer

    @extend_schema(
        summary="Medical images that may show burned-in text",
        operation_id="held_list",
        parameters=[HeldFilters],
        responses=ImageSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        images = screening.listed(self.viewer.visible(Image), self.asked(HeldFilters)["state"])
        return self.page(images.select_related("subject").prefetch_related("project", "targets"))

    @extend_schema(
        summary="Let them in, exclude them, or hold them back",
        request=ScreeningSerializer,
        responses={200: ScreenedSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        asked = self.valid(ScreeningSerializer)
        images = self.viewer.visible(Image).filter(pk__in=asked["ids"])
        return Response({"changed": screening.decide(self.project, images, asked["decision"])})
