from collections.abc import Collection

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import Model
from django.utils.text import capfirst

from acumark.errors import Refusal


def check(instance: Model, only: Collection[str] = ()) -> None:
    """Refuse a row that breaks its fields' rules, naming each field and cause."""
    try:
        instance.full_clean(exclude=[f.name for f in instance._meta.fields if only and f.name not in only])
    except ValidationError as error:
        causes = (_cause(instance, field, texts) for field, texts in error.message_dict.items())
        raise Refusal(" ".join(causes)) from error


def _cause(instance: Model, field: str, texts: list[str]) -> str:
    if field == NON_FIELD_ERRORS:
        return " ".join(texts)
    label = getattr(instance._meta.get_field(field), "verbose_name", field)
    return f"{capfirst(label)}: {' '.join(texts)}"
