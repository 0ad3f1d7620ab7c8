"""Kept counts are right after every kind of change, in a project of several blocks."""

import re

from acumark.points import to_bytes
from annotate import consensus
from annotate.annotations import raters_named, store_annotations
from annotate.models import Annotation, Consensus, Rater
from datasets.browsing.search import COUNTED
from projects import counts, tallies
from projects.models import Target
from tests.server.rows import SHAPE, add_bare_rows


def annotate(project, targets, *names):
    raters = raters_named(project, names)
    fields = {"scheme_version": project.scheme_version, "points": to_bytes(SHAPE)}
    store_annotations(
        [Annotation(target=one, rater=raters[name], **fields) for one in targets for name in names]
    )


def check(lab, reviewer):
    """Against plain Python over the rows."""
    project = lab.project
    project.refresh_from_db()
    rows = list(project.targets.filter(image__excluded=False).values_list("image", "rater_count"))
    finished = sum(count >= project.raters for _image, count in rows)
    made = sum(min(count, project.raters) for _image, count in rows)
    work = counts.work(project)
    assert (work["targets"], work["finished"], work["made"]) == (len(rows), finished, made)
    assert counts.images(project)["count"] == len(dict(rows))
    assert (
        consensus.counts(project)["targets"]
        == Consensus.objects.filter(target__image__excluded=False).count()
    )
    begun = {image for image, count in rows if count}
    started = sorted(begun & {image for image, count in rows if count < project.raters})
    page = reviewer.get(lab.url + "images/?status=started").context["page"]
    assert ([int(card.id) for card in page.cards], page.count) == (started, len(started))
    return finished, len(started)


def test_counts_follow_each_change(new_lab):
    lab = new_lab(raters=2)
    targets = add_bare_rows(lab.project, 2100)
    first, last = targets[0], targets[-1]
    second_hand = Target.objects.create(project=lab.project, image=first.image, label="2")
    manager, reviewer, expert = lab.member("manager"), lab.member("reviewer"), lab.member()
    assert check(lab, reviewer) == (0, 0)
    annotate(lab.project, [first, targets[1200], last], "a")
    assert check(lab, reviewer) == (0, 3)
    expert.submit(expert.tasks()[0])
    assert check(lab, reviewer) == (1, 3)
    lab.work_off()
    assert check(lab, reviewer) == (1, 3)
    annotate(lab.project, [second_hand], "a", "b")  # in another block than its image's first target
    assert check(lab, reviewer) == (2, 2)
    manager.send("PATCH", f"images/{last.image_id}/", excluded=True)
    assert check(lab, reviewer) == (2, 1)
    manager.send("PATCH", f"raters/{Rater.objects.get(name='b').pk}/", excluded=True)
    assert check(lab, reviewer) == (1, 2)
    manager.send("PATCH", "", raters=1)
    lab.work_off()
    assert check(lab, reviewer) == (3, 0)
    lab.add_images(1)
    assert counts.work(lab.project)["targets"] == 2101


def test_nothing_is_kept_while_a_job_may_change_it(lab):
    add_bare_rows(lab.project, 3)
    assert counts.images(lab.project)["count"] == counts.work(lab.project)["targets"] == 3
    lab.project.jobs.create(kind="import", state="running")
    for total in (4, 5):
        add_bare_rows(lab.project, 1)
        assert counts.images(lab.project)["count"] == counts.work(lab.project)["targets"] == total


def test_a_search_pages_alike_through_dense_and_sparse_stretches(lab):
    ids = [target.image_id for target in add_bare_rows(lab.project, 1400)]
    wanted = ids[:1050] + ids[1050::7]
    lab.project.images.filter(pk__in=wanted).update(split="val")
    tallies.stamp_project(lab.project.pk)
    reviewer, address = lab.member("reviewer"), lab.url + "images/?split=val"
    for query, expected in [
        ("", wanted[:100]),
        (f"&after={wanted[999]}", wanted[1000:1100]),
        (f"&before={wanted[-1]}", wanted[-101:-1]),
        (f"&before={wanted[150]}", wanted[50:150]),
    ]:
        page = reviewer.get(address + query).context["page"]
        assert ([int(card.id) for card in page.cards], page.count) == (expected, COUNTED + 1)


def test_what_a_reviewer_found_is_not_kept_for_a_blind_manager(lab):
    targets = add_bare_rows(lab.project, 2)
    annotate(lab.project, targets, "a")
    seeing, blind = lab.member("manager"), lab.member("manager")
    seeing.send("POST", "unblind/", 204, target=None)

    def found(member):
        return len(re.findall(r'class="name">bare', member.get(lab.url + "images/?rater=a").text))

    assert (found(seeing), found(blind)) == (2, 0)
    blind.send("POST", "unblind/", 204, target=targets[0].pk)
    assert found(blind) == 1
