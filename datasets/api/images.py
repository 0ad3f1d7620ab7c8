from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.browsing import bulk, filters
from projects.api.base import ProjectApi
from projects.api.images import ImageApi, ImageSerializer
from projects.api.paging import Pages


def _refuse_unknown(request: Request, *allowed: str | None) -> None:
    """A misspelt filter would otherwise match every image."""
    if unknown := sorted(request.query_params.keys() - filters.CONDITIONS.keys() - set(allowed)):
        raise serializers.ValidationError({unknown[0]: _("There is no such filter.")})


class Images(ImageApi):
    @extend_schema(
        summary="The project's images",
        operation_id="images_list",
        parameters=[filters.Filters],
        responses=ImageSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        _refuse_unknown(request, Pages.cursor_query_param, Pages.page_size_query_param)
        images = filters.matching(self.viewer, filters.parse(request.query_params))
        return self.page(images.select_related("subject").prefetch_related("project", "targets"))


class ChangedSerializer(serializers.Serializer):
    changed = serializers.IntegerField()
    annotated = serializers.IntegerField(help_text="How many annotated images this excluded.")
    detail = serializers.CharField()


class BulkChange(ProjectApi):
    serializer_class = ChangedSerializer

    @extend_schema(summary="Change many images at once", parameters=[filters.Filters], request=bulk.Change)
    def post(self, request: Request, slug: str) -> Response:
        _refuse_unknown(request)
        # A script's empty variable would otherwise widen the change to every image.
        for name, value in request.query_params.items():
            if not str(value).strip():
                raise serializers.ValidationError({name: _("This filter needs a value.")})
        images = filters.matching(self.viewer, filters.parse(request.query_params))
        return self.show(bulk.apply(self.project, images, self.valid(bulk.Change)))
