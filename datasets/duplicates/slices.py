"""Copies among medical slices. Neighbours look alike, and so do two patients, so only the very same slice counts."""

from django.db import transaction
from django.db.models import Min

from datasets.models import Comparison, SimilarPair
from projects.bulk import batches
from projects.models import Project, Slice


def link_copies(project: Project) -> None:
    slices = Slice.objects.filter(image__project=project)
    for batch in batches(list(slices.filter(image__comparison=None).values_list("pk", "content"))):
        same = slices.filter(content__in={content for _pk, content in batch if content})
        first = dict(same.values_list("content").annotate(Min("pk")))
        pairs = [
            SimilarPair(first_id=first[content], second_id=pk, score=1, is_copy=True)
            for pk, content in batch
            if first.get(content, pk) != pk
        ]
        with transaction.atomic():
            SimilarPair.objects.bulk_create(pairs, ignore_conflicts=True)
            Comparison.objects.bulk_create(
                (Comparison(pk=pk) for pk, _content in batch), ignore_conflicts=True
            )
