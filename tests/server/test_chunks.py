"""The job and its helper take turns in one thread here. tests/system/test_cluster.py has real workers."""

import io
import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from datasets.duplicates import search
from datasets.models import Fingerprint, SimilarPair
from projects.jobs import chunks, presence, queueing
from projects.jobs.progress import Cancelled, Progress
from projects.models import Chunk, Job, Worker
from tests.pictures import encoded, jpeg, picture

calls = []


def square(project, progress, number):
    calls.append((number, "job" if progress.job_id else "helper"))
    if number < 0 and not progress.job_id:
        raise OSError("only on the helper's machine")
    progress.advance()
    return number**2


@pytest.fixture
def progress(lab):
    calls.clear()
    return Progress(lab.project.jobs.create(kind="dedup", state="running", runner="elsewhere").pk)


@pytest.fixture
def helper(monkeypatch):
    """Call it with what another worker does with each of the first chunks when it hears of them."""

    def hire(*deeds):
        def help_out(job_id):
            Job.objects.filter(pk=job_id).update(runner="elsewhere")
            for deed in deeds:
                if chunk := chunks.claim():
                    deed(chunk)
                    done.append(chunk.function)
            Job.objects.filter(pk=job_id).update(runner=presence.me())

        Worker.objects.create(runner="helper", heartbeat=timezone.now())
        monkeypatch.setattr(queueing, "send", help_out)
        return done

    done = []
    return hire


def spread(lab, progress, numbers):
    return chunks.spread(lab.project, progress, square, ({"number": number} for number in numbers))


def test_alone_a_job_writes_no_rows(lab, progress):
    for result in spread(lab, progress, [2, 2]):
        assert (result, Chunk.objects.exists()) == (4, False)


def test_results_come_in_order_and_progress_adds_up_whatever_becomes_of_the_helper(lab, progress, helper):
    def die(chunk):
        Chunk.objects.filter(pk=chunk.pk).update(heartbeat=timezone.now() - timedelta(minutes=1))

    helper(die, chunks.run, chunks.run, chunks.run)
    numbers = [1, 2, -3, *range(4, 20)]
    assert list(spread(lab, progress, numbers)) == [number**2 for number in numbers]
    assert [number for number, who in calls if who == "helper"] == [2, -3, 4]
    assert [number for number, who in calls if who == "job"] == [1, -3, *range(5, 20)]
    assert (progress.done, Chunk.objects.exists()) == (len(numbers), False)


def test_chunks_go_with_a_cancelled_job(lab, progress, helper):
    helper()
    results = spread(lab, progress, range(20))
    assert (next(results), Chunk.objects.exists()) == (0, True)
    progress.halt = Cancelled
    with pytest.raises(Cancelled):
        list(results)
    assert not Chunk.objects.exists()


def test_an_import_and_its_search_end_the_same_with_a_helper(new_lab, helper, monkeypatch):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for seed in range(22):
            archive.writestr(f"{seed}.jpg", jpeg(seed))
        for seed in range(4):
            archive.writestr(f"copy{seed}.png", encoded(picture(seed), "PNG"))
    files = {"again.jpg": jpeg(3), "bad.jpg": b"no photo", "in.zip": packed.getvalue()}

    def outcome():
        lab = new_lab()
        manager = lab.member("manager")
        sent = {"files": [SimpleUploadedFile(*file) for file in files.items()]}
        result = manager.finish(manager.post(lab.api + "imports/", sent).json())["result"]
        prints = Fingerprint.objects.filter(image__project=lab.project).order_by("pk")
        pairs = SimilarPair.objects.filter(first__project=lab.project)
        return (
            result,
            [(row.image.name, row.image.width, bytes(row.pixels), row.blur) for row in prints],
            set(pairs.values_list("first__name", "second__name", "is_copy")),
        )

    alone = outcome()
    monkeypatch.setattr(search, "LEAST_CHUNK", 4)
    helped_with = helper(chunks.run, chunks.run)
    assert outcome() == alone
    assert (alone[0]["images"], sum(is_copy for *_names, is_copy in alone[2])) == (26, 4)
    assert {name.rpartition(".")[2] for name in helped_with} == {"decode", "align", "look_closer"}
