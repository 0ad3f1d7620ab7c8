"""`acumark models`: fetches and checks every model file. It needs no home, and so no Django."""

import json
import signal
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import progress as bars
from rich.console import Console

from acumark.i18n import gettext as _
from acumark.weights import store
from acumark.weights.permission import fetching
from acumark.weights.table import MODELS

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def models(
    names: Annotated[list[str] | None, typer.Argument(help="Only these models.", show_default=False)] = None,
    folder: Annotated[
        Path | None, typer.Option(help="Where to put them. By default ACUMARK_MODELS, or else the cache.")
    ] = None,
    only_list: Annotated[
        bool, typer.Option("--list", help="Check what is there, and fetch nothing.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Fetch and check the pretrained models, for this machine or for a server with no network."""
    if unknown := [name for name in names or () if name not in MODELS]:
        message = _("There is no model called “{name}”. Choose from: {names}.")
        raise typer.BadParameter(message.format(name=unknown[0], names=", ".join(MODELS)))
    names, place = names or list(MODELS), (folder or store.folder()).expanduser().resolve()
    failure = None if only_list else _fetch_missing(names, place)
    rows = [_describe(name, place) for name in names]
    if as_json:
        error = {"error": failure} if failure else {}
        print(json.dumps({"folder": str(place), "models": rows} | error, indent=1))
    else:
        for row in rows:
            state = _("ready") if row["ready"] else _("missing or damaged")
            print(f"{row['name']:<20}{row['bytes'] / 1e6:>5.1f} MB  {row['licence']}  {state}")
        print(_("Folder: {folder}").format(folder=place))
    if failure:
        print(_("Error: {cause}").format(cause=failure), file=sys.stderr)
        raise typer.Exit(1)


def _fetch_missing(names: list[str], place: Path) -> str | None:
    """Gives the first failure. It goes on past it, since one source may answer where another does not."""
    console, failure = Console(stderr=True), None
    columns = "{task.description}", bars.BarColumn(), bars.DownloadColumn()
    for name in names:
        if store.is_sound(MODELS[name], place):
            continue
        step = _("Downloading {name}").format(name=name)
        bar = bars.Progress(*columns, console=console, transient=True)
        line = bar.add_task(step, total=None)
        try:
            if console.is_terminal:
                bar.start()
            else:
                print(f"{step}...", file=sys.stderr)
            with fetching(True, partial(_draw, bar, line)):
                store.fetch(name, place)
        except store.Unavailable as refusal:
            failure = failure or str(refusal)
        finally:
            bar.live.stop()
    return failure


def _draw(bar: bars.Progress, line: bars.TaskID, done: int, total: int) -> None:
    bar.update(line, completed=done, total=total)


def _describe(name: str, place: Path) -> dict[str, Any]:
    model = MODELS[name]
    facts = {"name": name, "file": model.file, "bytes": model.size, "sha256": model.sha256}
    return facts | {"licence": model.licence, "ready": store.is_sound(model, place)}


def main(arguments: list[str]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that pip stops too
    app(arguments, prog_name="acumark models")
