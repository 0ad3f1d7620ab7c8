from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects import access
from projects.access import Can
from projects.actions.projects import SETTINGS, change_settings, create_project
from projects.api.base import Api, JobSerializer, ProjectApi
from projects.api.schemes import SchemeField
from projects.jobs import queueing
from projects.models import Job, Project


class ProjectSerializer(serializers.ModelSerializer):
    scheme_version = serializers.IntegerField(source="scheme_version.number", read_only=True, allow_null=True)

    class Meta:
        model = Project
        fields = ["slug", "kind", *SETTINGS, "scheme_version"]
        read_only_fields = ["slug", "kind"]


class NewProjectSerializer(serializers.ModelSerializer):
    scheme = SchemeField(required=False)

    class Meta:
        model = Project
        fields = ["slug", "kind", *SETTINGS, "scheme"]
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


class JobDetail(ProjectApi):
    serializer_class = JobSerializer
    to_read = Can.ENTER

    @extend_schema(summary="A job's progress, and then its result or error")
    def get(self, request: Request, slug: str, pk: int) -> Response:
        return self.show(self.find(Job, pk=pk))


class JobCancel(ProjectApi):
    serializer_class = JobSerializer

    @extend_schema(summary="Cancel a job; one that runs stops a moment later", request=None)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        queueing.cancel(job := self.find(Job, pk=pk))
        return self.show(job)


class JobRetry(ProjectApi):
    @extend_schema(
        summary="Try a failed or cancelled job again", request=None, responses={202: JobSerializer}
    )
    def post(self, request: Request, slug: str, pk: int) -> Response:
        queueing.retry(job := self.find(Job, pk=pk))
        return self.accepted(job)


class Jobs(ProjectApi):
    serializer_class = JobSerializer
    to_read = Can.ENTER

    @extend_schema(summary="All jobs", operation_id="jobs_list", responses=JobSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.page(self.viewer.visible(Job))
