"""`acumark pull`. It needs no home, and so no Django."""

import json
import signal
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich import progress as bars
from rich.console import Console

from acumark.client import Client
from acumark.errors import Refusal
from acumark.exports.arguments import with_export_options
from acumark.exports.options import ExportOptions
from acumark.i18n import gettext as _

INTERRUPTED = 130

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
@with_export_options()
def pull(
    context: typer.Context,
    url: Annotated[str, typer.Argument(help="The project's address on the server.", show_default=False)],
    folder: Annotated[Path, typer.Argument(metavar="DIR", show_default=False)],
    *,
    options: ExportOptions,
    quick: Annotated[
        bool, typer.Option("--quick", help="Trust files that were not written to since the last pull.")
    ] = False,
    ca_file: Annotated[
        Path | None, typer.Option(help="The certificate of the server's own authority.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Download an export with the token in ACUMARK_TOKEN. Run it again to resume, mend or update DIR."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    is_chosen = getattr(context.get_parameter_source("export_format"), "name", "") != "DEFAULT"
    try:
        with _Bar() as bar, Client(url, ca_file=ca_file, progress=bar.show) as client:
            pulled = client.pull(folder, options, quick=quick, format=options.format if is_chosen else "")
    except Refusal as refusal:
        _check_format(options.format)
        raise _failure(str(refusal), as_json, 1) from None
    except KeyboardInterrupt:
        raise _failure(_("Interrupted. The same command goes on from here."), as_json, INTERRUPTED) from None
    result = asdict(pulled) | {"folder": str(pulled.folder)}
    line = _(
        "{folder} is complete. Files: {files}. Downloaded: {downloaded} ({megabytes:.1f} MB). "
        "Reused: {reused}. Removed: {removed}."
    )
    print(json.dumps(result, indent=1) if as_json else line.format(**result, megabytes=pulled.bytes / 1e6))


def _check_format(name: str) -> None:
    """Only after a failure, since this loads NumPy, and a newer server may have more formats."""
    from acumark.formats.writers import FORMATS
    from acumark.prescriptions.tables import WRITERS

    if name not in (known := dict.fromkeys([*FORMATS, *WRITERS])):
        raise typer.BadParameter(f"choose one of {', '.join(known)}", param_hint="--format")


def _failure(cause: str, as_json: bool, status: int) -> typer.Exit:
    print(_("Error: {cause}").format(cause=cause), file=sys.stderr)
    if as_json:
        print(json.dumps({"error": cause}))
    return typer.Exit(status)


class _Bar(bars.Progress):
    """On standard error. Off a terminal, it prints each step's name instead."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        name = bars.TextColumn("{task.description}", markup=False)
        columns = (name, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn())
        super().__init__(*columns, console=console, transient=True, disable=not console.is_terminal)
        self.step, self.shown, self.line = "", 0.0, self.add_task("", total=None)

    def show(self, step: str, done: int, total: int) -> None:
        if step != self.step:
            self.step = step
            self.remove_task(self.line)
            self.line = self.add_task(step, total=None)
            if self.disable:
                print(f"{step}...", file=sys.stderr)
        if (now := time.monotonic()) > self.shown + 0.1:
            self.shown = now
            self.update(self.line, completed=done, total=total or None)

    def stop(self) -> None:
        if not self.disable:
            super().stop()


def main(arguments: list[str]) -> None:
    # A Windows console's code page may lack the folder's characters.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    app(arguments, prog_name="acumark pull")
