"""Parts of a prepared zip, for `pull`. A request costs the same however many files the zip holds."""

from collections.abc import Iterator
from itertools import pairwise

from django.core.files import File
from django.http import StreamingHttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from acumark.errors import Refusal
from acumark.spans import MAX_BYTES, MAX_SPANS, SIZE_HEADER, Span
from datasets.exporting.run import open_download
from datasets.models import Export
from projects.access import Can
from projects.api.base import ProjectApi

BLOCK = 2**20
BYTES = "application/octet-stream"


class SpansSerializer(serializers.Serializer):
    spans = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField(min_value=0), min_length=2, max_length=2),
        max_length=MAX_SPANS,
        help_text=f"Pairs of the first byte and the one after the last, in order. {MAX_BYTES >> 20} MiB in all.",
    )


class ExportSpans(ProjectApi):
    to_write = Can.PULL

    @extend_schema(
        summary="Spans of a prepared zip's bytes, one after another",
        request=SpansSerializer,
        parameters=[OpenApiParameter(SIZE_HEADER, int, OpenApiParameter.HEADER, response=[200])],
        responses={(200, BYTES): OpenApiTypes.BINARY},
    )
    def post(self, request: Request, slug: str, pk: int) -> StreamingHttpResponse:
        archive, spans = self.find(Export, pk=pk), self.valid(SpansSerializer)["spans"]
        edges = [*(edge for span in spans for edge in span), archive.size]
        if any(first > second for first, second in pairwise(edges)):
            raise Refusal(_("The spans must be in order, and within {size} bytes.").format(size=archive.size))
        if (length := sum(end - start for start, end in spans)) > MAX_BYTES:
            raise Refusal(_("Ask for at most {limit} bytes at a time.").format(limit=MAX_BYTES))
        headers = {"Content-Length": length, SIZE_HEADER: archive.size, "Cache-Control": "private, no-store"}
        blocks = _blocks(open_download(self.viewer, archive), spans)
        return StreamingHttpResponse(blocks, BYTES, headers=headers)


def _blocks(file: File, spans: list[Span]) -> Iterator[bytes]:
    """Small spans are joined, since each block costs a trip through the web server."""
    held = b""
    with file:
        for start, end in spans:
            file.seek(start)
            for at in range(start, end, BLOCK):
                held += file.read(min(BLOCK, end - at))
                if len(held) >= BLOCK // 16:
                    yield held
                    held = b""
    yield held
