from typing import Any

from django.urls import reverse
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark.landmarks import BODIES
from acumark.rules import sets
from projects.actions.rules import set_rules, try_rules
from projects.api import documents
from projects.api.base import ProjectApi
from projects.models import Image, SchemeVersion


class OwnRulesSerializer(serializers.Serializer):
    detector = serializers.ChoiceField(
        list(BODIES), allow_null=True, help_text="Null for rules on points that experts place."
    )
    rules = documents.rules(help_text="The scheme's own rules, as in a scheme file.")


class RulesSerializer(OwnRulesSerializer):
    version = serializers.IntegerField()
    in_force = documents.rules(help_text="With the built-in rules of the other points, and their helpers.")

    def to_representation(self, instance: SchemeVersion) -> dict[str, Any]:
        scheme = instance.scheme
        rule_set = sets.standing_on(scheme, sets.body_of(scheme))
        return {
            "version": instance.number,
            "detector": rule_set.body,
            "rules": scheme.rules,
            "in_force": rule_set.rules,
        }


class NewRulesSerializer(OwnRulesSerializer):
    based_on = serializers.IntegerField(required=False, min_value=1, help_text="The version that was edited.")


class RulesTrialSerializer(OwnRulesSerializer):
    image = serializers.IntegerField(required=False, allow_null=True, help_text="Default: the first.")


class RulesPreviewSerializer(serializers.Serializer):
    landmarks = documents.LandmarkPlaceSerializer(many=True)
    points = documents.ConstructionSerializer(many=True)
    postures = serializers.DictField(child=serializers.CharField())
    posture = serializers.CharField()
    box = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    image = documents.TriedImageSerializer(
        allow_null=True, help_text="The one that was tried, and its neighbours."
    )
    drawing = documents.document(
        documents.DrawingSerializer(),
        allow_null=True,
        help_text="If set, the places are on this picture.",
    )
    notice = serializers.CharField()


class Rules(ProjectApi):
    serializer_class = RulesSerializer

    @extend_schema(summary="The rules of the current scheme")
    def get(self, request: Request, slug: str) -> Response:
        return self.show(self.find(SchemeVersion, pk=self.project.scheme_version_id))

    @extend_schema(
        summary="Store the scheme with these rules as its next version",
        request=NewRulesSerializer,
        responses={200: RulesSerializer, 409: OpenApiResponse(description="`based_on` is not the newest.")},
    )
    def put(self, request: Request, slug: str) -> Response:
        return self.show(set_rules(self.project, **self.valid(NewRulesSerializer)))


class RulesPreview(ProjectApi):
    serializer_class = RulesPreviewSerializer

    @extend_schema(
        summary="Try rules on an image or a drawing, storing nothing", request=RulesTrialSerializer
    )
    def post(self, request: Request, slug: str) -> Response:
        trial, image = self.valid(RulesTrialSerializer), None
        if trial["detector"]:
            first = self.viewer.visible(Image).filter(excluded=False).order_by("pk")
            image = self.find(Image, pk=trial["image"]) if trial.get("image") else first.first()
        result = try_rules(self.project, trial["detector"], trial["rules"], image)
        return self.show(result | {"image": image and self._described(image)})

    def _described(self, image: Image) -> dict[str, Any]:
        others = self.viewer.visible(Image).filter(excluded=False).order_by("pk").values_list("pk", flat=True)
        return {
            "id": image.pk,
            "name": image.name,
            "width": image.width,
            "height": image.height,
            "preview_url": reverse("api-image-picture", args=[self.project.slug, image.pk, "preview"]),
            "full_url": reverse("api-image-picture", args=[self.project.slug, image.pk, "full"]),
            "previous": others.filter(pk__lt=image.pk).last(),
            "next": others.filter(pk__gt=image.pk).first(),
        }
