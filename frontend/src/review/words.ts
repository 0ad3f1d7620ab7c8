import { OCCLUDED, type Point } from "../editor/api";
import { listNames, shortName } from "../editor/words";
import type { Decision, Verdict } from "./api";
import { type Comparison, type Opinion, type State, widest } from "./comparison";

/** A, B, C ... Z, AA, AB ... */
export function letter(number: number): string {
  return (number < 26 ? "" : letter(Math.floor(number / 26) - 1)) + String.fromCharCode(65 + (number % 26));
}

export function raterName({ rater, number }: Opinion): string {
  return rater.name ? `${letter(number)} · ${rater.name}` : letter(number);
}

export function stateName(state: State): string {
  return {
    split: gettext("No majority"),
    disputed: gettext("Disputed"),
    flagged: gettext("New marks"),
    decided: gettext("Decided"),
    agreed: "",
  }[state];
}

function verdictName(verdict: Verdict, { wording }: Comparison): string {
  return {
    accept: gettext("the mean was accepted"),
    pick: gettext("a rater was picked"),
    drop: gettext("raters were dropped"),
    place: gettext("the reviewer set the point"),
    ...wording?.verdicts,
  }[verdict];
}

/** How the current point stands. */
export function finding(comparison: Comparison): string {
  const decided = comparison.disputeOf(comparison.point)?.decided;
  const text = {
    split: gettext("No majority. Releases leave this image out until you decide."),
    disputed: gettext("Most raters agree, but a mark lies far from theirs."),
    flagged: gettext("New marks have arrived since the decision: %(verdict)s."),
    decided: gettext("Decided: %(verdict)s."),
    agreed: gettext("This point is not in dispute."),
    ...comparison.wording?.findings,
  }[comparison.state];
  return interpolate(text, { verdict: decided ? verdictName(decided, comparison) : "" }, true);
}

/** What a rater did, and how far that lies from the result. */
export function describeOpinion(comparison: Comparison, opinion: Opinion): string {
  if (comparison.wording) return comparison.wording.describe(opinion);
  const { mark, at, isLeftOut, rounds } = opinion;
  const gap = comparison.distanceOf(opinion);
  const measure = comparison.data.mm_per_px ? gettext("%(length)s mm") : gettext("%(length)s px");
  const say = (length: number) => interpolate(measure, { length: length.toFixed(1) }, true);
  const apart = say(widest(rounds, (from, to) => comparison.measure(from, to)));
  const parts = [
    gap !== null && say(gap),
    rounds.length && interpolate(gettext("Mean of rounds %(distance)s apart"), { distance: apart }, true),
    !mark && gettext("Not asked"),
    mark && !at && gettext("Absent"),
    mark?.visibility === OCCLUDED && gettext("Hidden"),
    isLeftOut && gettext("Left out"),
  ];
  return parts.filter(Boolean).join(" · ") || gettext("Placed");
}

/** What Enter does. */
export function mainAction({ proposal, state, open, result, wording }: Comparison): string {
  if (wording?.mainAction) return wording.mainAction;
  if (proposal) return result ? gettext("Confirm") : gettext("Confirm absent");
  if (state === "flagged") return gettext("Keep the decision");
  if (state === "split") return gettext("Accept the mean…");
  if (state === "disputed") return gettext("Accept the mean");
  return open.length ? gettext("Next open point") : gettext("Next image");
}

export function prompt({ proposal, point, result, visibility, opinions, wording }: Comparison): string {
  if (wording) return wording.prompt;
  const say = (text: string) => interpolate(text, { name: shortName(point) }, true);
  if (!proposal) {
    if (opinions.some(({ rounds }) => rounds.length))
      return say(
        gettext("A rater's rounds (small rings) lie apart. Click or tap the better one to place %(name)s."),
      );
    if (!result) return say(gettext("%(name)s counts as absent. Click or tap to place it."));
    return say(gettext("The ring is the consensus. Click or tap to place %(name)s yourself."));
  }
  if (!result) return say(gettext("Confirm that %(name)s is absent."));
  if (proposal.action === "drop")
    return gettext("The ring is the mean of the other marks. Confirm it, or drop more.");
  if (visibility === OCCLUDED) return say(gettext("Confirm that %(name)s lies hidden at the ring."));
  return say(gettext("Confirm %(name)s at the ring, or nudge it with the arrows."));
}

/** What was just stored. By the time it is read, the next point is on show. */
export function report(comparison: Comparison, { action, points }: Decision): string {
  const names = listNames(points.flatMap((name): Point | [] => comparison.named(name) ?? []));
  if (action === "undo") return interpolate(gettext("%(names)s: the decision is undone."), { names }, true);
  return interpolate(
    gettext("%(names)s: %(verdict)s."),
    { names, verdict: verdictName(action, comparison) },
    true,
  );
}
