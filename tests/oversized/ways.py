"""The ways in. Each returns what the user is told, or raises it."""

import io
import os
from functools import partial

from tests.mutations import as_json
from tests.oversized.inputs import HEAD, ROW


def imported(name, lab, content, **options):
    """`content` may be a size, for a file that takes no room on the disk."""
    from datasets.importing.run import preview_files
    from projects.jobs.progress import Progress

    file = lab.new_folder({name: b"x" if isinstance(content, int) else content}) / name
    if isinstance(content, int):
        os.truncate(file, content)
    return " ".join(
        skip["cause"] for skip in preview_files(lab.project, Progress(), [str(file)], **options)["skipped"]
    )


def file(name, **options):
    return partial(imported, name, **options)


def case_table(lab, row):
    from acumark.formats.document import Document
    from acumark.prescriptions import tables

    return tables.read(Document("c.csv", f"case,symptoms,acupoints,source\n{row}\n".encode())).rows[0].fault


def defining(lab, content):
    return imported("c.json", lab.without_scheme, content)


def scheme_file(lab, content, name="s.json"):
    from acumark import schemes

    schemes.parse(content, name)


def api(path, method="POST", kind="application/json", **extra):
    def send(lab, body):
        url = path if path.startswith("/") else lab.api + path.format(image=lab.project.images.get().pk)
        if isinstance(body, dict) and kind == "form":
            answer = lab.manager.post(url, body)
        else:
            answer = lab.manager.generic(
                method, url, as_json(body) if isinstance(body, dict) else body, kind, **extra
            )
        assert 400 <= answer.status_code < 500, answer.status_code
        return answer.json()["detail"]

    return send


def skipped(lab, body):
    return api(f"/api/tasks/{lab.manager.tasks()[0]['id']}/skip/")(lab, body)


def outlined(lab, rings):
    from acumark import schemes
    from annotate.marks import to_regions

    to_regions([{"name": "a", "rings": rings}], schemes.from_dict({"regions": ["a"]}), (4000, 3000))


def spans(lab, body):
    lab.add({"p.csv": HEAD + ROW}, rater="a")
    url = lab.run("export", format="csv", source="annotations")["url"]
    return api(url.replace(".zip", "/spans/"))(lab, body)


def stranger(lab, size):
    from django.test import Client

    kind = "multipart/form-data; boundary=x"
    return Client().generic("POST", "/account/login/", b"x", kind, CONTENT_LENGTH=str(size)).content.decode()


def received(lab, size):
    from django.core.files.uploadedfile import UploadedFile

    from datasets import uploads

    uploads.receive(None, [UploadedFile(io.BytesIO(), "v.mp4", size=size)])


def verified(lab, file):
    from datasets.backups.verifying import verify_backup
    from projects.jobs.progress import Progress

    return verify_backup(file, Progress())["faults"][0]["cause"]


def pulled(lab, content):
    from acumark.client import pulling
    from tests.receivers import HeldArchive

    pulling.pull(HeldArchive(content), lab.new_folder(), lambda *given: None, quick=False)


def many_tokens(lab, count):
    from projects.actions import tokens

    for _number in range(count):
        tokens.create_token(lab.manager.user, "t", None)


def copies(lab, size):
    from acumark.exports import options, preparing

    preparing.check_copies(options.ExportOptions(augment=20), *size)
