"""Many people at once, on PostgreSQL, whose row locks can deadlock where SQLite's one writer cannot."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests import services
from tests.live import Instance
from tests.pictures import jpeg

MARKS = [{"name": "LI4", "x": 20, "y": 30}, {"name": "TE3", "x": 90, "y": 80}]


def test_experts_neither_collide_nor_deadlock_and_raters_are_excluded_side_by_side(tmp_path):
    with services.postgresql("acumark") as port:
        instance = Instance(tmp_path / "home", DATABASE_URL=f"postgres://acumark@127.0.0.1:{port}/acumark")
        with instance.serve() as server, ThreadPoolExecutor(10) as pool:
            project = server.project({"points": ["LI4", "TE3"]}, {f"{n}.jpg": jpeg(n) for n in range(30)})

            def work(expert):
                # Like the editor, which asks for more while a submit is on its way.
                while tasks := expert.call("POST", f"{project.api}queue/", count=2)["tasks"]:
                    asking = pool.submit(expert.call, "POST", f"{project.api}queue/", count=3)
                    expert.call("POST", f"/api/tasks/{tasks[0]['id']}/submit/", points=MARKS)
                    asking.result()

            list(pool.map(work, [project.member() for _ in range(5)]))
            assert Counter(Counter(row["target"] for row in project.annotations()).values()) == {3: 30}

            raters = [row["id"] for row in project.admin.call("GET", f"{project.api}raters/")["results"]]
            for excluded in (True, False) * 3:
                urls = [f"{project.api}raters/{pk}/" for pk in raters]
                calls = [pool.submit(project.admin.call, "PATCH", url, excluded=excluded) for url in urls]
                assert [call.result()["excluded"] for call in calls] == [excluded] * 5
            assert project.admin.job(f"{project.api}consensus/")["targets"] == 30
            assert "Traceback" not in server.process.log.read_text()
