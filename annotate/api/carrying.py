from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotate import carrying
from annotate.api.tasks import CarriedMarkSerializer, TaskApi


class CarriedSerializer(serializers.Serializer):
    points = CarriedMarkSerializer(many=True)


class TaskCarry(TaskApi):
    @extend_schema(
        summary="Get your own points from this subject's last image, carried to this one",
        request=None,
        responses=CarriedSerializer,
    )
    def post(self, request: Request, pk: UUID) -> Response:
        self.require_in_reach()
        return Response({"points": carrying.carry_over(self.viewer.project, self.task)})
