from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets import duplicates
from projects.access import Can
from projects.api.base import JobSerializer, ProjectApi
from projects.models import CopyGroup


class GroupsSerializer(serializers.Serializer):
    groups = serializers.ListField(child=serializers.ListField(child=serializers.CharField()))


class Duplicates(ProjectApi):
    serializer_class = GroupsSerializer
    to_read = Can.REVIEW

    @extend_schema(summary="Groups of copies and look-alikes, by image name")
    def get(self, request: Request, slug: str) -> Response:
        return self.show({"groups": duplicates.named_groups(self.project)})

    @extend_schema(summary="Look for copies", request=None, responses={202: JobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        return self.start("dedup")


class ExcludedSerializer(serializers.Serializer):
    excluded = serializers.IntegerField(read_only=True)


class ExcludeDuplicates(ProjectApi):
    serializer_class = ExcludedSerializer

    @extend_schema(summary="Keep the best image of each group and exclude the others", request=None)
    def post(self, request: Request, slug: str) -> Response:
        return self.show({"excluded": duplicates.keep_one_of_each(self.viewer.visible(CopyGroup))})
