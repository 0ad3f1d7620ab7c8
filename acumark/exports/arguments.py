"""The export options on a command line."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from typing import Annotated, Any

from typer import BadParameter, Option

from acumark.errors import Refusal
from acumark.exports.options import AUGMENTATION, ExportOptions


def with_export_options(*left_out: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a Typer command a flag for each option. It gets them together, as its parameter `options`."""
    flags = {option.name: _flag(option) for option in fields(ExportOptions) if option.name not in left_out}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def wrapper(*args: Any, **given: Any) -> None:
            chosen = {name: given.pop(f"export_{name}") for name in flags}
            chosen["points"] = [name.strip() for name in chosen.get("points", "").split(",") if name.strip()]
            try:
                options = ExportOptions(**chosen)
            except Refusal as refusal:
                raise BadParameter(str(refusal)) from refusal
            command(*args, options=options, **given)

        own = [each for each in inspect.signature(command).parameters.values() if each.name != "options"]
        parameters = [*own, *flags.values()]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {each.name: each.annotation for each in parameters if each.name != "self"}
        return wrapper

    return decorate


def _flag(option: Field[Any]) -> inspect.Parameter:
    kind, default, help = option.metadata["kind"], option.default, option.metadata["help"]
    name = option.name.replace("_", "-")
    if kind is tuple:
        kind, default, help = str, "", f"{help} Names are separated by commas."
    low, high = option.metadata["limits"] or (None, None)
    flag = Option(
        f"--{name}/--no-{name}" if default is True else f"--{name}",
        help=help,
        min=low,
        max=high,
        show_default=bool(default),
        rich_help_panel="Augmentation" if option.name in ("augment", *AUGMENTATION) else None,
    )
    # The prefix keeps `version` apart from the option of that name that Django gives each command.
    return inspect.Parameter(
        f"export_{option.name}",
        inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[kind | None if default is None else kind, flag],
    )
