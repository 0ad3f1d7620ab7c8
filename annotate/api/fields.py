from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from acumark.regions.outlines import MAX_RINGS, MAX_VERTICES, are_rings
from annotate.marks import region_marks, to_marks
from annotate.models import Marks
from projects.api.images import ScaleField
from projects.api.layers import LayerSerializer
from projects.models.projects import scheme_of


class ShownTargetSerializer(serializers.Serializer):
    # What the editor and the review screen both need to draw a target.
    scheme = serializers.IntegerField()
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    preview_url = serializers.CharField()
    full_url = serializers.CharField()
    box = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    side = serializers.CharField()
    mm_per_px = ScaleField()
    layers = LayerSerializer(many=True, required=False, help_text="Absent for a plain photo.")


class MarkSerializer(serializers.Serializer):
    """Pixels of the upright image, from the top-left corner of the first pixel."""

    name = serializers.CharField()
    x = serializers.FloatField(allow_null=True, required=False)
    y = serializers.FloatField(allow_null=True, required=False)
    visibility = serializers.ChoiceField([(0, "absent"), (1, "occluded"), (2, "visible")], default=2)


@extend_schema_field(MarkSerializer(many=True))
class MarksField(serializers.Field):
    """Passes the list on for `marks.to_array` to check: a serializer per mark would double a submit's cost."""

    def to_internal_value(self, data: Any) -> list[Any]:
        if not isinstance(data, list):
            raise serializers.ValidationError(_("This must be a list of points."))
        return data

    def to_representation(self, value: Marks) -> list[dict[str, Any]]:
        scheme = scheme_of(value.scheme_version_id)
        return to_marks(value.array(scheme), scheme.names)


@extend_schema_field({"type": "array", "items": {"type": "array", "items": {"type": "number"}}})
class RingsField(serializers.JSONField):
    """Passed on for `read_rings` to check against the image and the limits."""

    def __init__(self, **options: Any) -> None:
        about = (
            "Each ring is x0, y0, x1, y1... inside the image, with at least 3 vertices. They are filled "
            f"even-odd. With no rings, the region is absent. At most {MAX_RINGS} rings and {MAX_VERTICES} vertices."
        )
        super().__init__(help_text=about, **options)

    def to_internal_value(self, data: Any) -> Any:
        if not are_rings(data):
            raise serializers.ValidationError(_("These must be lists of numbers: x, y, x, y and so on."))
        return data


class RegionSerializer(serializers.Serializer):
    name = serializers.CharField()
    rings = RingsField()


@extend_schema_field(RegionSerializer(many=True))
class RegionsField(serializers.Field):
    """Passes the list on for `marks.to_regions` to check."""

    def to_internal_value(self, data: Any) -> list[Any]:
        if not isinstance(data, list):
            raise serializers.ValidationError(_("This must be a list of regions."))
        return data

    def to_representation(self, value: Marks) -> list[dict[str, Any]]:
        return region_marks(value.regions, scheme_of(value.scheme_version_id).region_names)
