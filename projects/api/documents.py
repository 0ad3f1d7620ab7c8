"""The shapes of scheme and rule documents, for OpenAPI alone. The library checks them, with better messages."""

from typing import Any

from drf_spectacular.drainage import set_override
from drf_spectacular.extensions import OpenApiSerializerExtension
from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, ChoiceField, DictField, FloatField, ListField

from acumark.landmarks import BODIES
from acumark.rules.syntax import KEYS


def document(shape: serializers.Field, **options: Any) -> serializers.JSONField:
    """A field that passes JSON on as it is, and is described as `shape`."""
    field = type("DocumentField", (serializers.JSONField,), {})
    set_override(field, "field", shape)
    return field(**options)


def names(**options: Any) -> ListField:
    return ListField(child=CharField(), **options)


def numbers(**options: Any) -> ListField:
    return ListField(child=FloatField(), **options)


def _line() -> ListField:
    return names(required=False, min_length=2, max_length=2)


class RuleSerializer(serializers.Serializer):
    """Its kind decides which of the other keys it needs."""

    kind = ChoiceField(list(KEYS))
    at = CharField(required=False)
    to = CharField(required=False)
    towards = CharField(required=False)
    along, unit, first, second = _line(), _line(), _line(), _line()
    share = FloatField(required=False)
    distance = FloatField(required=False)
    angle = FloatField(required=False, help_text="In degrees.")
    span = CharField(required=False)
    cun = FloatField(required=False)
    weights = DictField(child=FloatField(), required=False, help_text="By landmark. They sum to 1.")
    postures = names(required=False)
    side = CharField(required=False, help_text="`left` or `right`.")

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {"from": CharField(required=False)}  # a word of Python's


def rules(**options: Any) -> serializers.JSONField:
    """By the name of their point."""
    return document(DictField(child=RuleSerializer()), **options)


class PointDocumentSerializer(serializers.Serializer):
    name = CharField()
    landmark = BooleanField(required=False)
    hint = DictField(child=CharField(), required=False, help_text="By language: `en` and `zh`.")
    tolerance_mm = FloatField(required=False, allow_null=True)
    reference = numbers(
        required=False, allow_null=True, help_text="Shares of the picture's width and height."
    )


class PointOrName(OpenApiSerializerExtension):
    target_class = PointDocumentSerializer

    def map_serializer(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        point = auto_schema._map_serializer(self.target, direction, bypass_extensions=True)
        return {
            "oneOf": [point, {"type": "string", "description": "Where it is sent, a plain name will do."}]
        }


class RegionDocumentSerializer(serializers.Serializer):
    name = CharField()
    hint = DictField(child=CharField(), required=False, help_text="By language: `en` and `zh`.")


class RegionOrName(PointOrName):
    target_class = RegionDocumentSerializer  # type: ignore[assignment]


class SchemeDocumentSerializer(serializers.Serializer):
    name = CharField(required=False)
    points = PointDocumentSerializer(many=True, required=False, help_text="Needed unless there are regions.")
    regions = RegionDocumentSerializer(many=True, required=False)
    pairs = ListField(child=names(), required=False)
    lines = ListField(child=names(), required=False)
    normalise = names(required=False, allow_null=True)
    picture = CharField(required=False, allow_null=True, help_text="A built-in one's name, or a data URL.")
    detector = ChoiceField(list(BODIES), required=False, allow_null=True)
    rules = rules(required=False)


class WordingSerializer(serializers.Serializer):
    code = CharField()
    label = CharField()  # type: ignore[assignment]
    meridian = CharField()
    hint = DictField(child=CharField(), help_text="The built-in one, by language.")


class LandmarkPlaceSerializer(serializers.Serializer):
    name = CharField()
    at = numbers(allow_null=True)


class ConstructionSerializer(LandmarkPlaceSerializer):
    label = CharField()  # type: ignore[assignment]
    meridian = CharField()
    hint = CharField()
    helper = BooleanField(help_text="It is only a step of other rules.")
    own = BooleanField(help_text="The rule is the scheme's, and not built in.")
    rule = RuleSerializer(allow_null=True)
    words = CharField()
    hidden = BooleanField(help_text="It does not show in this posture.")
    steps = names()
    inputs = names()
    lines = ListField(child=ListField(child=numbers()))


class DrawingSerializer(serializers.Serializer):
    url = CharField()
    width = FloatField()
    height = FloatField()


class TriedImageSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = CharField()
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    preview_url = CharField()
    full_url = CharField()
    previous = serializers.IntegerField(allow_null=True)
    next = serializers.IntegerField(allow_null=True)
