from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.withdrawing import hiding, reach
from projects import consent
from projects.api.base import JobSerializer, ProjectApi, texts
from projects.models import Subject, Withdrawal


class SubjectSerializer(serializers.ModelSerializer):
    images = serializers.IntegerField(source="image_count", read_only=True)

    class Meta:
        model = Subject
        fields = ["id", "code", "images", "split", *consent.FIELDS]
        read_only_fields = ["code", "split"]


class SubjectFilters(serializers.Serializer):
    q = serializers.CharField(max_length=100, required=False, help_text="A part of the code.")
    consent = serializers.ChoiceField(Subject.Consent.values, required=False)


class SubjectApi(ProjectApi):
    serializer_class: Any = SubjectSerializer

    def subject(self, pk: int) -> Subject:
        return get_object_or_404(consent.with_image_counts(self.viewer.visible(Subject)), pk=pk)


class Subjects(SubjectApi):
    @extend_schema(
        summary="Subjects and their consent",
        operation_id="subjects_list",
        parameters=[SubjectFilters],
        responses=SubjectSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        subjects = consent.listed(self.viewer.visible(Subject), **self.asked(SubjectFilters))
        return self.page(consent.with_image_counts(subjects))


class OneSubject(SubjectApi):
    @extend_schema(summary="One subject")
    def get(self, request: Request, slug: str, pk: int) -> Response:
        return self.show(self.subject(pk))

    @extend_schema(summary="Record their consent")
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        consent.record_consent(
            self.project, [(self.subject(pk).pk, self.valid(SubjectSerializer, partial=True))]
        )
        return self.show(self.subject(pk))


class OutlineSerializer(serializers.Serializer):
    images = serializers.IntegerField(help_text="With the copies that are known so far.")
    copies = texts("Those among them that are filed under another subject, or none.")
    several_targets = serializers.IntegerField(help_text="Images that may show someone else too.")
    annotations = serializers.IntegerField()
    releases = serializers.ListField(child=serializers.IntegerField(), help_text="These are revoked.")
    locators = serializers.IntegerField()
    uploads = serializers.IntegerField(help_text="Files that wait for an import. All are dropped.")
    look_alikes = texts("Similar images with no subject. They stay, and are excluded.")
    other_projects = texts("Those that you manage, with the same code or photos. They are not touched.")
    unnamed_projects = serializers.IntegerField(help_text="Others with the same photos.")
    kept_backups = serializers.IntegerField(help_text="Left by restores. They stay.")


class ConfirmationSerializer(serializers.Serializer):
    confirm = serializers.CharField(max_length=100, help_text="The subject's code.")


class Withdraw(SubjectApi):
    serializer_class = OutlineSerializer

    @extend_schema(summary="What withdrawing the subject would erase")
    def get(self, request: Request, slug: str, pk: int) -> Response:
        return self.show(reach.outline(self.subject(pk), self.viewer))

    @extend_schema(
        summary="Withdraw the subject, for good",
        request=ConfirmationSerializer,
        responses={202: JobSerializer},
    )
    def post(self, request: Request, slug: str, pk: int) -> Response:
        subject = self.subject(pk)
        return self.accepted(
            hiding.withdraw(subject, self.valid(ConfirmationSerializer)["confirm"], self.user)
        )


class WithdrawalSerializer(serializers.ModelSerializer):
    subject = serializers.IntegerField(source="number", help_text="The id that they had.")
    counts = serializers.DictField(child=serializers.IntegerField())

    class Meta:
        model = Withdrawal
        fields = ["subject", "requested", "finished", "counts"]


class Withdrawals(ProjectApi):
    serializer_class = WithdrawalSerializer

    @extend_schema(summary="The receipts of withdrawals", responses=WithdrawalSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.page(self.viewer.visible(Withdrawal))

    @extend_schema(
        summary="Finish withdrawals whose job failed", request=None, responses={202: JobSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        return self.accepted(hiding.resume(self.project, self.user))
