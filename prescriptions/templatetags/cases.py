from django import template

from acumark.prescriptions import lists
from projects.language import current_language

register = template.Library()
register.filter("point_label", lists.label)
register.simple_tag(lists.not_advice)

SHADES = 5


@register.filter
def short_name(code: str) -> str:
    """Practitioners who read Chinese know a point by its characters, and seldom by its code."""
    return lists.label(code).split()[-1] if current_language().startswith("zh") else code


@register.filter
def shade(weight: float) -> int:
    return min(int(weight**0.5 * SHADES), SHADES - 1)
