"""The list of an export's files and their hashes, which the server writes and `pull` reads."""

import json
import re

MANIFEST = "acumark-manifest.json"

Hashes = dict[str, str]
"""SHA-256 by path."""

_SHA256 = re.compile("[0-9a-f]{64}")


def listing(hashes: Hashes) -> bytes:
    return json.dumps({"sha256": hashes}, indent=0).encode()


def listed_in(manifest: bytes) -> Hashes | None:
    try:
        listed = json.loads(manifest)["sha256"]
        return listed if all(map(_SHA256.fullmatch, listed.values())) else None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
