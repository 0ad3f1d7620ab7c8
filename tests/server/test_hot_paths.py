"""What the busiest requests cost, in queries and in the database's own steps. Neither grows with the data."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotate.models import Task
from projects import tallies
from projects.access import Viewer
from projects.models import Project, Unblinding
from projects.prepared import prepared, prepared_update
from tests.server.lab import marks
from tests.server.rows import add_bare_rows

QUERIES = {"next": 13, "picture": 5, "draft": 7, "submit": 17, "gallery": 14, "overview": 17}
LOCKS = {"next": 1, "draft": 1, "submit": 1}
"""PostgreSQL's further queries. SQLite has one writer at a time."""


def cost(request):
    steps = []
    if connection.vendor == "sqlite":
        connection.connection.set_progress_handler(lambda: steps.append(1), 10)
    try:
        with CaptureQueriesContext(connection) as queries:
            answer = request()
    finally:
        if connection.vendor == "sqlite":
            connection.connection.set_progress_handler(None, 0)
    assert getattr(answer, "status_code", 200) == 200
    return sum("SAVEPOINT" not in query["sql"] for query in queries), len(steps)


def one_round(lab, expert, reviewer):
    found = {"next": cost(expert.tasks)}
    (task,) = expert.tasks()
    draft = f"/api/tasks/{task['id']}/draft/"
    found["picture"] = cost(lambda: expert.get(task["preview_url"]))
    found["draft"] = cost(lambda: expert.send("PUT", draft, 204, points=marks()))
    found["submit"] = cost(lambda: expert.submit(task))
    found["gallery"] = cost(lambda: reviewer.get(lab.url + "images/"))
    found["overview"] = cost(lambda: reviewer.get(lab.url))
    return found


def test_the_hot_paths_take_a_fixed_number_of_queries_and_steps_at_any_size(new_lab):
    lab = new_lab(raters=1)
    lab.add_images(6)
    expert, reviewer, rounds = lab.member(), lab.member("reviewer"), []
    for count in (2000, 4000):
        add_bare_rows(lab.project, count)
        tallies.stamp_project(lab.project.pk)
        one_round(lab, expert, reviewer)  # makes the rater, and counts once
        rounds.append(one_round(lab, expert, reviewer))
    locks = LOCKS if connection.vendor == "postgresql" else {}
    expected = {name: count + locks.get(name, 0) for name, count in QUERIES.items()}
    for found in rounds:
        assert {name: queries for name, (queries, _steps) in found.items()} == expected
    for name, (_queries, steps) in rounds[1].items():
        assert steps <= 1.2 * rounds[0][name][1] + 10, name


def test_a_prepared_query_gives_what_the_orm_does_for_each_viewer_and_length_of_list(lab):
    def build(viewer, ids):
        tasks = viewer.visible(Task).filter(~viewer.has_seen("target"), pk__in=ids)
        return tasks.select_related("target__image").order_by("since")

    lab.add_images(7)
    members, ready = [lab.member("manager") for _number in range(2)], prepared(build)
    for member in members:
        member.tasks(6)
    tasks = list(Task.objects.order_by("target", "rater"))
    Unblinding.objects.create(project=lab.project, user=members[0].user, target=tasks[0].target)
    sizes = []
    for viewer in (Viewer.enter(member.user, pk=lab.project.pk) for member in members):
        for count in (0, 1, 4, 12):
            ids = [task.pk for task in tasks[:count]]
            rows = [
                [(t.pk, t.since, t.doubtful, t.target.image.name) for t in f(viewer, ids)]
                for f in (ready, build)
            ]
            assert rows[0] == rows[1]
            sizes.append(len(rows[0]))
    assert sizes == [0, 0, 1, 5, 0, 0, 2, 6]


def test_a_prepared_update_takes_each_calls_values(new_lab):
    rename = prepared_update(lambda ids, name: (Project.objects.filter(pk__in=ids), {"name": name}))
    first, second = (new_lab().project.pk for _number in range(2))
    assert (rename([first], "50% 'a'"), rename([second], "b"), rename([0], "c")) == (1, 1, 0)
    assert list(Project.objects.order_by("pk").values_list("name", flat=True)) == ["50% 'a'", "b"]


def test_a_prepared_query_cannot_keep_an_answer_about_one_user(lab):
    viewer = Viewer.enter(lab.member("manager").user, pk=lab.project.pk)
    careless = prepared(lambda viewer: Task.objects.filter(practice=Unblinding.objects.exists()))
    with pytest.raises(TypeError, match="another's answer"):
        careless(viewer)
