"""The endpoints behind the scheme page."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from acumark import catalogue, schemes


@pytest.fixture
def expert(lab):
    return lab.member("expert")


@pytest.fixture
def manager(lab):
    return lab.member("manager")


def search(user, text):
    return user.get("/api/catalogue/", {"q": text}).json()


def read(user, text, **options):
    return user.send("POST", "/api/catalogue/names/", text=text, **options)


def test_the_catalogue_needs_a_log_in(expert):
    assert Client().get("/api/catalogue/").status_code == 401
    assert len({point["code"] for point in expert.get("/api/catalogue/").json()["results"]}) == 409


def test_a_point_is_found_by_any_of_its_names(expert):
    spellings = {"LI4": ["合谷", "hegu", "Hégǔ", "li 04", "LI-4"], "TE5": ["SJ5", "外關", "外关"]}
    for code, texts in spellings.items():
        for text in texts:
            found = search(expert, text)
            assert (found["candidates"], found["names"], found["results"][0]["code"]) == (
                [code],
                [code],
                code,
            )


def test_an_ambiguous_or_partial_name_stands_for_nothing(expert):
    found = search(expert, "Zhongzhu")
    assert (found["candidates"], found["names"]) == (["KI15", "TE3"], [])
    found = search(expert, "heg")
    assert (found["results"][0]["code"], found["names"]) == ("LI4", [])
    assert search(expert, "x" * 5000)["results"] == []


def test_sides_and_sites(expert):
    assert search(expert, "GV14")["results"][0]["names"] == {"unsided": ["GV14"]}
    both = search(expert, "Erbai")["results"][0]["names"]["both"]
    assert both == ["EX-UE2.1_L", "EX-UE2.2_L", "EX-UE2.1_R", "EX-UE2.2_R"]
    assert search(expert, "八邪 2 左")["names"] == ["EX-UE9.2_L"]


def test_every_offered_name_reads_back_as_its_point(expert):
    for point in search(expert, "")["results"]:
        for name in (name for names in point["names"].values() for name in names):
            assert [found.code for found in catalogue.read(name).candidates] == [point["code"]]


@pytest.mark.parametrize(
    "text",
    [
        "LI4\r\n\r\nLI11\r\n",
        "LI4, Quchi",
        "合谷、曲池",
        "合谷，曲池；",
        "li4 li11",
        "LI4\tHegu\t合谷\nLI 11\tQuchi\t曲池",
    ],
)
def test_lists_as_people_paste_them(expert, text):
    assert [row["names"] for row in read(expert, text)] == [["LI4"], ["LI11"]]


def test_a_list_is_never_guessed_at(expert):
    rows = read(expert, "Zhongzhu\nLI4 Quchi\nleft wrist\n大椎\nTE5\n右合谷", both_sides=True)
    assert [row["names"] for row in rows] == [[], [], [], ["GV14"], ["TE5_L", "TE5_R"], ["LI4_R"]]
    assert rows[0]["candidates"] == ["KI15 Zhongzhu 中注", "TE3 Zhongzhu 中渚"]
    assert "1000" in read(expert, "\n".join(map(str, range(1001))), status=400)["detail"]


@pytest.mark.parametrize("name", schemes.builtin_names())
def test_a_previewed_scheme_is_the_same_scheme(manager, name):
    preview = manager.send("POST", "schemes/preview/", scheme=name)
    assert schemes.from_dict(preview["scheme"]) == schemes.load(name)
    assert schemes.parse(preview["yaml"].encode(), "a.yaml") == schemes.load(name)


def test_a_preview_names_the_fault(lab, manager, expert):
    file = SimpleUploadedFile("mine.yaml", b"points:\n  - LI4\n  - LI4\n")
    assert "mine.yaml, line 3" in manager.post(f"{lab.api}schemes/preview/", {"file": file}).json()["detail"]
    scheme = {"points": ["LI4", {"name": "TE3", "tolerance_mm": "wide"}]}
    assert manager.send("POST", "schemes/preview/", 400, scheme=scheme)["detail"].startswith("TE3: ")
    manager.send("POST", "schemes/preview/", 400)
    manager.send("POST", "schemes/preview/", 404, version=2)
    expert.send("POST", "schemes/preview/", 403, version=1)


def test_an_edit_of_an_old_version_is_refused_but_a_retry_is_not(manager):
    for _attempt in range(2):
        assert manager.send("POST", "schemes/", 201, scheme="forearm", based_on=1)["version"] == 2
    for stale in (0, 1):
        manager.send("POST", "schemes/", 409, scheme="hand", based_on=stale)
    versions = manager.send("GET", "schemes/")["results"]
    assert [(one["version"], len(one["names"])) for one in versions] == [(1, 3), (2, 10)]
