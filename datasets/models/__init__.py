from datasets.models.copies import Comparison, CopyThreshold, Fingerprint, SimilarPair
from datasets.models.releases import Export, Release, ReleaseItem, Source
from datasets.models.uploads import UploadedFile

__all__ = [
    "Comparison",
    "CopyThreshold",
    "Export",
    "Fingerprint",
    "Release",
    "ReleaseItem",
    "SimilarPair",
    "Source",
    "UploadedFile",
]
