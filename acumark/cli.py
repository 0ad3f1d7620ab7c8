"""The `acumark` command. Its subcommands are the Django project's management commands."""

import atexit
import gc
import os
import sys
from importlib import import_module
from pathlib import Path

from platformdirs import user_data_path

COMMANDS = {
    "serve": "Run the web server and a worker",
    "demo": "Run them on a demo project, in a home of its own",
    "create": "Create a project",
    "invite": "Make an invitation link",
    "account": "List accounts, reset a password, or switch one off",
    "import": "Import images, videos, annotations and subject tables",
    "consent": "List or record the consent of subjects",
    "withdraw": "Erase a subject, and revoke the releases that hold them",
    "held": "Let in or exclude medical images that may show burned-in text",
    "twins": "Pair stickered photos with the clean ones that are released for them",
    "dedup": "Find copies and look-alikes",
    "agreement": "Measure inter- and intra-rater distances",
    "consensus": "Average the raters into a ground truth",
    "raters": "List raters, set their groups, or exclude them",
    "gold": "Choose the images that new experts practise on",
    "train": "Fit a locator, or a model of prescriptions, to the consensus",
    "preannotate": "Propose points for unfinished targets",
    "locators": "Score locators, and choose whose proposals experts see",
    "release": "Freeze the ground truth, split by subject",
    "card": "Print a release's dataset card",
    "diff": "Say what changed between two releases",
    "export": "Write a dataset to a folder",
    "evaluate": "Score predictions against a release",
    "compare": "Train locators on a release, and rank them",
    "symptoms": "List a project's symptoms, or merge synonyms",
    "suggest": "Print a model's acupoints for symptoms, for research",
    "token": "Make, list or revoke API tokens",
    "pull": "Download an export from a server",
    "webhook": "Have an address told of releases and finished jobs",
    "jobs": "List jobs, cancel one, or try one again",
    "models": "Fetch and check the pretrained models",
    "audit": "Print who changed, viewed or exported what",
    "backup": "Write the whole instance to one file",
    "restore": "Bring an instance back from a backup",
    "verify": "Check the database, releases and files, or a backup",
    "worker": "Run a worker alone, for a server on many machines",
}
WITHOUT_DJANGO = {"pull": "acumark.client.command", "models": "acumark.weights.command"}
"""Commands that need no home. Each module has a `main(arguments)`."""


def main() -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if command in ("--help", "-h", "help"):
        print(usage())
    elif command == "--version":
        print("acumark", import_module("importlib.metadata").version("acumark"))
    elif command == "manage":
        del sys.argv[1]
        manage()
    elif command in WITHOUT_DJANGO:
        import_module(WITHOUT_DJANGO[command]).main(sys.argv[2:])
    elif command in COMMANDS:
        manage()
    else:
        print(f"acumark: there is no command “{command}”.\n\n{usage()}", file=sys.stderr)
        sys.exit(2)


def usage() -> str:
    listed = COMMANDS | {"manage": "Run one of Django's commands, such as check --deploy"}
    lines = [f"  {name:<13}{purpose}" for name, purpose in listed.items()]
    return "\n".join(["Usage: acumark COMMAND [OPTIONS]", "", *lines, "", "Each command has its own --help."])


def manage() -> None:
    # First on the path: the project's `datasets` must win over any package of that name.
    sys.path.insert(0, str(server_folder()))
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    os.environ.pop("ACUMARK_DEMO", None)  # no stray variable may open one-click entry
    # Start-up makes many objects and no garbage, and only the help needs Typer's Markdown renderer.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if "--help" not in sys.argv:
        os.environ.setdefault("TYPER_USE_RICH", "0")
    if sys.argv[1:2] == ["demo"]:
        _move_to_demo_home()
    try:
        import_module("config.startup").run_command(["acumark", *sys.argv[1:]])
    except KeyboardInterrupt:
        sys.exit(130)


def server_folder() -> Path:
    """The wheel carries the Django project inside this package; in a checkout it lies beside it."""
    package = Path(__file__).resolve().parent
    return package / "_server" if (package / "_server").is_dir() else package.parent


def home() -> Path:
    return Path(os.environ.get("ACUMARK_HOME") or user_data_path("acumark")).expanduser().resolve()


def _move_to_demo_home() -> None:
    """The demo lets anyone in, so it must never open real data, whatever the environment points at."""
    folder = home() / "demo" if os.environ.get("ACUMARK_HOME") else user_data_path("acumark-demo")
    for name in ("DATABASE_URL", "BROKER_URL", "ACUMARK_PUBLIC_URL", "ACUMARK_HOSTS", "ACUMARK_SECRET_KEY"):
        os.environ.pop(name, None)
    os.environ.pop("STORAGE_URL", None)
    os.environ.update(ACUMARK_HOME=str(folder), ACUMARK_DEMO="1")
