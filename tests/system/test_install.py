"""Acumark installed outside the checkout. The builds fetch their tools from the package registries."""

import re
import shutil
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest

from tests.live import Instance
from tests.system.helpers import ROOT, enter_demo, shell

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
STRANGER = "raise SystemExit('the wrong package was imported')\n"
IMPORTABLE = """
from importlib.util import find_spec
print(*(name for name in "acumark annotate config datasets prescriptions projects tests".split() if find_spec(name)))
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a fresh clone would hold it."""
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("this is not a git checkout")
    folder = tmp_path_factory.mktemp("repository")
    for name in shell("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split(
        "\0"
    ):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "--message", "Copy"]):
        shell(*git, *step)
    return folder


def git_url(repository, _folder):
    return f"git+{repository.as_uri()}"


def wheel_from_sdist(repository, folder):
    tools = tomllib.loads((repository / "pyproject.toml").read_text())["build-system"]["requires"]
    shell(*PIP, "install", "--no-compile", "--target", folder / "tools", *tools)
    build = ["-m", "hatchling", "build", "--target", "sdist", "--directory", folder]
    shell(sys.executable, "-S", *build, cwd=repository, env={"PYTHONPATH": str(folder / "tools")})
    shell(*PIP, "wheel", "--no-deps", "--no-cache-dir", "--wheel-dir", folder, *folder.glob("*.tar.gz"))
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("source", [git_url, wheel_from_sdist])
def test_an_install_serves_the_demos_editor(source, repository, with_demo, tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv/bin/python"
    shell(*PIP, "--python", python, "install", "--no-deps", source(repository, tmp_path))
    packages = next((tmp_path / "venv").glob("lib/python*/site-packages"))
    assert [path.name for path in packages.iterdir() if path.suffix != ".dist-info"] == ["acumark"]
    # The locked dependencies. Python does not follow the .pth file among them that leads to the checkout.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert shell(python, "-I", "-c", IMPORTABLE).split() == ["acumark"]

    working_folder = tmp_path / "work"
    for package in (
        packages / "datasets",
        *(working_folder / name for name in ("datasets", "config", "cv2")),
    ):
        package.mkdir(parents=True)
        Path(package, "__init__.py").write_text(STRANGER)
    instance = Instance(working_folder / "home", python.with_name("acumark"))
    with with_demo(instance).serve(command="demo") as server:
        check_editor(enter_demo(server, "expert")[0])
        assert enter_demo(server, "manager")[0].job("/api/projects/demo/preannotate/")["locator"]


def check_editor(expert):
    expert.headers["Accept-Language"] = "zh-CN"
    page = expert.get("/projects/demo/annotate/").raise_for_status().text
    files = {url: expert.get(url).raise_for_status() for url in re.findall(r'"(/static/[^"]+)"', page)}
    script = next(answer for url, answer in files.items() if re.search(r"/editor-.*\.js$", url))
    assert "javascript" in script.headers["Content-Type"]
    assert "editor-config" in script.text
    assert re.search(r"<title>\s*[\u4e00-\u9fff]", page)
    assert re.search(
        r'": "\\u[4-9][0-9a-f]{3}', expert.get("/language/catalogue.js").text.split("formats")[0]
    )
    task = expert.call("POST", "/api/projects/demo/queue/")["tasks"][0]
    assert expert.get(task["preview_url"]).headers["Content-Type"] == "image/jpeg"
