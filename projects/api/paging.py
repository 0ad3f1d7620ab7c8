from typing import Any

from rest_framework.pagination import CursorPagination


class Pages(CursorPagination):
    ordering = "pk"
    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1000

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        """REST framework marks the links `nullable`, which OpenAPI 3.1 does not read."""
        page = super().get_paginated_response_schema(schema)
        page["properties"] |= {
            name: {"type": ["string", "null"], "format": "uri"} for name in ("next", "previous")
        }
        return page | {"required": ["next", "previous", "results"]}
