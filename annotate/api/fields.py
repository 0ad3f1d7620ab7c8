from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotate.marks import to_marks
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
