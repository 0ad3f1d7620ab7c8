import { shortName } from "../editor/words";
import type { Opinion, Wording } from "../review/comparison";
import type { RegionComparison } from "./comparison";
import { drawingPrompt } from "./controls";

/** What the review screen says of a region where it would speak of a point. */
export function wordingOf(comparison: RegionComparison): Wording {
  return {
    findings: {
      disputed: gettext("Most raters agree, but an outline differs from theirs."),
      agreed: gettext("This region is not in dispute."),
    },
    verdicts: {
      accept: gettext("the consensus was accepted"),
      place: gettext("the reviewer set the outline"),
    },
    mainAction: mainAction(comparison),
    prompt: prompt(comparison),
    describe: (opinion) => describe(comparison, opinion),
  };
}

function mainAction({ outline, proposal, state }: RegionComparison): string | undefined {
  if (outline.sketch?.path.length) return gettext("Close outline");
  if (proposal) return proposal.action === "drop" || outline.shape.length ? gettext("Confirm") : undefined;
  if (state === "split") return gettext("Accept the consensus…");
  return state === "disputed" ? gettext("Accept the consensus") : undefined;
}

function prompt({ outline, proposal, point, isDrawing }: RegionComparison): string {
  const name = shortName(point);
  const say = (text: string) => interpolate(text, { name }, true);
  if (isDrawing) return drawingPrompt(outline, name) ?? "";
  if (proposal?.action === "drop")
    return say(gettext("%(name)s becomes the majority of the shaded outlines."));
  if (proposal && outline.shape.length)
    return say(gettext("Confirm the dashed outline of %(name)s, or adjust it."));
  if (proposal) return say(gettext("Confirm that %(name)s is absent."));
  if (!outline.shape.length)
    return say(gettext("%(name)s counts as absent. Click, tap or trace to draw it."));
  return gettext("The white outline is the consensus. Drag it to adjust it, or choose Mend or Redraw.");
}

/** Dice is with the stored consensus, so it says nothing of a proposal and is not shown beside one. */
function describe({ proposal }: RegionComparison, { mark, isLeftOut }: Opinion): string {
  const dice = !proposal && mark?.rings?.length ? mark.dice?.toFixed(2) : undefined;
  const parts = [
    dice && interpolate(gettext("Dice %(dice)s"), { dice }, true),
    !mark && gettext("Not asked"),
    mark?.rings?.length === 0 && gettext("Absent"),
    isLeftOut && gettext("Left out"),
  ];
  return parts.filter(Boolean).join(" · ") || gettext("Drawn");
}
