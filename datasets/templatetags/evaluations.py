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
def p_value(p: float | None) -> str:
    if not isinstance(p, int | float):
        return UNDEFINED
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
