import re
from typing import Any

from django.utils.translation import gettext as _
from rest_framework.exceptions import NotFound
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request

from acumark.errors import Refusal

_NUMBER = re.compile("[1-9][0-9]{0,17}")


class Pages(CursorPagination):
    ordering = "pk"
    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1000

    def get_page_size(self, request: Request) -> int | None:
        """REST framework would pass over a limit that is no number."""
        if (limit := request.query_params.get("limit")) and not _NUMBER.fullmatch(limit):
            raise Refusal("limit: " + _("This must be a whole number from 1."))
        return super().get_page_size(request)

    def decode_cursor(self, request: Request) -> Cursor | None:
        cursor = super().decode_cursor(request)
        if cursor and cursor.position is not None and not _NUMBER.fullmatch(str(cursor.position)):
            raise NotFound(self.invalid_cursor_message)
        return cursor

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        """REST framework marks the links `nullable`, which OpenAPI 3.1 does not read."""
        page = super().get_paginated_response_schema(schema)
        page["properties"] |= {
            name: {"type": ["string", "null"], "format": "uri"} for name in ("next", "previous")
        }
        return page | {"required": ["next", "previous", "results"]}
