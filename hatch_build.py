"""Builds the frontend and the translations, and puts the Django project inside the wheel's one package."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SERVER_FOLDERS = ("config", "datasets", "annotate", "projects", "templates", "locale", "frontend/dist")


class BuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # the Makefile builds a checkout
            return
        root = Path(self.root)
        _build_frontend(root / "frontend")
        _compile_translations(root / "locale")
        for folder in SERVER_FOLDERS:
            for file in (root / folder).rglob("*"):
                if file.is_file() and file.suffix not in (".pyc", ".po"):
                    build_data["force_include"][str(file)] = (
                        f"acumark/_server/{file.relative_to(root).as_posix()}"
                    )


def _build_frontend(folder: Path) -> None:
    npm = shutil.which("npm")
    if npm is None:
        raise RuntimeError("Building Acumark from source needs Node.js 20 or later. A built wheel does not.")
    subprocess.run([npm, "ci", "--include=dev"], cwd=folder, check=True)
    subprocess.run([npm, "run", "build"], cwd=folder, check=True)


def _compile_translations(folder: Path) -> None:
    for source in folder.rglob("*.po"):
        with source.open("rb") as po, source.with_suffix(".mo").open("wb") as mo:
            write_mo(mo, read_po(po))
