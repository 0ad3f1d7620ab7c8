from django import template

from datasets import uploads

register = template.Library()
register.simple_tag(uploads.waiting_previews)
