from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from annotate.api.tasks import TaskApi
from projects import companions
from projects.api.layers import KIND, PACKING, VALUES


class TaskLayer(TaskApi):
    @extend_schema(
        summary="The measured values over the task's picture",
        description=PACKING,
        parameters=[KIND],
        responses=VALUES,
    )
    def get(self, request: Request, pk: UUID, kind: str) -> HttpResponse:
        self.require_in_reach()
        own = self.shown_image().companions
        return companions.response(request, get_object_or_404(own, kind=kind, current=True))
