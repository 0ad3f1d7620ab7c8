"""Acumark and Label Studio on the same work, as a Markdown table of ratios against the targets.

python -m benchmarks.side_by_side [--install | --label-studio PATH] [--acumark PATH] [--rows ROW ...]

The status is 1 if a target is missed. docs/speed.md has the method.
"""

import argparse
import io
import json
import os
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from itertools import chain
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from acumark.weights.table import MODELS
from benchmarks import importing
from benchmarks.contenders import browser, label_studio
from benchmarks.contenders.base import Contender, Refused, User, places
from benchmarks.contenders.ours import PHOTO, Acumark
from benchmarks.editor import SCRIPT_BYTES, photo
from tests.services import wait_for

IMAGES, LARGE, POINTS, CLIENTS = 2000, 100_000, places(43), 16
FLAT = 1.2
Pair = tuple[Contender, Contender]
"""Label Studio, then Acumark."""


class Row(NamedTuple):
    work: str
    theirs: str
    ours: str
    ratio: str
    target: str
    holds: bool

    def __str__(self) -> str:
        return f"| {' | '.join(self[:-1])} | {'yes' if self.holds else '**no**'} |"


def share(work: str, unit: str, figures: Sequence[float], times: int) -> Row:
    """A row whose target is a fraction of Label Studio's time."""
    theirs, ours = (f"{value:.2f} s" if unit == "s" else f"{1000 * value:.1f} ms" for value in figures)
    ratio = figures[0] / figures[1]
    return Row(work, theirs, ours, f"1/{ratio:.1f}", f"1/{times}", ratio >= times)


def timed(action: Callable[[], object], runs: int) -> float:
    """The median, after one run that warms the server up."""
    times = []
    for _run in range(runs + 1):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return median(times[1:])


def restart_rows(pair: Pair) -> Iterator[Row]:
    def restart(server: Contender) -> float:
        server.stop()
        seconds = server.start()
        time.sleep(2)  # what it goes on loading must not slow the other
        return seconds

    yield share("Restart", "s", [median(restart(server) for _run in range(3)) for server in pair], 2)


@cache
def photos() -> list[bytes]:
    return [photo(seed, PHOTO) for seed in range(8)]


def editor_rows(pair: Pair) -> Iterator[Row]:
    def measure(server: Contender) -> tuple[float, float, float]:
        firsts = []
        for submits in (0, 0, 0, 5):  # the first visit warms the server up
            project = server.photo_project(photos(), POINTS, proposed=True)
            with browser.editor(server, project) as page:
                for _submit in range(submits):
                    browser.submit(server, page)
                wait_for(lambda: server.stored(project) == [len(POINTS)] * submits)  # noqa: B023
                (first, *later), script = browser.seconds(page), page.evaluate(SCRIPT_BYTES)
            firsts.append(first)
        return median(later), median(firsts[1:]), script

    later, first, (theirs, ours) = zip(*map(measure, pair), strict=True)
    yield share("Submit until the next image is usable", "ms", later, 14)
    yield share("Editor's first image", "s", first, 10)
    sizes = f"{theirs / 1e3:,.0f} kB", f"{ours / 1e3:,.0f} kB", f"1/{theirs / ours:.0f}"
    yield Row("JavaScript loaded by the editor, uncompressed", *sizes, "300 kB", ours <= 300e3)


def action_rows(pair: Pair) -> Iterator[Row]:
    def actions(server: Contender, proposed: bool) -> int:
        project = server.photo_project(photos()[:2], points, proposed)
        with browser.editor(server, project) as page:
            time.sleep(browser.LOOK_SECONDS)
            clicks = 0 if proposed else server.place(page, points)
            browser.submit(server, page)
            wait_for(lambda: server.stored(project) == [len(points)])
        return clicks + 1

    points = places(5)
    cases = [("Actions for 5 points", False, len(points) + 1), ("The same with a right proposal", True, 1)]
    for work, proposed, target in cases:
        theirs, ours = (actions(server, proposed) for server in pair)
        yield Row(work, str(theirs), str(ours), f"{ours / theirs:.2f}", str(target), ours <= target)


def cpu_rows(pair: Pair) -> Iterator[Row]:
    def cpu(server: Contender, count: int, rounds: int) -> float:
        user = server.user(project := server.project(count))
        for _round in range(rounds // 5):
            server.annotate(user, project, POINTS)
        before = server.cpu()
        for _round in range(rounds):
            server.annotate(user, project, POINTS)
        return (server.cpu() - before) / rounds

    theirs, ours = cpu(pair[0], IMAGES, 100), cpu(pair[1], IMAGES, 400)
    yield share("Server CPU for submit + next, worker included", "ms", [theirs, ours], 5)
    large = cpu(pair[1], LARGE, 400)
    figures = f"{1000 * large:.1f} ms", f"{large / ours:.2f} x its own"
    yield Row(f"The same at {LARGE:,} images", "not run", *figures, f"flat: {FLAT} x", large <= FLAT * ours)


def crowd_rows(pair: Pair) -> Iterator[Row]:
    def work(server: Contender, project: str, until: float, user: User) -> list[float | None]:
        """Each round's seconds, or None if it was refused."""
        rounds: list[float | None] = []
        while (started := time.perf_counter()) < until and len(rounds) < IMAGES // CLIENTS - 1:
            try:
                server.annotate(user, project, POINTS)
                rounds.append(time.perf_counter() - started)
            except Refused:
                rounds.append(None)
        return rounds

    def measure(server: Contender) -> tuple[float, int, str]:
        project = server.project(IMAGES)
        users = [server.user(project) for _client in range(CLIENTS)]
        started = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            rounds = list(chain(*pool.map(partial(work, server, project, started + 15), users)))
        times = [seconds for seconds in rounds if seconds is not None]
        rate, lost = len(times) / (time.perf_counter() - started), len(times) - len(server.stored(project))
        text = f"{rate:.1f} submits/s, p95 {quantiles(times, n=20)[-1]:.2f} s, {lost} of {len(times)} lost"
        failed = len(rounds) - len(times)
        return rate, lost + failed, text + (f", {failed} refused" if failed else "")

    (theirs, _faults, their_text), (ours, faults, text) = map(measure, pair)
    holds = ours >= 10 * theirs and not faults
    yield Row(
        f"{CLIENTS} clients at once", their_text, text, f"{ours / theirs:.1f} x", "10 x, none lost", holds
    )


@cache
def finished_project(server: Contender) -> str:
    return server.project(IMAGES, finished=True)


def page_rows(pair: Pair) -> Iterator[Row]:
    def measure(server: Contender) -> float:
        user = server.user(project := finished_project(server), "reviewer")
        return timed(lambda: user.fetch(server.page_path(project)), 15)

    yield share("A page of 100 images", "ms", [measure(server) for server in pair], 5)


def export_rows(pair: Pair) -> Iterator[Row]:
    def measure(server: Contender) -> float:
        user, zips = server.user(project := finished_project(server), "model_team"), []
        seconds = timed(lambda: zips.append(server.export(user, project)), 3)
        archive = zipfile.ZipFile(io.BytesIO(zips[-1]))
        documents = [json.loads(archive.read(name)) for name in archive.namelist() if name.endswith(".json")]
        assert sum(len(one["annotations"]) for one in documents if "categories" in one) >= IMAGES, server.name
        return seconds

    yield share("COCO export, without image files", "s", [measure(server) for server in pair], 10)


def size_rows(pair: Pair) -> Iterator[Row]:
    theirs, ours = (server.installed_bytes() / 1e6 for server in pair)
    whole = ours + sum(model.size for model in MODELS.values()) / 1e6
    figures = (
        f"{theirs:,.0f} MB",
        f"{ours:,.0f} MB; {whole:,.0f} MB once all models are fetched",
        f"{ours / theirs:.2f}",
    )
    yield Row("Installed size", *figures, "700 MB", ours <= 700)


def import_rows(pair: Pair) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        importing.write_photos(folder := Path(name), count := 1000, PHOTO)
        files, started = sorted(folder.rglob("*.jpg")), time.perf_counter()
        for first in range(0, count, 100):  # it takes at most so many files at once
            pair[0].photo_project([file.read_bytes() for file in files[first : first + 100]], POINTS, False)
        theirs = f"{count / (time.perf_counter() - started):.0f} images/s, not decoded"
        bare, ours = importing.bare_loop(folder)["wall"], importing.whole_command(folder)["wall"]
    figures = f"{count / ours:.0f} images/s", f"{ours / bare:.2f} x a bare loop"
    yield Row("Import", theirs, *figures, "2 x", ours <= 2 * bare)


ROWS: dict[str, Callable[[Pair], Iterator[Row]]] = {
    "start": restart_rows,
    "editor": editor_rows,
    "actions": action_rows,
    "page": page_rows,
    "export": export_rows,
    "clients": crowd_rows,
    "cpu": cpu_rows,
    "size": size_rows,
    "import": import_rows,
}


def measure_all(folder: Path, theirs: Path, ours: Path, names: Sequence[str]) -> Iterator[Row]:
    program = ours / "bin/acumark"
    warm_up = Acumark(folder / "warm-up", program)  # writes the bytecode that an installed copy has
    warm_up.start()
    warm_up.stop()
    pair = label_studio.LabelStudio(folder / "theirs", theirs), Acumark(folder / "ours", program)
    with ExitStack() as running:
        for server in pair:
            running.callback(server.stop)
        firsts = [server.start() for server in pair]
        if "start" in names:
            yield share("First start", "s", firsts, 5)
        for name in names:
            yield from ROWS[name](pair)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--label-studio", type=Path, default=label_studio.CACHE, help="Its virtual environment."
    )
    parser.add_argument("--install", action="store_true", help=f"Install it in {label_studio.CACHE} first.")
    parser.add_argument("--python", default="python3.12", help="The interpreter for --install.")
    parser.add_argument(
        "--acumark", type=Path, default=Path(sys.prefix), help="A virtual environment with this checkout."
    )
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    options = parser.parse_args()
    program = options.label_studio / "bin/label-studio"
    if options.install and not program.exists():
        label_studio.install(options.python)
    if not program.exists():
        sys.exit(f"There is no {program}. Pass --install, or --label-studio with its virtual environment.")
    for name in ("PYTHONDONTWRITEBYTECODE", "DATABASE_URL", "BROKER_URL", "STORAGE_URL"):
        os.environ.pop(name, None)
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright runs an event loop in this thread
    print("| Work | Label Studio | Acumark | Ratio | Target | Holds |\n|---|--:|--:|--:|--:|---|")
    all_hold = True
    with tempfile.TemporaryDirectory() as folder:
        for row in measure_all(
            Path(folder), options.label_studio.resolve(), options.acumark.resolve(), options.rows
        ):
            print(row, flush=True)
            all_hold &= row.holds
    sys.exit(0 if all_hold else 1)


if __name__ == "__main__":
    main()
