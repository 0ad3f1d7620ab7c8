"""Translation of the library's messages. They are English until the server installs its translator."""

from collections.abc import Callable

_translate: Callable[[str], str] = str


def gettext(message: str) -> str:
    return _translate(message)


def gettext_noop(message: str) -> str:
    """Marks a text that is stored in English, and translated where it is shown."""
    return message


def install(translate: Callable[[str], str]) -> None:
    global _translate
    _translate = translate
