from datasets.models.copies import Fingerprint, SimilarPair
from datasets.models.releases import Export, Release, ReleaseItem, Source
from datasets.models.uploads import UploadedFile

__all__ = ["Export", "Fingerprint", "Release", "ReleaseItem", "SimilarPair", "Source", "UploadedFile"]
