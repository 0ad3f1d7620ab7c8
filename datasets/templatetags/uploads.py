from django import template

from datasets import screening, uploads
from datasets.twins import showing

register = template.Library()
register.simple_tag(uploads.waiting_previews)
register.simple_tag(showing.summary, name="twin_counts")
register.simple_tag(screening.counts, name="held_counts")
