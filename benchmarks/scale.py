"""Every page, GET endpoint and command at 1,000 and at 100,000 images, as Markdown tables.

python -m benchmarks.scale [--images 1000 100000] [--keep FOLDER] [--routes REGEX] [--commands [NAME ...]]

The status is 1 if a page takes more than twice as long in the large project. docs/speed.md has the method.
"""

import argparse
import hashlib
import os
import re
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import django

from acumark.cli import COMMANDS
from benchmarks.exporting import measure

ROOT, MOST = Path(__file__).parent.parent, 2
ARGUMENTS = {
    "create": "other --scheme hand-back",
    "invite": "study",
    "account": "",
    "import": "study {scratch}/photos",
    "dedup": "study",
    "twins": "study",
    "agreement": "study",
    "consensus": "study",
    "raters": "study",
    "gold": "study",
    "locators": "study",
    "consent": "study",
    "audit": "study",
    "release": "study",
    "card": "study",
    "diff": "study",
    "export": "study {scratch}/export --format coco --no-images",
    "evaluate": "study --model model",
    "compare": "study --locator mean-shape",
    "train": "study --locator mean-shape",
    "preannotate": "study --locator mean-shape",
    "token": "study",
    "webhook": "",
    "jobs": "study",
    "backup": "{scratch}/backup",
    "verify": "",
    "restore": "{scratch}/backup --overwrite",
    "withdraw": "study S7 --yes",
}
"""In the order in which they run, on one copy of the home."""


def process_in(home: Path) -> ProcessPoolExecutor:
    """Django is set up for one home, so each has a process of its own."""
    return ProcessPoolExecutor(1, get_context("spawn"), _set_up, (home,))


def _set_up(home: Path) -> None:
    os.environ["ACUMARK_HOME"] = str(home)
    django.setup()
    _call("projects.serving.schema:migrate_if_needed")


def _call(function: str, *arguments: object) -> Any:
    return resolve_name(function)(*arguments)


def time_routes(homes: list[Path], wanted: str) -> list[dict[str, Any]]:
    """Each request in one home and then in the other, so that both meet the machine in the same state."""
    found: list[dict[str, Any]] = [{}, {}]
    with process_in(homes[0]) as small, process_in(homes[1]) as large:
        labels = small.submit(_call, "benchmarks.routes:labels").result()
        for label in filter(re.compile(wanted).search, labels):
            for process, timings in zip((small, large), found, strict=True):
                timings[label] = process.submit(_call, "benchmarks.routes:timing", label).result()
    return found


def built(folder: Path, count: int) -> Path:
    """A home serves again for as long as the migrations stay the same."""
    migrations = b"".join(file.read_bytes() for file in sorted(ROOT.glob("*/migrations/0*.py")))
    home = folder / f"{count}-{hashlib.sha256(migrations).hexdigest()[:8]}"
    if not home.exists():
        shutil.rmtree(partial := folder / "partial", ignore_errors=True)
        with process_in(partial) as process:
            process.submit(_call, "benchmarks.filling:whole_project", count).result()
        partial.rename(home)
    return home


def print_routes(sizes: list[int], small: dict[str, Any], large: dict[str, Any]) -> bool:
    """Whether every page holds."""
    print(f"| Request | {sizes[0]:,} | {sizes[1]:,} | Ratio | First after a change, {sizes[1]:,} |")
    print("|---|--:|--:|--:|--:|")
    timed = [label for label in small if "usual" in small[label] and "usual" in large[label]]
    ratios = {label: large[label]["usual"] / small[label]["usual"] for label in timed}
    for label in sorted(timed, key=lambda label: -ratios[label]):
        ratio = f"**{ratios[label]:.1f}**" if ratios[label] > MOST else f"{ratios[label]:.1f}"
        first = f"{large[label]['first']:.0f} ms" if "first" in large[label] else ""
        times = f"{small[label]['usual']:.1f} ms | {large[label]['usual']:.1f} ms"
        print(f"| {f'`{label}`' if label[0] == '/' else label} | {times} | {ratio} | {first} |")
    statuses = {label: large[label].get("status") or small[label].get("status") for label in small}
    others = [f"`{label}` ({status})" for label, status in statuses.items() if status not in (None, 405)]
    print("\nNot timed, since they give another answer than 200 here:", ", ".join(others) or "none")
    if any(status == 500 for status in statuses.values()):
        return False
    return all(ratio <= MOST for label, ratio in ratios.items() if not label.startswith("/api/"))


def time_commands(home: Path, names: list[str]) -> dict[str, str]:
    from benchmarks.editor import photo

    with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
        # Stored files are never written in place, so links to them do for a copy.
        shutil.copytree(home, copy := Path(scratch, "home"), ignore=shutil.ignore_patterns("files"))
        shutil.copytree(home / "files", copy / "files", copy_function=os.link)
        Path(scratch, "photos").mkdir()
        Path(scratch, "photos/new.jpg").write_bytes(photo(0, (320, 240)))
        os.environ["ACUMARK_HOME"] = str(copy)
        found = {}
        for name in names:
            _wall, cpu, memory = measure(
                "-m", "acumark", name, *ARGUMENTS[name].format(scratch=scratch).split()
            )
            found[name] = f"{cpu:.1f} s, {memory:.0f} MB"
        return found


def print_commands(sizes: list[int], small: dict[str, str], large: dict[str, str]) -> None:
    print(f"\n| Command | {sizes[0]:,} | {sizes[1]:,} |\n|---|--:|--:|")
    for name in small:
        print(
            f"| `{f'{name} {ARGUMENTS[name]}'.replace('{scratch}/', '').strip()}` | {small[name]} | {large[name]} |"
        )
    print("\nNot timed:", ", ".join(f"`{name}`" for name in COMMANDS if name not in small))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, nargs=2, default=[1000, 100_000])
    parser.add_argument("--keep", type=Path, help="Keep the homes in this folder, and use them again.")
    parser.add_argument("--routes", default="", help="Only the requests that match.")
    parser.add_argument("--commands", nargs="*", choices=ARGUMENTS, default=list(ARGUMENTS))
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    for name in ("PYTHONDONTWRITEBYTECODE", "DATABASE_URL", "BROKER_URL", "STORAGE_URL"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as scratch:
        homes = [built((options.keep or Path(scratch)).resolve(), count) for count in options.images]
        holds = print_routes(options.images, *time_routes(homes, options.routes))
        if options.commands:
            print_commands(options.images, *(time_commands(home, options.commands) for home in homes))
    sys.exit(0 if holds else 1)


if __name__ == "__main__":
    main()
