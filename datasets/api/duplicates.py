from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.duplicates import review
from datasets.duplicates.threshold import set_threshold
from projects.access import Can
from projects.api.base import JobSerializer, ProjectApi


class Names(serializers.ListField):
    child = serializers.CharField()


class GroupsSerializer(serializers.Serializer):
    threshold = serializers.FloatField()
    groups = serializers.ListField(child=Names())
    keepers = Names(help_text="The best of each group.")
    copies = Names(help_text="Each repeats a better member of its group.")
    look_alikes = Names(help_text="The other members.")
    mixed = serializers.ListField(child=Names(), help_text="The groups that hold several subjects.")
    same_bytes = serializers.ListField(child=Names(), help_text="The names of each image that has several.")


class SearchSerializer(serializers.Serializer):
    threshold = serializers.FloatField(required=False, help_text="Kept for later searches.")


class Duplicates(ProjectApi):
    serializer_class = GroupsSerializer
    to_read = Can.REVIEW

    @extend_schema(summary="Groups of copies and look-alikes, by image name")
    def get(self, request: Request, slug: str) -> Response:
        return self.show(review.report(self.project))

    @extend_schema(summary="Look for copies", request=SearchSerializer, responses={202: JobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        if (threshold := self.valid(SearchSerializer).get("threshold")) is not None:
            set_threshold(self.project, threshold)
        return self.start("dedup")


class ExclusionSerializer(serializers.Serializer):
    look_alikes = serializers.BooleanField(default=False, write_only=True, help_text="Exclude these too.")
    excluded = serializers.IntegerField(read_only=True)
    annotated = serializers.IntegerField(read_only=True, help_text="How many of those have annotations.")


class BroughtBackSerializer(serializers.Serializer):
    brought_back = serializers.IntegerField()


class ExcludeDuplicates(ProjectApi):
    serializer_class = ExclusionSerializer

    @extend_schema(summary="Exclude the copies, and keep the best image of each")
    def post(self, request: Request, slug: str) -> Response:
        return self.show(review.exclude_copies(self.project, self.valid(ExclusionSerializer)["look_alikes"]))

    @extend_schema(
        summary="Bring back all that was excluded this way", responses={200: BroughtBackSerializer}
    )
    def delete(self, request: Request, slug: str) -> Response:
        return Response({"brought_back": review.bring_back_copies(self.project)})
