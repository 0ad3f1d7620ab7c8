from django.utils.translation import gettext_lazy as _

from projects.jobs.kinds import KINDS, Kind

KINDS["agreement"] = Kind(
    _("Measure agreement"),
    "annotate.agreement.measure_agreement",
    _("Targets compared: {targets}."),
    "agreement",
)
KINDS["consensus"] = Kind(
    _("Compute the consensus"),
    "annotate.consensus.compute_consensus",
    _("Averaged: {targets}. Disputed: {disputed}. Unsettled: {unsettled}. Short of raters: {waiting}."),
    "consensus",
)
KINDS["refresh"] = Kind(_("Update the consensus"), "annotate.learning.refresh", "", "consensus", routine=True)
KINDS["twins"] = Kind(
    _("Carry points to clean twins"),
    "annotate.twins.carry_all",
    _("Pairs carried: {carried}. Held back: {held}. Waiting: {waiting}. With no clean twin: {single}."),
    "twins",
)
KINDS["train"] = Kind(
    _("Train a locator"),
    "annotate.training.train_locator",
    _("Trained {locator}. Examples: {examples}. {verdict}"),
    "locators",
)
KINDS["preannotate"] = Kind(
    _("Pre-annotate"),
    "annotate.proposing.preannotate",
    _("Proposed by {locator}: {predicted}. Not recognised: {failed}."),
    "locators",
)
KINDS["live-models"] = Kind(
    _("Download models"), "annotate.live.fetch_models", _("Models at hand: {models}."), "live"
)
