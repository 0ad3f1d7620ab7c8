from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.translation import gettext

from projects.templatetags.ui import UNDEFINED, figure

register = template.Library()


@register.simple_tag(takes_context=True)
def images_url(context: template.Context, **which: Any) -> str:
    """The page of the images behind a figure; empty in the stand-alone report, which has no server."""
    if "viewer" not in context:
        return ""
    return f"{reverse('agreement-images', args=[context['project'].slug])}?{urlencode(which, doseq=True)}"


@register.simple_tag(takes_context=True)
def to_images(context: template.Context, text: str, **which: Any) -> str:
    url = images_url(context, **which)
    return format_html('<a href="{}">{}</a>', url, text) if url and text != UNDEFINED else text


@register.inclusion_tag("annotate/agreement/distance_cells.html", takes_context=True)
def distance_cells(context: template.Context, figures: dict[str, Any], **which: Any) -> dict[str, Any]:
    mean = to_images(context, figure(figures["mean"]), **which)
    return {"figures": figures, "mean": mean, "unit": context["report"]["unit"]}


@register.inclusion_tag("annotate/agreement/overlap_cells.html", takes_context=True)
def overlap_cells(context: template.Context, figures: dict[str, Any], **which: Any) -> dict[str, Any]:
    return {"figures": figures, "dice": to_images(context, figure(figures["dice"]), measure="dice", **which)}


@register.filter
def interval(bounds: list[float] | None) -> str:
    return f"[{bounds[0]:.2f}, {bounds[1]:.2f}]" if bounds else ""


@register.filter
def reason(figures: dict[str, Any], name: str) -> str:
    """Why this figure is undefined, or nothing if it is not."""
    text = figures.get("reasons", {}).get(name)
    return gettext(text) if text else ""


@register.filter
def forms(figures: dict[str, Any]) -> list[Any]:
    return [figures[form] for form in ("2,1", "2,k", "3,1")]


@register.filter
def entries(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """For keys that users choose: `mapping.items` would find a point that is called "items"."""
    return sorted(mapping.items())
