"""The editor's endpoints. They name no file, subject, target or round."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from acumark.points import from_bytes
from annotate import carrying, following, queue, reach, work
from annotate.api.fields import MarkSerializer, MarksField, RegionsField, ShownTargetSerializer
from annotate.marks import region_marks, to_marks
from annotate.models import Rater, Task
from projects import companions, renditions
from projects.access import Can, Viewer
from projects.api.base import Api, ProjectApi
from projects.api.images import JPEG, SIZE
from projects.models import Image, Slice
from projects.models.images import scale
from projects.models.projects import scheme_of

MAX_TEXT = 2000


class WorkSerializer(serializers.Serializer):
    points = MarksField()
    regions = RegionsField(
        required=False,
        help_text="Only where the scheme has regions. One that is left out is not done yet in a draft, "
        "and absent in a submit.",
    )
    comment = serializers.CharField(max_length=MAX_TEXT, allow_blank=True, default="")
    seconds = serializers.FloatField(min_value=0, max_value=10**7, default=0)
    revision = serializers.IntegerField(min_value=1, default=1, help_text="The task's revision plus one.")
    scheme = serializers.IntegerField(
        min_value=1, max_value=10**6, required=False, help_text="The version that the task came with."
    )
    edited = serializers.DictField(
        child=serializers.IntegerField(min_value=0, max_value=2**52),
        required=False,
        help_text="When each point or region was last changed, by name; the empty name is the comment. "
        "With it, drafts from several devices are merged; without, a draft replaces the stored one.",
    )


class SubmitSerializer(WorkSerializer):
    box = serializers.ListField(
        child=serializers.FloatField(),
        max_length=4,
        required=False,
        help_text="The box that the task came with; empty if it had none.",
    )


class RequestSerializer(serializers.Serializer):
    points = serializers.ListField(child=serializers.CharField(), help_text="Names of points and regions.")
    note = serializers.CharField()


class CarriedMarkSerializer(MarkSerializer):
    doubtful = serializers.BooleanField()


class CarrySerializer(serializers.Serializer):
    offered = serializers.BooleanField(help_text="Whether your own earlier points can be carried over.")
    points = CarriedMarkSerializer(many=True, help_text="Those that were.")


class TaskSerializer(ShownTargetSerializer):
    id = serializers.UUIDField()
    proposal = MarksField(allow_null=True)
    proposed_regions = RegionsField(required=False, help_text="Only if an outside model's are proposed.")
    doubtful = serializers.ListField(child=serializers.CharField(), help_text="Proposed points to check.")
    anchors = serializers.ListField(
        child=serializers.CharField(), help_text="If any: place these first, and others follow from them."
    )
    carry = CarrySerializer(required=False, help_text="Absent if the image has no subject.")
    draft = WorkSerializer(allow_null=True)
    points = MarksField(allow_null=True)
    regions = RegionsField(allow_null=True, help_text="As last submitted, like `points`.")
    comment = serializers.CharField()
    revision = serializers.IntegerField()
    request = RequestSerializer(allow_null=True, help_text="Set where a reviewer has sent the task back.")
    feedback_url = serializers.CharField(
        allow_null=True, help_text="For practice: the page to open once submitted."
    )

    def to_representation(self, instance: Any) -> dict[str, Any]:
        task, target, image = instance, instance.target, instance.target.image
        project, scheme = self.context["view"].project, scheme_of(task.scheme_version_id)
        submitted = reach.revisions(task).get(task.revision) if task.revision else None
        carry = {"offered": carrying.is_offered(project, task), "points": task.carried or []}
        outlines = region_marks(task.proposed_regions, scheme.region_names)
        return {
            "id": task.pk,
            "scheme": task.scheme_number,
            "width": image.width,
            "height": image.height,
            "preview_url": reverse("api-task-picture", args=[task.pk, "preview"]),
            "full_url": reverse("api-task-picture", args=[task.pk, "full"]),
            **companions.layers(image, "api-task-layer", task.pk),
            "box": target.box,
            "side": target.side,
            "mm_per_px": scale(image.mm_per_px_x, image.mm_per_px_y, project.mm_per_px),
            "proposal": to_marks(from_bytes(task.proposal), scheme.names) if task.proposal else None,
            **({"proposed_regions": outlines} if outlines else {}),
            "doubtful": task.doubtful,
            "anchors": task.anchors,
            **({"carry": carry} if image.subject_id else {}),
            "draft": task.draft.content if hasattr(task, "draft") else None,
            "points": to_marks(submitted.array(scheme), scheme.names) if submitted else None,
            "regions": region_marks(submitted.regions, scheme.region_names) if submitted else None,
            "comment": task.note.text if hasattr(task, "note") else "",
            "revision": task.revision,
            "request": task.request if task.state == Task.State.OPEN else None,
            "feedback_url": reverse("feedback", args=[project.slug, task.pk]) if task.practice else None,
        }


class TasksSerializer(serializers.Serializer):
    tasks = TaskSerializer(many=True, read_only=True)


def _task_ids(help_text: str) -> serializers.ListField:
    return serializers.ListField(
        child=serializers.UUIDField(), max_length=500, default=list, write_only=True, help_text=help_text
    )


class QueueSerializer(TasksSerializer):
    count = serializers.IntegerField(min_value=1, max_value=50, default=1, write_only=True)
    exclude = _task_ids("Tasks to pass over.")
    refresh = serializers.BooleanField(
        default=False, write_only=True, help_text="Give tasks with no draft the newest scheme and proposals."
    )
    begun = _task_ids("Tasks with work that is not sent yet, which `refresh` leaves as they are.")
    done = serializers.IntegerField(read_only=True)
    stopped = serializers.CharField(
        read_only=True, help_text="Why this user gets no work, if it is not just done."
    )


class Queue(ProjectApi):
    serializer_class = QueueSerializer
    to_write = Can.ANNOTATE

    @extend_schema(summary="Your open tasks, topped up with new ones")
    def post(self, request: Request, slug: str) -> Response:
        asked = self.valid(QueueSerializer)
        if asked["refresh"]:
            queue.refresh_unstarted(self.viewer, asked["begun"] + asked["exclude"])
        tasks, rater = queue.next_tasks(self.viewer, asked["count"], asked["exclude"])
        return self.show(
            {"tasks": tasks, "done": rater.submitted, "stopped": "" if tasks else _stopped(rater)}
        )


def _stopped(rater: Rater) -> str:
    if rater.excluded:
        return _("A manager has paused your work in this project.")
    if rater.qualified is False:
        return _("No practice images are left, and too few were close enough. Ask the manager how to go on.")
    return ""


class Recent(ProjectApi):
    serializer_class = TasksSerializer
    to_read = Can.ANNOTATE

    @extend_schema(summary="Your last submits that can still be corrected")
    def get(self, request: Request, slug: str) -> Response:
        return self.show({"tasks": reach.recent_tasks(self.viewer)})


class TaskApi(Api):
    viewer: Viewer
    task: Task

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.viewer = Viewer.enter(self.user, Can.ANNOTATE, targets__tasks=kwargs["pk"])
        self.task = reach.own_task(self.viewer, kwargs["pk"])

    def handle_exception(self, exc: Exception) -> Response:
        """One answer for every cause, so that an outsider does not learn whether the task exists."""
        if isinstance(exc, Http404):
            exc = NotFound(
                _("This image is no longer among your tasks. The manager may have removed it or its box.")
            )
        return super().handle_exception(exc)

    def require_in_reach(self) -> None:
        if not reach.is_in_reach(self.viewer, self.task):
            raise Http404

    def shown_image(self) -> Image:
        """A manager may have held it back since the task was handed out."""
        image = self.task.target.image
        if image.excluded and Image.objects.filter(Slice.withheld(), pk=image.pk).exists():
            raise Http404
        return image


class TaskPicture(TaskApi):
    @extend_schema(summary="The task's picture", parameters=[SIZE], responses=JPEG)
    def get(self, request: Request, pk: UUID, size: renditions.Size) -> HttpResponse:
        if not self.task.practice:  # its feedback shows it afterwards
            self.require_in_reach()
        return renditions.response(request, self.shown_image(), size)


class TaskDraft(TaskApi):
    @extend_schema(
        summary="Save the points so far; with `edited`, get the merged draft",
        request=WorkSerializer,
        responses={200: WorkSerializer, 204: None},
    )
    def put(self, request: Request, pk: UUID) -> Response:
        merged = work.save_draft(self.task, **self.valid(WorkSerializer))
        return Response(merged, status=200 if merged else 204)


class FollowSerializer(serializers.Serializer):
    points = MarksField()


class TaskFollow(TaskApi):
    @extend_schema(
        summary="Send the points that you placed, and get those that follow from them",
        request=FollowSerializer,
        responses=FollowSerializer,
    )
    def post(self, request: Request, pk: UUID) -> Response:
        self.require_in_reach()
        return Response({"points": following.follow(self.task, self.valid(FollowSerializer)["points"])})


class RevisionSerializer(serializers.Serializer):
    revision = serializers.IntegerField()


class TaskSubmit(TaskApi):
    @extend_schema(
        summary="Submit or correct; safe to retry", request=SubmitSerializer, responses=RevisionSerializer
    )
    def post(self, request: Request, pk: UUID) -> Response:
        content = self.valid(SubmitSerializer)
        work.submit(self.viewer, self.task, **content)
        return Response({"revision": content["revision"]})


class SkipSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=MAX_TEXT)


class TaskSkip(TaskApi):
    @extend_schema(summary="Leave the target to others", request=SkipSerializer, responses={204: None})
    def post(self, request: Request, pk: UUID) -> Response:
        work.skip(self.task, self.valid(SkipSerializer)["reason"])
        return Response(status=204)


class NewScaleSerializer(serializers.Serializer):
    mm_per_px = serializers.FloatField()
    scope = serializers.ChoiceField(
        ["image", "project"], default="image", help_text="Managers alone: project."
    )


class TaskScale(TaskApi):
    @extend_schema(
        summary="Set a missing scale; a manager may change one",
        request=NewScaleSerializer,
        responses={204: None},
    )
    def put(self, request: Request, pk: UUID) -> Response:
        self.require_in_reach()
        work.measure_scale(self.viewer, self.task, **self.valid(NewScaleSerializer))
        return Response(status=204)
