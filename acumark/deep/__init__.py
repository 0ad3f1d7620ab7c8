"""What all the networks share. `loop` and `tensors` import PyTorch, so call `require` before importing them."""

from importlib.util import find_spec

from acumark.errors import Refusal
from acumark.i18n import gettext as _

PACKAGES = {"deep": ("torch", "sklearn"), "baselines": ("sklearn",)}


def available(extra: str = "deep") -> bool:
    return all(find_spec(package) for package in PACKAGES[extra])


def require(what: str, extra: str = "deep") -> None:
    """Refuse, with the way to get it, where the extra that `what` needs is not installed."""
    if not available(extra):
        message = _(
            "“{what}” needs the “{extra}” extra, which is not installed. "
            'In Acumark\'s source folder, run: pip install ".[{extra}]"'
        )
        raise Refusal(message.format(what=what, extra=extra))
