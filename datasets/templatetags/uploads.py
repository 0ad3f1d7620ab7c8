from django import template

from datasets import screening, uploads

register = template.Library()
register.simple_tag(uploads.waiting_previews)
register.simple_tag(screening.counts, name="held_counts")
