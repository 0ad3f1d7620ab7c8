from django import template

from acumark.prescriptions import lists

register = template.Library()
register.filter("point_label", lists.label)
register.simple_tag(lists.not_advice)

SHADES = 5


@register.filter
def shade(weight: float) -> int:
    return min(int(weight**0.5 * SHADES), SHADES - 1)
