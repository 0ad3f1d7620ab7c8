"""Builds the frontend and the translations, and puts the Django project inside the wheel's one package."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import polib
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SERVER_FOLDERS = ("config", "prescriptions", "datasets", "annotate", "projects", "templates", "locale")


class BuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # the Makefile builds a checkout
            return
        # Apart from the source, so that a server running from it is not disturbed and nothing stale gets in.
        self.scratch = tempfile.TemporaryDirectory(prefix="acumark-build-")
        root, scratch = Path(self.root), Path(self.scratch.name)
        server = scratch / "server"
        leftovers = shutil.ignore_patterns("__pycache__", "*.mo", ".*")
        for folder in SERVER_FOLDERS:
            shutil.copytree(root / folder, server / folder, ignore=leftovers)
        _compile_translations(server / "locale")
        shutil.copytree(_build_frontend(root / "frontend", scratch / "frontend"), server / "frontend/dist")
        build_data["force_include"][str(server)] = "acumark/_server"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable":
            self.scratch.cleanup()


def _build_frontend(source: Path, folder: Path) -> Path:
    npm = shutil.which("npm")
    if npm is None:
        raise RuntimeError("Building Acumark needs Node.js 20.19 or later. A built wheel does not.")
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("node_modules", "dist"))
    subprocess.run([npm, "ci", "--include=dev", "--prefer-offline"], cwd=folder, check=True)
    subprocess.run([npm, "run", "build"], cwd=folder, check=True)
    return folder / "dist"


def _compile_translations(folder: Path) -> None:
    for source in list(folder.rglob("*.po")):
        polib.pofile(str(source)).save_as_mofile(str(source.with_suffix(".mo")))
        source.unlink()
