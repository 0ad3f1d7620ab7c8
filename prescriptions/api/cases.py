"""Cases, prescriptions and symptoms, in a project of prescriptions."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark.formats.fields import MAX_NAME_LENGTH
from acumark.prescriptions.lists import MAX_ITEMS
from acumark.prescriptions.tables import MAX_SOURCE_LENGTH
from prescriptions import cases, consensus, listing, vocabulary
from prescriptions.models import Case, Symptom
from projects.access import Can
from projects.api.base import ProjectApi, texts

ACUPOINTS = "Codes, pinyin or characters, and `Ashi`."


def names(help_text: str = "", **options: Any) -> serializers.ListField:
    child = serializers.CharField(max_length=MAX_NAME_LENGTH)
    return serializers.ListField(child=child, max_length=MAX_ITEMS, help_text=help_text, **options)


def optional_text(help_text: str = "", max_length: int = MAX_NAME_LENGTH) -> serializers.CharField:
    return serializers.CharField(max_length=max_length, allow_blank=True, default="", help_text=help_text)


class BlindCaseSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    symptoms = texts("With synonyms merged.")
    disease = serializers.CharField()


class ListedCaseSerializer(BlindCaseSerializer):
    source = serializers.CharField()  # type: ignore[assignment]
    raters = serializers.IntegerField()
    iou = serializers.FloatField(allow_null=True, help_text="The mean over its pairs of raters.")
    state = serializers.CharField(help_text="`waiting`, `unsettled` or `settled`.")
    acupoints = names("The consensus. Null while it is hidden from you, or has no rater.", allow_null=True)
    tied = names("Those that exactly half of the raters chose.", allow_null=True)
    decided = serializers.BooleanField(help_text="A reviewer chose the acupoints.")


class RatersPrescriptionSerializer(serializers.Serializer):
    rater = serializers.CharField()
    acupoints = texts("Codes.")


class WholeCaseSerializer(ListedCaseSerializer):
    prescriptions = RatersPrescriptionSerializer(many=True, help_text="Those that you may see.")
    basis = serializers.IntegerField(help_text="To send with a decision.")


class NewCaseSerializer(serializers.Serializer):
    symptoms = names("The main ones first.")
    acupoints = names(f"Your own prescription. {ACUPOINTS}", default=list)
    name = optional_text("Default: a number.")
    disease = optional_text()
    source = optional_text(max_length=MAX_SOURCE_LENGTH)  # type: ignore[assignment]


class CaseFilterSerializer(serializers.Serializer):
    q = optional_text("Part of a name, a disease or a symptom.")
    symptom = optional_text("A whole symptom, or one of its synonyms.")
    state = serializers.ChoiceField(["settled", "waiting", "unsettled", "disputed"], required=False)


class Cases(ProjectApi):
    serializer_class = ListedCaseSerializer
    to_read, to_write = Can.REVIEW, Can.ANNOTATE

    @extend_schema(
        summary="The cases",
        operation_id="cases_list",
        parameters=[CaseFilterSerializer],
        responses=ListedCaseSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        page = self.paginate_queryset(cases.search(self.viewer, **self.asked(CaseFilterSerializer)))
        rows = listing.described(self.viewer, page or ())
        return self.get_paginated_response(self.get_serializer(rows, many=True).data)

    @extend_schema(summary="Enter a case", request=NewCaseSerializer, responses={201: BlindCaseSerializer})
    def post(self, request: Request, slug: str) -> Response:
        case = cases.add_case(self.viewer, **self.valid(NewCaseSerializer))
        return Response(listing.blind(case, vocabulary.Meanings(self.project)), 201)


class AfterSerializer(serializers.Serializer):
    after = serializers.IntegerField(
        default=0, min_value=0, help_text="The case that you did or passed over last."
    )


class NextCaseSerializer(serializers.Serializer):
    case = BlindCaseSerializer(allow_null=True, help_text="Null if none waits for you.")


class NextCase(ProjectApi):
    serializer_class = NextCaseSerializer
    to_read = Can.ANNOTATE

    @extend_schema(summary="A case that waits for your prescription", parameters=[AfterSerializer])
    def get(self, request: Request, slug: str) -> Response:
        case = cases.next_case(self.viewer, **self.asked(AfterSerializer))
        return self.show({"case": case and listing.blind(case, vocabulary.Meanings(self.project))})


class OneCase(ProjectApi):
    serializer_class = WholeCaseSerializer
    to_read = Can.REVIEW

    @extend_schema(summary="A case, with its prescriptions where you are unblinded")
    def get(self, request: Request, slug: str, pk: int) -> Response:
        return self.show(listing.in_full(self.viewer, self.find(Case, pk=pk)))

    @extend_schema(summary="Remove a case and its prescriptions")
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        cases.remove_case(self.find(Case, pk=pk))
        return Response(status=204)


class PrescriptionSerializer(serializers.Serializer):
    acupoints = names(ACUPOINTS)


class OwnPrescription(ProjectApi):
    to_write = Can.ANNOTATE

    @extend_schema(
        summary="Give or correct your prescription", request=PrescriptionSerializer, responses={204: None}
    )
    def put(self, request: Request, slug: str, pk: int) -> Response:
        cases.prescribe(self.viewer, self.find(Case, pk=pk), **self.valid(PrescriptionSerializer))
        return Response(status=204)


class CaseDecisionSerializer(PrescriptionSerializer):
    basis = serializers.IntegerField(source="based_on", help_text="As the case gave it.")


class Decision(ProjectApi):
    to_write = Can.REVIEW

    @extend_schema(summary="Decide a case's acupoints", request=CaseDecisionSerializer, responses={204: None})
    def put(self, request: Request, slug: str, pk: int) -> Response:
        consensus.decide(self.viewer, self.find(Case, pk=pk), **self.valid(CaseDecisionSerializer))
        return Response(status=204)


class SymptomSerializer(serializers.ModelSerializer):
    synonyms: Any = serializers.SlugRelatedField("name", many=True, read_only=True)

    class Meta:
        model = Symptom
        fields = ["name", "cases", "synonyms"]


class SymptomFilterSerializer(serializers.Serializer):
    q = optional_text("Part of it, or of a synonym.")


class MergeSerializer(serializers.Serializer):
    names = names()
    into = serializers.CharField(
        max_length=MAX_NAME_LENGTH, allow_null=True, help_text="Null separates them."
    )


class Symptoms(ProjectApi):
    serializer_class = SymptomSerializer
    to_read = Can.WATCH  # experts and reviewers

    @extend_schema(
        summary="The vocabulary of symptoms",
        parameters=[SymptomFilterSerializer],
        responses=SymptomSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        found = vocabulary.search(self.viewer.visible(Symptom), self.asked(SymptomFilterSerializer)["q"])
        return self.page(found.prefetch_related("synonyms"))

    @extend_schema(summary="Merge synonyms, or separate them", request=MergeSerializer, responses={204: None})
    def post(self, request: Request, slug: str) -> Response:
        asked = self.valid(MergeSerializer)
        if asked["into"] is None:
            vocabulary.unmerge(self.project, asked["names"])
        else:
            vocabulary.merge(self.project, **asked)
        return Response(status=204)
