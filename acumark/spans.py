"""What the server and `pull` agree on, to fetch parts of a prepared zip."""

Span = tuple[int, int]
"""The first byte, and the one after the last."""

MAX_SPANS = 2000
MAX_BYTES = 32 * 2**20
"""Of one answer, so that its cost is bounded and a revoked token stops a long download."""
SIZE_HEADER = "Archive-Size"
