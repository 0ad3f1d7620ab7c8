"""What an import left in a project."""

import numpy as np

from annotate.models import Annotation


def stored(lab):
    rows = Annotation.objects.filter(target__project=lab.project, current=True)
    return {
        (row.target.image.name, row.target.label, row.rater.name): np.nan_to_num(
            row.array(lab.project.scheme)
        ).tolist()
        for row in rows
    }


def causes(result):
    return [(skip["file"], skip["row"], skip["cause"]) for skip in result["skipped"]]


def counts(result):
    return result["images"], result["annotations"], result["predictions"], len(result["skipped"])
