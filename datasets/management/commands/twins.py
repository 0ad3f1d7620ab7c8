from dataclasses import asdict
from typing import Annotated

from django.db import transaction
from django.utils.translation import gettext as _
from typer import Option

from acumark.errors import Skip
from annotate import twins
from datasets.twins import finding, pairing, showing
from projects.jobs.kinds import outcome
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project, run_here

Names = list[str] | None


def _names(help_text: str) -> object:
    return Option(metavar="NAME", help=help_text)


class Command(AcumarkCommand):
    help = "Pair stickered photos with their clean twins, carry the points over, and list the pairs."

    def handle(
        self,
        project: ProjectSlug,
        pair: Annotated[
            tuple[str, str] | None, Option(metavar="STICKERED CLEAN", help="Two images' names.")
        ] = None,
        word: Annotated[str, Option(help="Pair by name: the word that only stickered photos have.")] = "",
        clean_word: Annotated[str, Option(help="The word that clean photos have in its place.")] = "",
        stickered: Annotated[Names, _names("Keep a photo with no twin out of releases.")] = None,
        approve: Annotated[Names, _names("Release this pair's doubtful points as they are.")] = None,
        annotate: Annotated[Names, _names("Have experts annotate this pair's clean photo.")] = None,
        undo: Annotated[Names, _names("Make this pair ordinary images again.")] = None,
        as_json: AsJson = False,
    ) -> None:
        found, paired = find_project(project), 0
        skips: list[Skip] = []
        with transaction.atomic():
            for decision, names in (("undo", undo), ("annotate", annotate), ("approve", approve)):
                for name in names or ():
                    pairing.decide(pairing.twin_of(pairing.named(found, name)), decision)
            for name in stickered or ():
                pairing.pair(found, pairing.named(found, name), None)
            if pair:
                paired += pairing.pair(found, pairing.named(found, pair[0]), pairing.named(found, pair[1]))
            if word or clean_word:
                paired += finding.by_words(found, skips, word, clean_word)
        job = run_here(found, "twins")
        pairs = showing.described(found, list(twins.listed(found).select_related("stickered", "clean_photo")))
        lines = (
            "  ".join([one["state"], one["stickered_name"], one["clean_name"] or "-", *one["doubtful"]])
            for one in pairs
        )
        result = (job.result or {}) | {"paired": paired, "pairs": pairs, "skipped": list(map(asdict, skips))}
        self.finish(result, *lines, _("New pairs: {count}.").format(count=paired), outcome(job))
