"""Pretrained model files: fetched on first use, checked against pinned checksums, and kept in a cache."""

from acumark.weights.permission import fetching
from acumark.weights.store import Unavailable, at_hand, folder, path
from acumark.weights.table import MODELS

__all__ = ["MODELS", "Unavailable", "at_hand", "fetching", "folder", "path"]
