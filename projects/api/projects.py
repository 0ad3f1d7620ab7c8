from dataclasses import asdict
from typing import Any

from django.core.exceptions import PermissionDenied
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark import schemes
from projects import access
from projects.access import Can
from projects.actions.projects import SETTINGS, change_settings, create_project, set_scheme
from projects.api.base import Api, JobSerializer, ProjectApi
from projects.models import Job, Project, SchemeVersion


class SchemeField(serializers.JSONField):
    def __init__(self, **options: Any) -> None:
        super().__init__(help_text="A built-in scheme's name, or a scheme file's content as JSON.", **options)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, str):
            # Never a path: that would open the server's files.
            return schemes.load(serializers.ChoiceField(schemes.builtin_names()).run_validation(data))
        return schemes.from_dict(data)


class ProjectSerializer(serializers.ModelSerializer):
    scheme_version = serializers.IntegerField(source="scheme_version.number", read_only=True, allow_null=True)

    class Meta:
        model = Project
        fields = ["slug", *SETTINGS, "scheme_version"]
        read_only_fields = ["slug"]


class NewProjectSerializer(serializers.ModelSerializer):
    scheme = SchemeField(required=False)

    class Meta:
        model = Project
        fields = ["slug", *SETTINGS, "scheme"]
        extra_kwargs = {"slug": {"required": False}, "name": {"required": False}}


class Projects(Api):
    serializer_class = ProjectSerializer

    @extend_schema(
        summary="Your projects", operation_id="projects_list", responses=ProjectSerializer(many=True)
    )
    def get(self, request: Request) -> Response:
        return self.page(access.projects_of(self.user).select_related("scheme_version"))

    @extend_schema(
        summary="Create a project", request=NewProjectSerializer, responses={201: ProjectSerializer}
    )
    def post(self, request: Request) -> Response:
        if not access.may_create_projects(self.user):
            raise PermissionDenied(_("Only administrators and managers create projects."))
        return self.show(create_project(manager=self.user, **self.valid(NewProjectSerializer)), 201)


class ProjectDetail(ProjectApi):
    serializer_class = ProjectSerializer
    to_read = Can.ENTER

    @extend_schema(summary="A project's settings")
    def get(self, request: Request, slug: str) -> Response:
        return self.show(self.project)

    @extend_schema(summary="Change settings")
    def patch(self, request: Request, slug: str) -> Response:
        change_settings(self.project, **self.valid(ProjectSerializer, partial=True))
        return self.show(self.project)


class PointSerializer(serializers.Serializer):
    name = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    meridian = serializers.CharField()
    side = serializers.CharField()
    hint = serializers.CharField()
    hint_reviewed = serializers.BooleanField()
    reference = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    landmark = serializers.BooleanField()


class SchemeSerializer(serializers.Serializer):
    version = serializers.IntegerField()
    name = serializers.CharField()
    points = PointSerializer(many=True)
    pairs = serializers.ListField(child=serializers.ListField(child=serializers.CharField()))
    lines = serializers.ListField(child=serializers.ListField(child=serializers.CharField()))
    picture = serializers.CharField(allow_null=True)

    def to_representation(self, instance: SchemeVersion) -> dict[str, Any]:
        scheme = instance.scheme
        return {
            "version": instance.number,
            "name": scheme.name,
            "points": [asdict(point) for point in schemes.describe(scheme, get_language())],
            "pairs": scheme.all_pairs,
            "lines": scheme.lines,
            "picture": schemes.picture_url(scheme),
        }


class NewSchemeSerializer(serializers.Serializer):
    scheme = SchemeField()


class Schemes(ProjectApi):
    serializer_class = SchemeSerializer

    @extend_schema(
        summary="Store the next version", request=NewSchemeSerializer, responses={201: SchemeSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        return self.show(set_scheme(self.project, self.valid(NewSchemeSerializer)["scheme"]), 201)


class SchemeDetail(ProjectApi):
    serializer_class = SchemeSerializer
    to_read = Can.ENTER

    @extend_schema(summary="A version of the scheme, worded for display")
    def get(self, request: Request, slug: str, number: int) -> Response:
        return self.show(self.find(SchemeVersion, number=number))


class JobDetail(ProjectApi):
    serializer_class = JobSerializer
    to_read = Can.ENTER

    @extend_schema(summary="A job's progress, and then its result or error")
    def get(self, request: Request, slug: str, pk: int) -> Response:
        return self.show(self.find(Job, pk=pk))


class Jobs(ProjectApi):
    serializer_class = JobSerializer
    to_read = Can.ENTER

    @extend_schema(summary="All jobs", operation_id="jobs_list", responses=JobSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.page(self.viewer.visible(Job))
