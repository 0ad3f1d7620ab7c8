from django import template

from projects.templatetags.ui import UNDEFINED

register = template.Library()


@register.filter
def share_interval(bounds: list[float] | None) -> str:
    return f"[{100 * bounds[0]:.1f}, {100 * bounds[1]:.1f}]" if bounds else ""


@register.filter
def fine_percent(share: float | None) -> str:
    """Papers tell NMEs apart by the second decimal."""
    return f"{share:.2%}" if isinstance(share, int | float) else UNDEFINED


@register.filter
def overlap(share: float | None) -> str:
    return f"{share:.3f}" if isinstance(share, int | float) else UNDEFINED


@register.filter
def overlap_interval(bounds: list[float] | None) -> str:
    return f"[{bounds[0]:.3f}, {bounds[1]:.3f}]" if bounds else ""


@register.filter
def p_value(p: float | None) -> str:
    if not isinstance(p, int | float):
        return UNDEFINED
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


@register.filter
def milliseconds(seconds: float | None) -> str:
    return UNDEFINED if seconds is None else f"{1000 * seconds:.0f}\N{NO-BREAK SPACE}ms"


@register.filter
def megabytes(size: int | None) -> str:
    if size is None:
        return UNDEFINED
    if size < 10**5:
        return f"{max(round(size / 1000), 1)}\N{NO-BREAK SPACE}kB"
    return f"{size / 10**6:.{2 if size < 10**6 else 1}f}\N{NO-BREAK SPACE}MB"
