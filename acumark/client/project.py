import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from acumark.client import pulling, sending
from acumark.client.address import Address
from acumark.client.archive import Archive
from acumark.client.connection import Connection
from acumark.client.errors import ClientError, JobFailed, NotFound
from acumark.client.pulling import Progress
from acumark.client.results import CaseEvaluation, Evaluation, Imported, Job, Leaderboard, Pulled, Release
from acumark.client.sending import PathLike, Points
from acumark.exports.options import ExportOptions
from acumark.i18n import gettext as _


class Client:
    """One project on one server. Methods wait for their job, and raise a Refusal that names the cause."""

    def __init__(
        self,
        url: str,
        token: str | None = None,
        *,
        ca_file: str | Path | None = None,
        timeout: float = 60,
        progress: Progress | None = None,
    ) -> None:
        """`token` defaults to ACUMARK_TOKEN. `timeout` is the longest silence within one request."""
        token = (token or os.environ.get("ACUMARK_TOKEN", "")).strip().strip("\"'").removeprefix("Bearer ")
        self._server = Connection(Address.parse(url), token, ca_file, timeout)
        self._progress: Progress = progress or (lambda step, done, total: None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        self._server.close()

    def releases(self) -> list[Release]:
        """The oldest first."""
        return sorted(map(Release.of, self._server.pages("releases/")), key=lambda release: release.version)

    def card(self, version: int | None = None) -> str:
        """A release's dataset card, as Markdown. By default the newest's."""
        if version is None:
            if not (releases := self.releases()):
                raise NotFound(_("The project has no release yet."))
            version = releases[-1].version
        return self._server.json("GET", f"releases/{version}/")["card"]

    def pull(
        self, folder: PathLike, options: ExportOptions | None = None, *, quick: bool = False, **changes: Any
    ) -> Pulled:
        """Make the folder equal to an export. `changes` are fields of ExportOptions, such as `format`.

        With `quick`, files that have not been written to since the last pull are not read again.
        """
        archive, result = self._prepare(options, changes)
        with _file_errors():
            counts = pulling.pull(archive, Path(folder), self._progress, quick)
        return Pulled(Path(folder).absolute(), result.get("format", ""), result.get("version"), **counts)

    def export(self, file: PathLike, options: ExportOptions | None = None, **changes: Any) -> Path:
        """Download an export as one zip, which appears under its name once it is whole."""
        archive, _result = self._prepare(options, changes)
        partial = Path(f"{os.fspath(file)}.partial")
        with _file_errors():
            try:
                with partial.open("wb") as stream:
                    for chunk in archive.stream([(0, archive.measure())]):
                        stream.write(chunk)
                        self._progress(_("Downloading"), archive.received, archive.size)
                return partial.replace(file)
            finally:
                partial.unlink(missing_ok=True)

    def upload(self, *paths: PathLike, rater: str = "", model: str = "", subjects: str = "") -> Imported:
        """Import files and folders, as `acumark import` does. Images need a manager's token."""
        with _file_errors():
            upload = sending.upload(self._server, paths, self._progress)
        fields = {"upload": upload, "rater": rater, "model": model, "subjects": subjects}
        if len(paths) == 1 and Path(paths[0]).is_dir():
            fields["folder"] = Path(paths[0]).resolve().name
        return Imported.of(self._run("imports/", json=fields))

    def send_predictions(self, points: Points, model: str) -> Imported:
        """Store a model's points or regions, which experts may then get as proposals."""
        return Imported.of(self._send("imports/", {"model": model}, files=points))

    def evaluate(
        self,
        points: Points,
        name: str = "",
        *,
        version: int | None = None,
        split: str = "test",
        origins: PathLike | None = None,
        trained_on_split: bool = False,
    ) -> Evaluation | CaseEvaluation:
        """Score a points table or a COCO results file, by default on the newest release.

        `origins` is the export's acumark-origins.json, if the model saw resized or cropped images.
        A project of prescriptions takes a table with `case` and `acupoints`, and gives a CaseEvaluation.
        """
        data = _given(name=name, version=version, split=split, trained_on_split=trained_on_split)
        result = self._send("evaluations/", data, file=points, origins=origins)
        return CaseEvaluation.of(result) if "cases" in result else Evaluation.of(result)

    def leaderboard(self, version: int | None = None, split: str = "test") -> Leaderboard:
        return Leaderboard.of(
            self._server.json("GET", "evaluations/", params=_given(version=version, split=split))
        )

    def job(self, job_id: int) -> Job:
        return Job.of(self._server.json("GET", f"jobs/{job_id}/"))

    def wait(self, job: Job | int, timeout: float | None = None) -> Job:
        """Gives the job once it is done. After `timeout` seconds it raises TimeoutError, and the job goes on."""
        began = time.monotonic()
        job = self.job(job) if isinstance(job, int) else job
        while job.state in ("queued", "running"):
            waited = time.monotonic() - began
            if timeout is not None and waited > timeout:
                raise TimeoutError(_("Job {id} has not finished yet.").format(id=job.id))
            self._progress(job.step or _("Waiting for the server"), job.done, job.total)
            time.sleep(min(0.05 + waited / 10, 2))
            job = self.job(job.id)
        if job.state != "done":
            raise JobFailed(job.error)
        return job

    def _run(self, path: str, **content: Any) -> dict[str, Any]:
        return self.wait(Job.of(self._server.json("POST", path, **content))).result or {}

    def _send(self, path: str, data: dict[str, object], **files: Points | None) -> dict[str, Any]:
        with _file_errors(), ExitStack() as stack:
            parts = {field: sending.opened(each) for field, each in files.items() if each is not None}
            for _name, file in parts.values():
                stack.enter_context(file)
            return self._run(path, data=data, files=parts)

    def _prepare(
        self, options: ExportOptions | None, changes: dict[str, Any]
    ) -> tuple[Archive, dict[str, Any]]:
        """With no format, the server takes the usual one for the project's kind."""
        asked = replace(options or ExportOptions(format=""), **changes).to_dict()
        result = self._run(
            "exports/", safe=True, json={key: value for key, value in asked.items() if value != ""}
        )
        if not (export := re.search(r"/exports/(\d+)\.zip$", str(result.get("url")))):
            raise self._server.stranger(200)
        return Archive(self._server, int(export[1])), result


def _given(**values: object) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not None}


@contextmanager
def _file_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError) as error:
        raise ClientError(_("A file could not be read or written: {detail}").format(detail=error)) from error
