"""What STORAGE_URL means. These messages come before translations load."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

ENDPOINT, REGION, CREDENTIALS = "endpoint", "region", "credentials"


def backend(url: str, home: Path) -> dict[str, Any]:
    if url and not os.environ.get("ACUMARK_SECRET_KEY"):
        raise ImproperlyConfigured(
            "STORAGE_URL needs ACUMARK_SECRET_KEY, the same on every machine. "
            "Take it from the home's secret_key file, or make one with: openssl rand -hex 32"
        )
    parts = urlsplit(url)
    if parts.scheme == "s3":
        return {"BACKEND": "projects.bucket.BucketStorage", "OPTIONS": _bucket(parts)}
    if url and (parts.netloc or not Path(unquote(parts.path)).is_dir()):
        raise ImproperlyConfigured("STORAGE_URL must name a folder that exists, as in file:///mnt/acumark")
    folder = Path(unquote(parts.path)) if url else home / "files"
    return {"BACKEND": "projects.storage.AtomicStorage", "OPTIONS": {"location": folder}}


def _bucket(parts: SplitResult) -> dict[str, Any]:
    asked = dict(parse_qsl(parts.query))
    is_known = asked.keys() <= {ENDPOINT, REGION, CREDENTIALS} and asked.get(CREDENTIALS) in (None, "machine")
    has_endpoint = asked.get(ENDPOINT, "https://").startswith(("http://", "https://"))
    if not (parts.netloc and is_known and has_endpoint) or {"@", ":"} & set(parts.netloc):
        raise ImproperlyConfigured(
            "STORAGE_URL must look like s3://BUCKET/FOLDER?endpoint=https://HOST:PORT&region=REGION"
        )
    if CREDENTIALS not in asked:
        if not (os.environ.get("AWS_ACCESS_KEY_ID") and os.environ.get("AWS_SECRET_ACCESS_KEY")):
            raise ImproperlyConfigured(
                "STORAGE_URL needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. "
                "To use this machine's cloud role, add credentials=machine to the URL."
            )
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # boto3 asks that address by default
    return {
        "bucket_name": parts.netloc,
        "location": unquote(parts.path).strip("/"),
        "endpoint_url": asked.get(ENDPOINT),
        "region_name": asked.get(REGION),
    }
