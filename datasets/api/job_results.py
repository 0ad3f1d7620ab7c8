"""What each kind of job gives, for the OpenAPI document: the keys that a program can rely on."""

from typing import Any

from drf_spectacular.extensions import OpenApiSerializerFieldExtension
from rest_framework import serializers
from rest_framework.serializers import CharField, DictField, FloatField, IntegerField, ListField

from datasets.api.evaluations import EvaluationSerializer, EvaluationSummarySerializer
from datasets.api.releases import CountsSerializer
from projects.api.base import CurveSerializer, JobResultField


class SkipSerializer(serializers.Serializer):
    file = CharField()
    row = IntegerField(allow_null=True)
    cause = CharField()


class MapCountsSerializer(serializers.Serializer):
    depth = IntegerField()
    thermal = IntegerField()
    waiting = IntegerField(help_text="Depth maps whose photos are yet to come.")
    excluded = IntegerField(required=False, help_text="Thermal images that became their photos' maps.")
    sent = ListField(child=CharField(), help_text="The kinds that the files hold.")


class ImportResultSerializer(serializers.Serializer):
    """Of `import`. The counts are of what is new."""

    images = IntegerField()
    annotations = IntegerField()
    revised = IntegerField()
    twins = IntegerField(required=False, help_text="Stickered photos paired with a clean twin.")
    maps = MapCountsSerializer(required=False)
    held = IntegerField(required=False, help_text="With DICOM: images held back for burned-in text.")
    undeclared = IntegerField(
        required=False, help_text="With DICOM: images that may show text, and are not held."
    )
    predictions = IntegerField()
    skipped = SkipSerializer(many=True)


class PreviewResultSerializer(serializers.Serializer):
    """Of `preview`, an import's dry run."""

    files = IntegerField()
    annotations = IntegerField()
    predictions = IntegerField()
    skipped = SkipSerializer(many=True)
    upload = serializers.UUIDField(required=False, help_text="To import after all.")
    started = IntegerField(required=False, help_text="The import's job, if that began at once.")


class DedupResultSerializer(serializers.Serializer):
    """Of `dedup`."""

    groups = ListField(child=ListField(child=CharField()), help_text="Of image names.")


class MeanDistanceSerializer(serializers.Serializer):
    mean = FloatField(allow_null=True)


class PointAgreementSerializer(serializers.Serializer):
    inter = MeanDistanceSerializer()
    intra = MeanDistanceSerializer()


class AgreementResultSerializer(PointAgreementSerializer):
    """Of `agreement`."""

    unit = CharField(help_text="`mm` or `px`.")
    points = DictField(child=PointAgreementSerializer())


class ConsensusResultSerializer(serializers.Serializer):
    """Of `consensus`."""

    targets = IntegerField()
    disputed = IntegerField()
    unsettled = IntegerField()
    to_review = IntegerField()


class TrainResultSerializer(serializers.Serializer):
    """Of `train`."""

    locator = CharField()
    curves = CurveSerializer(many=True, required=False)
    skipped = SkipSerializer(many=True)


class PreannotateResultSerializer(serializers.Serializer):
    """Of `preannotate`."""

    locator = CharField()
    predicted = IntegerField()
    failed = IntegerField()
    skipped = SkipSerializer(many=True)


class ReleaseResultSerializer(CountsSerializer):
    """Of `release`."""

    version = IntegerField()
    checksum = CharField()
    splits = DictField(child=CountsSerializer())
    without_subject = IntegerField()
    unsettled = IntegerField()


class ExportResultSerializer(serializers.Serializer):
    """Of `export`."""

    url = CharField(required=False, help_text="The zip's path. Absent if a command wrote a folder.")
    name = CharField()
    format = CharField()
    regions_left_out = serializers.BooleanField(required=False, help_text="The format cannot hold them.")
    version = IntegerField(allow_null=True)
    files = IntegerField()


class EvaluateResultSerializer(EvaluationSerializer):
    """Of `evaluate`."""

    skipped = SkipSerializer(many=True)


class CompareResultSerializer(serializers.Serializer):
    """Of `compare`."""

    version = IntegerField()
    split = CharField()
    results = EvaluationSummarySerializer(many=True, help_text="The best first.")
    skipped = SkipSerializer(many=True)


RESULTS: dict[str, type[serializers.Serializer]] = {
    "import": ImportResultSerializer,
    "preview": PreviewResultSerializer,
    "dedup": DedupResultSerializer,
    "agreement": AgreementResultSerializer,
    "consensus": ConsensusResultSerializer,
    "train": TrainResultSerializer,
    "preannotate": PreannotateResultSerializer,
    "release": ReleaseResultSerializer,
    "export": ExportResultSerializer,
    "evaluate": EvaluateResultSerializer,
    "compare": CompareResultSerializer,
}


class JobResultSchema(OpenApiSerializerFieldExtension):
    target_class = JobResultField

    def map_serializer_field(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        known = [auto_schema.resolve_serializer(result, "response").ref for result in RESULTS.values()]
        other = {"type": "object", "description": "Of any other kind."}
        return {"anyOf": [*known, other]}
