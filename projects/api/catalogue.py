from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark import catalogue
from acumark.catalogue import Acupoint, Reading
from acumark.catalogue.picking import read_list, site_names
from acumark.errors import Refusal
from acumark.schemes.fields import MAX_POINTS
from projects.api.base import Api, texts
from projects.language import current_language

MAX_LIST = 20_000
SIDES = {"unsided": "", "left": "L", "right": "R", "both": "LR"}


class AcupointSerializer(serializers.Serializer):
    code = serializers.CharField()
    pinyin = serializers.CharField()
    simplified = serializers.CharField()
    traditional = serializers.CharField()
    meridian = serializers.CharField(help_text="The meridian's name, in the request's language.")
    sides = serializers.CharField(help_text="bilateral, midline, left, right or group.")
    sites = serializers.IntegerField()
    names = serializers.DictField(
        child=texts(""),
        help_text="Names in a scheme: `unsided`, and if bilateral `left`, `right` and `both`.",
    )


class FoundSerializer(serializers.Serializer):
    candidates = texts("The codes of the points that have exactly this name: several if it is ambiguous.")
    names = texts("What the name stands for in a scheme; empty unless it has one candidate.")
    results = AcupointSerializer(many=True, help_text="The candidates, then the partial matches.")


class NameListSerializer(serializers.Serializer):
    text = serializers.CharField(max_length=MAX_LIST, help_text="Names, parted by lines or commas.")
    both_sides = serializers.BooleanField(default=False, help_text="For bilateral points given with no side.")


class NameSerializer(serializers.Serializer):
    text = serializers.CharField()
    candidates = texts("Code, pinyin and characters of each point of that name; none if it is unknown.")
    names = texts("What it stands for in a scheme; empty unless it has one candidate.")


class Catalogue(Api):
    serializer_class = FoundSerializer

    @extend_schema(
        summary="Search the acupoint catalogue",
        parameters=[OpenApiParameter("q", description="Code, alias, pinyin or characters. Without it: all.")],
    )
    def get(self, request: Request) -> Response:
        text, points = request.query_params.get("q", "").strip(), catalogue.acupoints()
        reading = catalogue.read(text) if text else Reading(())
        found = catalogue.search(text, limit=len(points)) if text else points
        return self.show(
            {
                "candidates": [point.code for point in reading.candidates],
                "names": _names(reading),
                "results": [_entry(point, reading) for point in found],
            }
        )


class Names(Api):
    serializer_class = NameSerializer
    pagination_class = None

    @extend_schema(
        summary="Read a list of names", request=NameListSerializer, responses=NameSerializer(many=True)
    )
    def post(self, request: Request) -> Response:
        asked = self.valid(NameListSerializer)
        found, sides = read_list(asked["text"]), "LR" if asked["both_sides"] else ""
        if len(found) > MAX_POINTS:
            raise Refusal(_("The list has more than {limit} names.").format(limit=MAX_POINTS))
        rows = [
            {"text": text, "candidates": reading.candidates, "names": _names(reading, sides)}
            for text, reading in found
        ]
        return Response(self.get_serializer(rows, many=True).data)


def _names(reading: Reading, default_sides: str = "") -> list[str]:
    if len(reading.candidates) != 1:
        return []
    return site_names(reading.candidates[0], reading.side or default_sides, reading.site)


def _entry(point: Acupoint, reading: Reading) -> dict[str, Any]:
    site = reading.site if point in reading.candidates else None
    choices = SIDES if point.sides == "bilateral" else {"unsided": ""}
    return vars(point) | {
        "meridian": point.meridian_name(current_language()),
        "names": {choice: site_names(point, sides, site) for choice, sides in choices.items()},
    }
