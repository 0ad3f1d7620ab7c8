from rest_framework.pagination import CursorPagination


class Pages(CursorPagination):
    ordering = "pk"
    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1000
