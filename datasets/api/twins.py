from dataclasses import asdict

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark.errors import Skip
from annotate import twins
from datasets.api.job_results import SkipSerializer
from datasets.browsing.filters import MAX_ID
from datasets.twins import finding, pairing, showing
from projects.api.base import JobSerializer, ProjectApi, texts
from projects.models import Image, Twin


class TwinSerializer(serializers.Serializer):
    stickered = serializers.IntegerField(help_text="An image's id, by which the pair is known too.")
    stickered_name = serializers.CharField()
    clean = serializers.IntegerField(allow_null=True)
    clean_name = serializers.CharField(allow_null=True)
    state = serializers.CharField(help_text="`waiting`, `carried`, `held`, or `single` with no clean twin.")
    failed = serializers.BooleanField(help_text="Held because the photos do not match.")
    doubtful = texts("Held because of these points and regions.")


class TwinFilters(serializers.Serializer):
    stage = serializers.ChoiceField(twins.STATES, required=False, help_text="Only pairs with this `state`.")


class PairSerializer(serializers.Serializer):
    stickered = serializers.IntegerField(min_value=1, max_value=MAX_ID)
    clean = serializers.IntegerField(
        min_value=1, max_value=MAX_ID, allow_null=True, help_text="Null only keeps the photo out of releases."
    )


class TwinApi(ProjectApi):
    serializer_class = TwinSerializer

    def one(self, twin: Twin, status: int = 200) -> Response:
        return self.show(showing.described(self.project, [twin])[0], status)


class Twins(TwinApi):
    @extend_schema(
        summary="Stickered photos and their clean twins",
        operation_id="twins_list",
        parameters=[TwinFilters],
        responses=TwinSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        rows = twins.listed(self.project, self.asked(TwinFilters).get("stage", ""))
        page = self.paginate_queryset(rows.select_related("stickered", "clean_photo")) or []
        return self.get_paginated_response(showing.described(self.project, page))

    @extend_schema(summary="Pair two photos", request=PairSerializer, responses={201: TwinSerializer})
    def post(self, request: Request, slug: str) -> Response:
        asked = self.valid(PairSerializer)
        stickered = self.find(Image, pk=asked["stickered"])
        if pairing.pair(self.project, stickered, asked["clean"] and self.find(Image, pk=asked["clean"])):
            pairing.follow_up(self.project)
        return self.one(pairing.twin_of(stickered), 201)


class TwinDecisionSerializer(serializers.Serializer):
    verdict = serializers.ChoiceField(
        pairing.DECISIONS,
        help_text="`approve` the doubtful points; have experts `annotate` the clean photo; `undo` the pair.",
    )


class TwinDecision(TwinApi):
    @extend_schema(summary="Decide on a pair", request=TwinDecisionSerializer, responses={204: None})
    def post(self, request: Request, slug: str, pk: int) -> Response:
        verdict = self.valid(TwinDecisionSerializer)["verdict"]
        pairing.decide(pairing.twin_of(self.find(Image, pk=pk)), verdict, self.viewer)
        if verdict != "approve":
            pairing.follow_up(self.project)
        return Response(status=204)


class TwinWordsSerializer(serializers.Serializer):
    stickered = serializers.CharField(max_length=finding.MAX_WORD)
    clean = serializers.CharField(
        max_length=finding.MAX_WORD, allow_blank=True, default="", help_text="If it has one."
    )


class PairedByNameSerializer(serializers.Serializer):
    paired = serializers.IntegerField()
    skipped = SkipSerializer(many=True)


class TwinsByName(ProjectApi):
    serializer_class = PairedByNameSerializer

    @extend_schema(
        summary="Pair the photos whose names differ only by these words", request=TwinWordsSerializer
    )
    def post(self, request: Request, slug: str) -> Response:
        skips: list[Skip] = []
        if count := finding.by_words(self.project, skips, **self.valid(TwinWordsSerializer)):
            pairing.follow_up(self.project)
        return self.show({"paired": count, "skipped": [asdict(skip) for skip in skips]})


class CarryTwins(ProjectApi):
    @extend_schema(
        summary="Carry the points to the clean twins now", request=None, responses={202: JobSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        return self.start("twins")
