from datasets.models.copies import Comparison, CopyThreshold, Fingerprint, SimilarPair
from datasets.models.evaluations import Evaluation, ExpertError
from datasets.models.exports import Export, ItemLandmarks, Source
from datasets.models.maps import ProjectCamera, WaitingMap
from datasets.models.releases import Release, ReleaseItem
from datasets.models.uploads import UploadedFile

__all__ = [
    "Comparison",
    "CopyThreshold",
    "Evaluation",
    "ExpertError",
    "Export",
    "Fingerprint",
    "ItemLandmarks",
    "ProjectCamera",
    "Release",
    "ReleaseItem",
    "SimilarPair",
    "Source",
    "UploadedFile",
    "WaitingMap",
]
