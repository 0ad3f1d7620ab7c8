from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from projects import companions
from projects.api.images import ImageApi
from projects.models import Companion

VALUES = {(200, "application/octet-stream"): OpenApiTypes.BINARY}
KIND = OpenApiParameter("kind", str, "path", enum=Companion.Kind.values)
PACKING = (
    "A line of JSON with `width`, `height`, `type` (`uint16` or `float32`), `scale`, `offset`, `hole` and "
    "`facts`. Then, row by row, the lowest byte of every value, then the next byte of every value, and so on."
)


class LayerSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text=", ".join(Companion.Kind.values))
    url = serializers.CharField(help_text="Of the values.")


class ImageLayer(ImageApi):
    @extend_schema(
        summary="The measured values over the image", description=PACKING, parameters=[KIND], responses=VALUES
    )
    def get(self, request: Request, slug: str, pk: int, kind: str) -> HttpResponse:
        return companions.response(request, self.find(Companion, image=pk, kind=kind, current=True))
