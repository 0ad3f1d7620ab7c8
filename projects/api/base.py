from functools import partial
from typing import Any, TypeVar, cast

from django.db.models import Model, QuerySet
from django.http import Http404, QueryDict
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import generics, serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from acumark.errors import Refusal
from projects.access import Can, Viewer
from projects.api.checking import check_types, check_values
from projects.jobs import kinds, queueing
from projects.models import Job, Project, User
from projects.project_kinds import dispatch, route_of

M = TypeVar("M", bound=Model)


def texts(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), help_text=help_text)


class JobResultField(serializers.JSONField):
    """Its forms are described in an app's `api.job_results`."""


class CurveSerializer(serializers.Serializer):
    stage = serializers.CharField()
    steps = serializers.ListField(child=serializers.IntegerField())
    losses = serializers.ListField(child=serializers.FloatField(), help_text="Means since the step before.")


class JobSerializer(serializers.ModelSerializer):
    curves = CurveSerializer(many=True, read_only=True, help_text="While it trains a network.")
    url = serializers.SerializerMethodField()
    outcome = serializers.SerializerMethodField()
    result = JobResultField(
        read_only=True,
        allow_null=True,
        help_text="Once done: what the command of that kind prints with `--json`. An export has `url`.",
    )

    class Meta:
        model = Job
        fields = [
            "id",
            "url",
            "kind",
            "state",
            "cancelling",
            "step",
            "done",
            "total",
            "curves",
            "outcome",
            "result",
            "error",
            "created",
        ]

    def get_url(self, job: Job) -> str:
        return reverse("api-job", [self.context["view"].project.slug, job.pk])

    def get_outcome(self, job: Job) -> str:
        return kinds.outcome(job)


def _validated(instance: serializers.Serializer) -> dict[str, Any]:
    instance.is_valid(raise_exception=True)
    if isinstance(instance.initial_data, QueryDict):  # whose texts have only now become numbers
        check_values(instance.validated_data)
    return instance.validated_data


class Api(generics.GenericAPIView):
    repeatable: tuple[str, ...] = ()
    """The query parameters that are lists."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        for name, values in request.query_params.lists():
            if len(values) > 1 and name not in self.repeatable:
                raise Refusal(_("The parameter “{name}” is given twice.").format(name=name))

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def valid(self, serializer: type[serializers.Serializer], **options: Any) -> dict[str, Any]:
        instance = serializer(data=self.request.data, **options)
        if not isinstance(self.request.data, QueryDict):
            check_types(instance, self.request.data)
        return _validated(instance)

    def asked(self, serializer: type[serializers.Serializer]) -> dict[str, Any]:
        """The query string's parameters."""
        return _validated(serializer(data=self.request.query_params))

    def show(self, value: object, status: int = 200) -> Response:
        return Response(self.get_serializer(value).data, status=status)

    def page(self, rows: QuerySet[Any]) -> Response:
        return self.get_paginated_response(self.get_serializer(self.paginate_queryset(rows), many=True).data)


class ProjectApi(Api):
    # Unless an endpoint says otherwise, it is for managers alone.
    to_read = to_write = Can.MANAGE
    viewer: Viewer
    project: Project

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        need = self.to_read if request.method in ("GET", "HEAD", "OPTIONS") else self.to_write
        try:
            self.viewer = Viewer.enter(self.user, need, slug=kwargs["slug"])
        except Http404:
            cause = _("There is no project “{slug}”, or it is not open to you or your token.")
            raise NotFound(cause.format(slug=kwargs["slug"])) from None
        self.project = self.viewer.project
        if stand_in := dispatch(self.project, route_of(request), method := str(request.method)):
            setattr(self, method.lower(), partial(stand_in, self))

    def find(self, model: type[M], **lookup: object) -> M:
        return get_object_or_404(self.viewer.visible(model), **lookup)

    def start(self, kind: str, **params: object) -> Response:
        return self.accepted(queueing.start(self.project, kind, self.user, **params))

    def accepted(self, job: Job) -> Response:
        data = JobSerializer(job, context={"view": self}).data
        return Response(data, status=202, headers={"Location": data["url"]})
