from django.conf import settings
from django.utils import translation


def current_language() -> str:
    return translation.get_language() or settings.LANGUAGE_CODE
