from typing import IO, Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark.weights import Unavailable
from annotate import live
from projects.access import Can
from projects.api.base import ProjectApi


class FrameParser(parsers.BaseParser):
    """The body is the frame itself. Django would spool a form's large file to disk."""

    media_type = "image/jpeg"

    def parse(self, stream: IO[bytes], media_type: str | None = None, parser_context: Any = None) -> Any:
        return {"frame": stream.read(live.MAX_FRAME_BYTES + 1)}


class WatchSerializer(serializers.Serializer):
    locator = serializers.ChoiceField([live.RULES, live.TRAINED], default=live.RULES)
    stream = serializers.CharField(
        max_length=40, default="", help_text="The same text for all frames of one video, to follow its hands."
    )


class LivePointSerializer(serializers.Serializer):
    name = serializers.CharField()
    x = serializers.FloatField()
    y = serializers.FloatField()
    confidence = serializers.FloatField()


class SightingSerializer(serializers.Serializer):
    side = serializers.CharField()
    points = LivePointSerializer(many=True)


class LocatedFrameSerializer(serializers.Serializer):
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    found = SightingSerializer(many=True, help_text="One for each hand, face or body.")


class Frames(ProjectApi):
    parser_classes = [FrameParser]
    to_write = Can.WATCH

    @extend_schema(
        summary="Locate the points on one camera frame, storing nothing",
        parameters=[WatchSerializer],
        request={"image/jpeg": OpenApiTypes.BINARY},
        responses={200: LocatedFrameSerializer, 424: OpenApiResponse(description="A model file is missing.")},
    )
    def post(self, request: Request, slug: str) -> Response:
        asked, frame = self.asked(WatchSerializer), dict(request.data).get("frame", b"")
        try:
            return Response(live.locate(self.viewer, frame, asked["locator"], asked["stream"]))
        except Unavailable as refusal:
            return Response({"detail": str(refusal)}, status=424)
