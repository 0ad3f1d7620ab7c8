"""What no request may hold. Schemathesis cannot spell most of it."""

import base64

import pytest


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (r'{"stratify": "a\u0000"}', "stratify: Text cannot hold a NUL"),
        (r'{"other": [{"\ud800": 1}]}', "half of a character"),
        (b'{"stratify": "\xed\xa0\x80"}', "half of a character"),
        (b'{"stratify": "\xff"}', "not valid JSON"),
        ('{"seed": NaN}', "seed: A number must be finite"),
        ('{"seed": 1e999}', "seed: A number must be finite"),
        ('{"seed": 1e300}', "seed: "),
        ('{"seed": ' + "9" * 5000 + "}", "not valid JSON"),
        ('{"seed": "5"}', "seed: This must be a number"),
        ('{"resplit": 1}', "resplit: This must be true or false"),
        ('{"stratify": 5}', "stratify: This must be text"),
    ],
    ids=range(11),
)
def test_json_that_cannot_be_stored_or_has_the_wrong_type(lab, body, cause):
    answer = lab.member("manager").generic("POST", lab.api + "releases/", body, "application/json")
    assert answer.status_code == 400 and cause in answer.json()["detail"]
    assert not lab.project.jobs.exists()


def test_addresses_and_forms(lab):
    manager = lab.member("manager")
    cursor = base64.b64encode(b"p=word").decode()
    for url, status in [
        ("/api/projects/a%00b/", 400),
        ("/projects/a%00b/", 400),
        (lab.url + "images/?q=%00", 400),
        (lab.api + "jobs/?limit=many", 400),
        (lab.api + "jobs/?limit=1&limit=2", 400),
        (lab.api + f"jobs/?cursor={cursor}", 404),
        (lab.api + f"jobs/{10**30}/", 404),
        (lab.api + f"releases/{10**30}/", 404),
        (lab.api + f"releases/changes/?old={10**30}", 400),
    ]:
        assert manager.get(url).status_code == status, url
    assert manager.post(lab.url + "team/", {"token": "", "name": "a\0"}).status_code == 400
    assert manager.post(lab.api + "duplicates/", {"threshold": "nan"}).status_code == 400
    assert manager.post(lab.api + "releases/", {"seed": 2**63}).status_code == 400
    assert manager.post(lab.api + "tokens/", {"days": "5"}).status_code == 201  # a form has only text
